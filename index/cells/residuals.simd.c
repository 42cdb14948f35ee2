/* Making residual codes, and the estimates and bounds that they give. */
#include "index/cells/residuals.h"

#include "base/prefetch.h"
#include "index/code_lanes.h"

/* Room for the rounding of sums of floats, relative to the lengths that take part. */
static const float rounding = 1e-4f;

/* The upper half of a float's bits, for a size that is rounded down or up. */
static uint16_t upper_half(float value, bool up)
{
    return (uint16_t)((float_bits(value) + (up ? 0xffff : 0)) >> 16);
}

static float float_of_half(uint16_t half)
{
    return float_of_bits((uint32_t)half << 16);
}

/* Dot products between the centroid c, the residual r and its levels p, which lie around 0. */
typedef struct {
    float rr, rp, pp, cp;
} products;

/* Four levels round normally distributed values best if they lie one deviation apart. */
static products round_residual(uint8_t *levels, const uint8_t *fine, const float *centroid,
                               uint32_t count, uint32_t bits)
{
    const float step = load_f32(fine + offsetof(code_head, step));
    f32x8 residual[VECTOR_MAX_DIMENSIONS / 8], rr = {0}, rp = {0}, pp = {0}, cp = {0};
    const u8x8 *const values = (const u8x8 *)(fine + sizeof(code_head));
    for (size_t at = 0; at < count / 8; at++) {
        residual[at] = (EIGHT_FLOATS(values[at]) - 127.5f) * step - ((const f32x8 *)centroid)[at];
        rr += residual[at] * residual[at];
    }
    const float outer = bits == 2 ? __builtin_sqrtf(total(&rr) / (float)count) : __builtin_inff();
    const int32_t lowest = bits == 2 ? 1 : 0;
    for (size_t at = 0; at < count / 8; at++) {
        const f32x8 r = residual[at];
        const i32x8 level = lowest - (r > 0) - (r > outer) + (r < -outer);
        const f32x8 p = __builtin_convertvector(level, f32x8) - ((float)lowest + 0.5f);
        ((u8x8 *)levels)[at] = __builtin_convertvector(level, u8x8);
        rp += r * p;
        pp += p * p;
        cp += ((const f32x8 *)centroid)[at] * p;
    }
    return (products){total(&rr), total(&rp), total(&pp), total(&cp)};
}

static float encode(uint8_t *out, const uint8_t *fine, float spread, const float *centroid,
                    uint32_t count, uint32_t bits)
{
    uint8_t levels[VECTOR_MAX_DIMENSIONS + 8 * CODE_UNIT];
    const products of = round_residual(levels, fine, centroid, count, bits);
    memset(levels + count, 0, (size_t)8 * CODE_UNIT);
    code_pack_levels(out + sizeof(residual_head), levels, count, bits);

    residual_head head = {.scale = upper_half(of.rp > 0 ? of.rr / of.rp : 0, false)};
    const double f = float_of_half(head.scale), coded = f * f * of.pp;
    const double length = __builtin_sqrtf(load_f32(fine + offsetof(code_head, squared)));
    const double longer = __builtin_sqrt(MAX(coded, of.rr));
    const double own_error = load_f32(fine + offsetof(code_head, error)) + rounding * length;
    const double error = __builtin_sqrt(of.rr - 2 * f * of.rp + coded + rounding * longer * longer);
    const uint16_t bounded = upper_half((float)(error + own_error), true);
    /* With an error that dwarfs every distance, the estimate is left as it is. */
    const bool usable = own_error < CODE_LONGEST;
    const double bias = usable ? (double)float_of_half(bounded) * float_of_half(bounded) : 0;
    head.constant = (float)(coded + 2 * f * of.cp - bias - rounding * longer * (length + longer));
    head.extra = upper_half(spread, false);
    if (head.extra == 0)
        head.extra = (usable ? bounded : upper_half(__builtin_inff(), false)) | 0x8000;
    memcpy(out, &head, sizeof head);
    return (float)((__builtin_sqrtf(of.rr) + own_error) * (1 + rounding));
}

typedef struct {
    vf32 estimate, extra;
} estimate_lanes;

/* Vectors of codes that are taken together, so that they share the loads of the query's levels. */
enum { TOGETHER = 2 };

