/* The exact distance between two vectors. Value i is added to running sum i mod VECTOR_STEP, so the
 * order of the additions does not depend on the width of the processor's registers. */
#include "descriptors/vector/vector.h"

#include "base/simd/vector.h"

enum { SUMS = VECTOR_STEP / LANES_64 };

ALWAYS_INLINE void add_step(vf64 sums[SUMS], const double *point, const uint8_t *values,
                            double scale)
{
#pragma GCC unroll 8
    for (size_t part = 0; part < SUMS; part++) {
        const vf64 difference =
            (vf64)vector_load(point + part * LANES_64) -
            vector_load_floats(values + part * LANES_64 * sizeof(float)) * scale;
        sums[part] += difference * difference;
    }
}

static double squared_distance(const double *point, const uint8_t *values, double scale,
                               uint32_t dimensions)
{
    vf64 sums[SUMS] = {0};
    size_t at = 0;
    for (; at + VECTOR_STEP <= dimensions; at += VECTOR_STEP)
        add_step(sums, point + at, values + at * sizeof(float), scale);
    if (at < dimensions) {
        uint8_t rest[VECTOR_STEP * sizeof(float)] = {0};
        memcpy(rest, values + at * sizeof(float), (dimensions - at) * sizeof(float));
        add_step(sums, point + at, rest, scale);
    }
    double lanes[VECTOR_STEP];
    memcpy(lanes, sums, sizeof lanes);
#pragma GCC unroll 4
    for (size_t half = VECTOR_STEP / 2; half > 0; half /= 2)
        for (size_t lane = 0; lane < half; lane++)
            lanes[lane] += lanes[lane + half];
    return lanes[0];
}

static void widen(double *out, const uint8_t *values, double scale, uint32_t dimensions)
{
    size_t at = 0;
    for (; at + LANES_64 <= dimensions; at += LANES_64)
        vector_store(out + at, (vu8)(vector_load_floats(values + at * sizeof(float)) * scale));
    for (; at < ROUND_UP(dimensions, VECTOR_STEP); at++)
        out[at] = at < dimensions ? load_f32(values + at * sizeof(float)) * scale : 0;
}

const struct vector_kernels SIMD_NAME(vector_kernels) = {squared_distance, widen};
