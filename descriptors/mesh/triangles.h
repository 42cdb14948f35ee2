/* For kernels: one triangle in each lane of a vector. */
#ifndef PIVOTDB_TRIANGLES_H
#define PIVOTDB_TRIANGLES_H

#include "base/simd/vector.h"
#include "descriptors/mesh/surface.h"

#include <math.h>

typedef struct {
    vf32 at[3][3]; /* [corner][axis] */
} triangle_lanes;

/* The images under `map` of the block's triangles from number `first` on. */
ALWAYS_INLINE triangle_lanes triangles_load(const triangle_block *block, size_t first,
                                            const affine *map)
{
    triangle_lanes out;
    for (size_t corner = 0; corner < 3; corner++) {
        const vf32 x = (vf32)vector_load(&block->at[corner][0][first]);
        const vf32 y = (vf32)vector_load(&block->at[corner][1][first]);
        const vf32 z = (vf32)vector_load(&block->at[corner][2][first]);
        for (size_t axis = 0; axis < 3; axis++) {
            const float *const row = map->rows[axis];
            out.at[corner][axis] = x * row[0] + y * row[1] + z * row[2] + row[3];
        }
    }
    return out;
}

/* Sets each triangle's normal, and returns its length, which is twice the area. */
ALWAYS_INLINE vf32 triangles_normal(vf32 normal[3], const triangle_lanes *in)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t u = (axis + 1) % 3, v = (axis + 2) % 3;
        normal[axis] = (in->at[1][u] - in->at[0][u]) * (in->at[2][v] - in->at[0][v]) -
                       (in->at[1][v] - in->at[0][v]) * (in->at[2][u] - in->at[0][u]);
    }
    return vector_sqrt_f32(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
}

#endif