/* A level is masked where it lies in its half of the byte, and its sum is shifted at the end. */
ALWAYS_INLINE void estimate_lanes_of(estimate_lanes *out, const query_codes *query,
                                     code_lanes *from, float centroid, const uint32_t bits,
                                     const uint32_t count)
{
    const uint32_t top = (1U << bits) - 1;
    vu32 halves[TOGETHER];
    vi32 sums[TOGETHER][4] = {0};
#pragma GCC unroll 2
    for (uint32_t one = 0; one < count; one++) {
        out[one].estimate = (vf32)next_units(&from[one]) + centroid;
        halves[one] = (vu32)next_units(&from[one]);
    }
    const int8_t *values = query->levels;
    const int8_t *const end = values + code_values(query->dimensions, COARSE);
    for (; values < end; values += 8 / bits * CODE_UNIT) {
#pragma GCC unroll 2
        for (uint32_t one = 0; one < count; one++) {
            const vu8 low = next_units(&from[one]), high = (vu8)((vu32)low >> 4);
#pragma GCC unroll 8
            for (size_t at = 0; at < 8 / bits; at++)
                sums[one][at % 4] =
                    vector_dot_i8(sums[one][at % 4],
                                  (at * bits < 4 ? low : high) & (uint8_t)(top << at * bits % 4),
                                  four_values(values + at * CODE_UNIT));
        }
    }
#pragma GCC unroll 2
    for (uint32_t one = 0; one < count; one++) {
        const vi32 *const of = sums[one];
        const vi32 dots =
            of[0] + (of[1] >> bits) + (of[2] >> 2 * bits % 4) + (of[3] >> 3 * bits % 4);
        out[one].estimate -= centred_dots(dots, (int32_t)top, (vi32){0} + query->heads->sum) *
                             (2 * query->heads->head.step) * (vf32)(halves[one] << 16);
        out[one].extra = (vf32)(halves[one] & 0xffff0000);
    }
}

ALWAYS_INLINE vf32 score_of(estimate_lanes found, extra_dimension extra)
{
    const vf32 apart = positive_part(found.extra) - extra.value;
    return positive_part(found.estimate + apart * apart * extra.weight);
}

ALWAYS_INLINE vf32 bound_of(estimate_lanes found, const query_codes *query)
{
    const vf32 distance =
        vector_sqrt_f32(positive_part(found.estimate + found.extra * found.extra));
    const vf32 bound = distance * (1 - rounding) + (found.extra - query->heads->head.error);
    return positive_part(bound * query->weight);
}

/* Scores `count` vectors of codes, or without `extra` bounds them. */
ALWAYS_INLINE void run_lanes(uint32_t *out, const query_codes *query, residual_tiles cell,
                             size_t item, const extra_dimension *extra, span *ahead,
                             const uint32_t count)
{
    code_lanes from[TOGETHER];
    estimate_lanes found[TOGETHER];
#pragma GCC unroll 2
    for (size_t one = 0; one < count; one++)
        from[one] = lanes_at(cell.tiles, item + one * LANES_32, 0, cell.tiles.size, ahead);
    if (cell.bits == 2)
        estimate_lanes_of(found, query, from, cell.centroid, 2, count);
    else
        estimate_lanes_of(found, query, from, cell.centroid, 1, count);
#pragma GCC unroll 2
    for (size_t one = 0; one < count; one++)
        vector_store(out + item + one * LANES_32,
                     (vu8)(extra ? score_of(found[one], *extra) : bound_of(found[one], query)));
}

ALWAYS_INLINE void run_cell(uint32_t *out, const query_codes *query, residual_tiles cell,
                            const extra_dimension *extra, span ahead)
{
    query_head head = *query->heads; /* copies, which no store to `out` can change */
    query_codes own = *query;
    own.heads = &head;
    size_t item = 0;
    for (; item + LANES_32 < cell.tiles.count; item += (size_t)TOGETHER * LANES_32)
        run_lanes(out, &own, cell, item, extra, &ahead, TOGETHER);
    if (item < cell.tiles.count)
        run_lanes(out, &own, cell, item, extra, &ahead, 1);
    prefetch(ahead);
}

static void estimates(uint32_t *out, const query_codes *query, residual_tiles cell,
                      extra_dimension extra, span ahead)
{
    run_cell(out, query, cell, &extra, ahead);
}

static void bounds(uint32_t *out, const query_codes *query, residual_tiles cell, span ahead)
{
    run_cell(out, query, cell, NULL, ahead);
}

const struct residual_kernels SIMD_NAME(residual_kernels) = {encode, estimates, bounds};
