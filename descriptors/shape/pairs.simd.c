/* Counts pairs of surflets: one surflet against a vector of later ones at a time. */
#include "descriptors/shape/pairs.h"

#include "base/simd/manhattan.h"
#include "descriptors/shape/lanes.h"

#include <math.h>

/* Neighbouring pairs tend to share a bin. Counting them in separate copies of the histogram spares
 * each increment the wait for the one before. */
enum { COPIES = 4 };

typedef struct {
    vf32 length;        /* of the line from the first surflet to the second */
    vf32 first, second; /* the components of that line along each normal */
    vf32 normals;       /* the cosine of the angle between the normals */
} pairs;

ALWAYS_INLINE pairs pairs_between(const surflets *points, size_t one, size_t others)
{
    pairs out = {0};
    for (size_t axis = 0; axis < 3; axis++) {
        const vf32 line =
            (vf32)vector_load(points->position[axis] + others) - points->position[axis][one];
        const vf32 normal = (vf32)vector_load(points->normal[axis] + others);
        out.length += line * line;
        out.first += line * points->normal[axis][one];
        out.second += line * normal;
        out.normals += normal * points->normal[axis][one];
    }
    out.length = vector_sqrt_f32(out.length);
    return out;
}

/* Equal bins from 0 to `range`. The last also takes all that lies beyond. */
ALWAYS_INLINE vi32 bin_of(vf32 value, float range, int32_t bins)
{
    return lanes_truncate(
        vector_min_f32(value * ((float)bins / range), lanes_of((float)bins - 0.5F)));
}

/* Bins an angle, folded into 0 to 90 degrees, by sine / (sine + cosine). That is within 5 degrees
 * of being proportional to it, and both may carry any common factor. */
ALWAYS_INLINE vi32 angle_bin(vf32 sine, vf32 cosine, int32_t bins)
{
    return bin_of(lanes_abs(sine) / (lanes_abs(sine) + lanes_abs(cosine) + 1e-20F), 1, bins);
}

/* The cosine for a sine, or the reverse. */
ALWAYS_INLINE vf32 complement(vf32 value)
{
    return vector_sqrt_f32(lanes_abs(1 - value * value));
}

ALWAYS_INLINE vi32 d2_bins(pairs of)
{
    return bin_of(of.length, 4, D2_BINS);
}

ALWAYS_INLINE vi32 aad_bins(pairs of)
{
    return bin_of(of.length, 3.5F, AAD_DISTANCES) * AAD_ANGLES +
           angle_bin(complement(of.normals), of.normals, AAD_ANGLES);
}

/* Wahl's frame stands on the normal u that is nearer to a right angle with the line; w is the rest
 * of the line, and v is across both. His angles are gamma, of the line out of the plane of v and w,
 * and beta and alpha, the latitude towards v and the longitude of the other normal. */
ALWAYS_INLINE vi32 sprh_bins(pairs of)
{
    const vf32 inverse = 1 / (of.length + 1e-20F);
    const vi32 on_first = lanes_abs(of.first) <= lanes_abs(of.second);
    const vf32 sin_gamma = lanes_choose(on_first, of.first, of.second) * inverse;
    const vf32 along_line = lanes_choose(on_first, of.second, of.first) * inverse;
    const vf32 cos_gamma = complement(sin_gamma);
    const vf32 u = of.normals, w = (along_line - sin_gamma * u) / (cos_gamma + 1e-6F);
    const vf32 cos_beta = vector_sqrt_f32(vector_min_f32(u * u + w * w, lanes_of(1)));

    vi32 bins = bin_of(of.length, 3, SPRH_DISTANCES);
    bins = bins * SPRH_ANGLES + angle_bin(w, u, SPRH_ANGLES);
    bins = bins * SPRH_ANGLES + angle_bin(complement(cos_beta), cos_beta, SPRH_ANGLES);
    return bins * SPRH_ANGLES + angle_bin(sin_gamma, cos_gamma, SPRH_ANGLES);
}

ALWAYS_INLINE void histogram(uint8_t *out, const surflets *points, vi32 (*bins_of)(pairs),
                             size_t bin_count, double gain)
{
    uint32_t counts[COPIES][SPRH_BINS] = {0};
    for (size_t one = 0; one < SURFLET_COUNT; one++) {
        int32_t bins[SURFLET_ROOM];
        for (size_t other = one + 1; other < SURFLET_COUNT; other += LANES_32)
            vector_store(bins + other, (vu8)bins_of(pairs_between(points, one, other)));
        size_t other = one + 1;
        for (; other % COPIES != 0; other++)
            counts[0][bins[other]]++;
        for (; other < SURFLET_COUNT; other += COPIES)
            for (size_t copy = 0; copy < COPIES; copy++)
                counts[copy][bins[other + copy]]++;
    }
    memset(out, 0, HISTOGRAM_SIZE(bin_count));
    for (size_t bin = 0; bin < bin_count; bin++) {
        double count = 0;
        for (size_t copy = 0; copy < COPIES; copy++)
            count += counts[copy][bin];
        const double share = count / (SURFLET_COUNT * (SURFLET_COUNT - 1) / 2.0);
        out[bin] = (uint8_t)fmin(gain * sqrt(share) + 0.5, UINT8_MAX);
    }
}

static void d2(uint8_t *out, const surflets *points)
{
    histogram(out, points, d2_bins, D2_BINS, D2_GAIN);
}

static void aad(uint8_t *out, const surflets *points)
{
    histogram(out, points, aad_bins, AAD_BINS, AAD_GAIN);
}

static void sprh(uint8_t *out, const surflets *points)
{
    histogram(out, points, sprh_bins, SPRH_BINS, SPRH_GAIN);
}

static uint32_t distance(const uint8_t *probe, const uint8_t *stored, size_t size)
{
    const vu64 sums = byte_differences((const vu8 *)probe, size / VECTOR_BYTES, stored);
    return (uint32_t)MIN(vector_sum_u64(sums), UINT16_MAX);
}

const struct pair_kernels SIMD_NAME(pair_kernels) = {
    .d2 = d2, .aad = aad, .sprh = sprh, .distance = distance};
