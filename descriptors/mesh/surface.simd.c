/* Measurements of a surface. Sums are kept for each place in a block and added up in one order, so
 * they do not depend on the width of a vector. */
#include "descriptors/mesh/triangles.h"

#include <float.h>

enum {
    RUN_BLOCKS = 32 /* summed in single precision before the sum moves to double */
};

typedef struct {
    vf32 area, first[3], second[3][3], normals[3][3];
} moment_lanes;

/* Over a triangle of area A with corners p_k and s = sum of p_k, the integral of p is A s / 3 and
 * that of p p' is A (s s' + sum of p_k p_k') / 12. The caller applies the constant factors. */
ALWAYS_INLINE void add_moments(moment_lanes *sums, const triangle_lanes *in)
{
    vf32 normal[3], total[3];
    const vf32 weight = triangles_normal(normal, in), inverse = 1 / (weight + FLT_MIN);
    sums->area += weight;
    for (size_t i = 0; i < 3; i++) {
        total[i] = in->at[0][i] + in->at[1][i] + in->at[2][i];
        sums->first[i] += weight * total[i];
        for (size_t j = 0; j <= i; j++) {
            sums->second[i][j] +=
                weight * (total[i] * total[j] + in->at[0][i] * in->at[0][j] +
                          in->at[1][i] * in->at[1][j] + in->at[2][i] * in->at[2][j]);
            sums->normals[i][j] += normal[i] * normal[j] * inverse;
        }
    }
}

ALWAYS_INLINE void add_lanes(double *sum, vf32 lanes, double factor)
{
    for (size_t lane = 0; lane < LANES_32; lane++)
        *sum += lanes[lane] * factor;
}

static void moments(surface_moments *out, const surface *skin, const affine *map)
{
    surface_moments all = {0};
    for (size_t run = 0; run < skin->block_count; run += RUN_BLOCKS) {
        for (size_t first = 0; first < BLOCK_TRIANGLES; first += LANES_32) {
            moment_lanes sums = {0};
            for (size_t block = run; block < MIN(run + RUN_BLOCKS, skin->block_count); block++) {
                const triangle_lanes lanes = triangles_load(&skin->blocks[block], first, map);
                add_moments(&sums, &lanes);
            }
            add_lanes(&all.area, sums.area, 1.0 / 2);
            for (size_t i = 0; i < 3; i++) {
                add_lanes(&all.first[i], sums.first[i], 1.0 / 6);
                for (size_t j = 0; j <= i; j++) {
                    add_lanes(&all.second[i][j], sums.second[i][j], 1.0 / 24);
                    add_lanes(&all.normals[i][j], sums.normals[i][j], 1.0 / 2);
                    all.second[j][i] = all.second[i][j];
                    all.normals[j][i] = all.normals[i][j];
                }
            }
        }
    }
    *out = all;
}

static float greatest_lane(vf32 lanes)
{
    float greatest = lanes[0];
    for (size_t lane = 1; lane < LANES_32; lane++)
        greatest = MAX(greatest, lanes[lane]);
    return greatest;
}

static void box(bounding_box *out, const surface *skin, const affine *map)
{
    vf32 low[3], high[3];
    for (size_t axis = 0; axis < 3; axis++) {
        low[axis] = (vf32){0} + FLT_MAX;
        high[axis] = -low[axis];
    }
    for (size_t block = 0; block < skin->block_count; block++) {
        for (size_t first = 0; first < BLOCK_TRIANGLES; first += LANES_32) {
            const triangle_lanes lanes = triangles_load(&skin->blocks[block], first, map);
            for (size_t corner = 0; corner < 3; corner++) {
                for (size_t axis = 0; axis < 3; axis++) {
                    low[axis] = vector_min_f32(low[axis], lanes.at[corner][axis]);
                    high[axis] = vector_max_f32(high[axis], lanes.at[corner][axis]);
                }
            }
        }
    }
    for (size_t axis = 0; axis < 3; axis++) {
        out->low[axis] = -greatest_lane(-low[axis]);
        out->high[axis] = greatest_lane(high[axis]);
    }
}

static float reach(const surface *skin, const affine *map)
{
    vf32 squares = {0};
    for (size_t block = 0; block < skin->block_count; block++) {
        for (size_t first = 0; first < BLOCK_TRIANGLES; first += LANES_32) {
            const triangle_lanes lanes = triangles_load(&skin->blocks[block], first, map);
            for (size_t corner = 0; corner < 3; corner++) {
                const vf32 *const p = lanes.at[corner];
                squares = vector_max_f32(squares, p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
            }
        }
    }
    return sqrtf(greatest_lane(squares));
}

const struct surface_kernels SIMD_NAME(surface_kernels) = {
    .moments = moments, .box = box, .reach = reach};
