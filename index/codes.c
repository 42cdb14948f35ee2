/* Rounding vectors to codes, on the stored side and on the query's. */
#include "index/codes.h"

#include <math.h>
#include <stdlib.h>

/* Half the number of levels, less a half. A query's are whole, so that it has a level at 0. Its
 * fine ones are few enough for any dot product to fit in 32 bits. */
static const float stored_middles[SKETCH_TIERS] = {7.5f, 127.5f};
static const float query_middles[SKETCH_TIERS] = {127, 2047};

/* The step of 16 levels that rounds normally distributed values best, in deviations. Rarer values
 * are clipped, and show in the error. */
static const float best_coarse_step = 0.3352f;

/* Outside this range of lengths, the squares of floats could overflow or vanish. Such a vector is
 * rounded to the origin: its bounds are useless but safe. */
static const double shortest = 1e-15, longest = 1e15;

/* The most that floats can be off after the rotation and the sums, relative to the length. */
static const double rounding = 1e-5;

typedef struct {
    float values[VECTOR_MAX_DIMENSIONS]; /* padded as for a fine code */
    uint32_t dimensions;
    float greatest, deviation;
    float error; /* that is made before any value is rounded to a level */
} rotated;

static void rotate(rotated *out, const double *point, uint32_t dimensions)
{
    double sums[VECTOR_STEP] = {0}, squared = 0;
    for (size_t at = 0; at < dimensions; at += VECTOR_STEP)
        for (size_t lane = 0; lane < VECTOR_STEP; lane++)
            sums[lane] += point[at + lane] * point[at + lane];
    for (size_t lane = 0; lane < VECTOR_STEP; lane++)
        squared += sums[lane];
    const double length = sqrt(squared);
    const bool usable = length >= shortest && length <= longest;
    const uint32_t count = code_values(dimensions, COARSE);
    memset(out->values, 0, code_values(dimensions, FINE) * sizeof *out->values);
    for (size_t at = 0; usable && at < count; at += 8)
        for (size_t lane = 0; lane < 8; lane++)
            out->values[at + lane] = (float)point[at + lane];
    code_kernels()->rotate(out->values, count);
    uint32_t greatest = 0;
    for (size_t at = 0; at < count; at += 8)
        for (size_t lane = 0; lane < 8; lane++)
            greatest = MAX(greatest, float_bits(out->values[at + lane]) & INT32_MAX);
    out->dimensions = dimensions;
    out->greatest = float_of_bits(greatest);
    out->deviation = (float)(length / sqrt(count));
    out->error = (float)(length * (usable ? rounding : 1 + rounding) + shortest * rounding);
}

static code_head round_to_levels(int32_t *levels, const rotated *from, sketch_tier tier,
                                 float middle)
{
    float step = from->greatest / middle;
    if (middle == stored_middles[COARSE])
        step = MIN(step, best_coarse_step * from->deviation);
    code_head head = code_kernels()->round(levels, from->values,
                                           code_values(from->dimensions, tier), step, middle);
    head.squared *= (float)(1 - rounding);
    head.error += from->error;
    return head;
}

void codes_write(uint8_t *const out[SKETCH_TIERS], const double *point, uint32_t dimensions)
{
    rotated vector;
    int32_t levels[VECTOR_MAX_DIMENSIONS];
    rotate(&vector, point, dimensions);
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++) {
        const code_head head = round_to_levels(levels, &vector, tier, stored_middles[tier]);
        uint8_t *bytes = mempcpy(out[tier], &head, sizeof head);
        for (size_t at = 0; at < code_values(dimensions, tier); at += 2 * CODE_UNIT) {
            const int32_t *const eight = levels + at;
            if (tier == COARSE)
                for (size_t byte = 0; byte < CODE_UNIT; byte++)
                    *bytes++ = (uint8_t)(eight[byte] | eight[byte + CODE_UNIT] << 4);
            else
                for (size_t byte = 0; byte < 2 * CODE_UNIT; byte++)
                    *bytes++ = (uint8_t)eight[byte];
        }
    }
}

/* Where a code's first unit lies, and how far apart its units are. */
static size_t tile_place(size_t *stride, size_t count, size_t size, size_t item)
{
    const size_t first = item - item % TILE_CODES;
    *stride = MIN(count - first, TILE_CODES) * CODE_UNIT;
    return first * size + (item - first) * CODE_UNIT;
}

void code_tiles_put(uint8_t *tiles, size_t count, size_t size, size_t item, const uint8_t *code)
{
    size_t stride;
    tiles += tile_place(&stride, count, size, item);
    for (size_t unit = 0; unit < size / CODE_UNIT; unit++)
        memcpy(tiles + unit * stride, code + unit * CODE_UNIT, CODE_UNIT);
}

void code_tiles_get(uint8_t *code, code_tiles tiles, size_t item)
{
    size_t stride;
    const uint8_t *const first = tiles.data + tile_place(&stride, tiles.count, tiles.size, item);
    for (size_t unit = 0; unit < tiles.size / CODE_UNIT; unit++)
        memcpy(code + unit * CODE_UNIT, first + unit * stride, CODE_UNIT);
}

static void round_query_view(query_codes *out, size_t view, const double *point)
{
    rotated vector;
    int32_t levels[VECTOR_MAX_DIMENSIONS];
    rotate(&vector, point, out->dimensions);
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++) {
        const size_t count = code_values(out->dimensions, tier);
        query_head own = {round_to_levels(levels, &vector, tier, query_middles[tier]), 0};
        for (size_t at = 0; at < count; at++) {
            const int32_t level = levels[at] - (int32_t)query_middles[tier];
            own.sum += level;
            if (tier == COARSE)
                out->coarse[view * count + at] = (int8_t)level;
            else
                out->fine[view * count + at] = (int16_t)level;
        }
        out->heads[tier][view] = own;
    }
}

status query_codes_prepare(query_codes *out, const double *points, uint32_t view_count,
                           uint32_t dimensions, double coefficient)
{
    const size_t views = view_count;
    *out = (query_codes){
        .dimensions = dimensions,
        .view_count = view_count,
        .weight = (float)(coefficient * CODE_MARGIN),
        .heads = {malloc(views * sizeof(query_head)), malloc(views * sizeof(query_head))},
        .coarse = malloc(views * code_values(dimensions, COARSE)),
        .fine = aligned_alloc(CACHE_LINE, views * code_values(dimensions, FINE) * sizeof(int16_t))};
    if (!out->heads[COARSE] || !out->heads[FINE] || !out->coarse || !out->fine)
        return FAIL_MEMORY();
    for (size_t view = 0; view < views; view++)
        round_query_view(out, view, points + view * ROUND_UP((size_t)dimensions, VECTOR_STEP));
    return STATUS_OK;
}

void query_codes_free(query_codes *codes)
{
    free(codes->heads[COARSE]);
    free(codes->heads[FINE]);
    free(codes->coarse);
    free(codes->fine);
    *codes = (query_codes){0};
}
