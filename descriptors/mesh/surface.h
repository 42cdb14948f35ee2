/* A mesh's triangles in the form that posing and rendering read: without indices, in blocks that
 * vectors load whole, and moved and scaled so that single precision serves at any size. */
#ifndef PIVOTDB_SURFACE_H
#define PIVOTDB_SURFACE_H

#include "base/simd/simd.h"
#include "descriptors/mesh/mesh.h"

enum { BLOCK_TRIANGLES = 16 };

typedef struct {
    float at[3][3][BLOCK_TRIANGLES]; /* [corner][axis][triangle] */
} triangle_block;

/* The mesh's triangles in order, with the centre of their bounding box at the origin and its
 * longest side from -1 to 1. The last block is filled up with triangles that have no area. */
typedef struct {
    triangle_block *blocks;
    size_t block_count;
    const mesh *source;
    double extent[3]; /* of the bounding box, in the file's units */
    double scale;     /* the file's units in one of the surface's */
} surface;

/* Coordinate i of the image of p is rows[i] . (p, 1). */
typedef struct {
    float rows[3][4];
} affine;

#define AFFINE_IDENTITY ((affine){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* Integrals over the surface. Each is unchanged by subdividing a triangle or reversing it. */
typedef struct {
    double area;
    double first[3];      /* of p */
    double second[3][3];  /* of p p' */
    double normals[3][3]; /* of n n', for the unit normal n */
    double twist[3][3];   /* of (p x n) n' */
} surface_moments;

enum { HARMONIC_ORDERS = 128 };

/* How a surface is spread around the z axis: entry m - 1 is the integral of (x + iy)^m, for points
 * or unit normals. The normals' odd orders would depend on the winding, and are left 0. */
typedef struct {
    double real[HARMONIC_ORDERS], imaginary[HARMONIC_ORDERS];
} harmonics;

typedef struct {
    float low[3], high[3];
} bounding_box;

/* The mesh must outlive the surface. */
status surface_create(surface *out, const mesh *shape);
void surface_free(surface *skin);

/* Each of these measures the image of the surface under `map`. */
struct surface_kernels {
    void (*moments)(surface_moments *out, const surface *skin, const affine *map);
    void (*box)(bounding_box *out, const surface *skin, const affine *map);
    /* The greatest distance from the origin. */
    float (*reach)(const surface *skin, const affine *map);
    /* The image must lie within a distance of 1 from the z axis. */
    void (*harmonics_of_points)(harmonics *out, const surface *skin, const affine *map);
    void (*harmonics_of_normals)(harmonics *out, const surface *skin, const affine *map);
    /* The integral of (n . u)^7 n for a unit vector u. It leans from u towards the large faces
     * that are nearly square to u. */
    void (*pull)(double out[3], const surface *skin, const double u[3]);
};
SIMD_DECLARE(surface_kernels)

#endif
