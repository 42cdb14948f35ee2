/* A mesh made ready for congruence.h: its surface with the centroid at the origin and a root mean
 * square radius of 1, in a form that tells how far any point is from it. */
#ifndef PIVOTDB_SOLID_H
#define PIVOTDB_SOLID_H

#include "descriptors/mesh/bvh.h"
#include "descriptors/mesh/pose.h"

enum { SOLID_SAMPLES = 256, SOLID_FRAMES = FRAME_COUNT + 1 };

typedef struct {
    /* A triangle's slack is how far a curved surface may lie from it, if it was cut from one. */
    bvh surface;
    vec3 samples[SOLID_SAMPLES];  /* spread evenly by area, and so is every leading part of them */
    vec3 frames[SOLID_FRAMES][3]; /* the axes of the file, and those of the pose */
    double rounding;              /* how far writing it with six digits may have moved a point */
    double radius, area;          /* in the file's units */
} prepared_solid;

/* The mesh is not needed afterwards. */
status solid_prepare(prepared_solid *out, const mesh *shape);
void solid_free(prepared_solid *solid);

#endif
