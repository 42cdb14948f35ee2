/* A bounding volume hierarchy: finds the nearest point of a set of triangles. */
#ifndef PIVOTDB_BVH_H
#define PIVOTDB_BVH_H

#include "descriptors/mesh/surface.h"
#include "descriptors/mesh/vec3.h"

typedef struct {
    float corners[3][3];
    float slack; /* the caller's own; it stays with the triangle */
} bvh_triangle;

/* A balanced tree without pointers: box i has the children 2i and 2i + 1, which halve its run of
 * triangles. */
typedef struct {
    bvh_triangle *triangles;
    size_t count;
    bounding_box *boxes;
} bvh;

/* The caller sets `triangles`, from malloc, and `count`. This reorders them and adds the boxes. */
status bvh_build(bvh *tree);
void bvh_free(bvh *tree);

typedef struct {
    vec3 point;
    double distance;
    const bvh_triangle *triangle;
} bvh_hit;

/* The search ends early at a point that is no further than `near_enough`. */
bvh_hit bvh_nearest(const bvh *tree, vec3 from, double near_enough);

#endif
