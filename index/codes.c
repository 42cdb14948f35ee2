/* Rounding vectors to codes, on the stored side and on the query's. */
#include "index/codes.h"

#include "index/summary.h"

#include <math.h>
#include <stdlib.h>

/* Half the number of levels, less a half. A query's is whole, so that it has a level at 0. */
static const float stored_middles[SKETCH_TIERS] = {7.5f, 127.5f};
enum { QUERY_MIDDLE = 127 };

/* The step of 16 levels that rounds normally distributed values best, in deviations. Rarer values
 * are clipped, and show in the error. */
static const float best_coarse_step = 0.3352f;

/* Below this length the squares of floats could vanish, and above CODE_LONGEST overflow. Such a
 * vector is rounded to the origin: its bounds are useless but safe. */
static const double shortest = 1e-15;

/* The most that floats can be off after the rotation and the sums, relative to the length. */
static const double rounding = 1e-5;

typedef struct {
    float values[VECTOR_MAX_DIMENSIONS]; /* padded as for a fine code */
    uint32_t dimensions;
    float deviation;
    float error; /* that is made before any value is rounded to a level */
} rotated;

static void rotate(rotated *out, const double *point, uint32_t dimensions)
{
    const uint32_t count = code_values(dimensions, COARSE);
    const size_t padded = code_values(dimensions, FINE);
    const double length = code_kernels()->narrow(out->values, point, count);
    const bool usable = length >= shortest && length <= CODE_LONGEST;
    const size_t kept = usable ? count : 0;
    memset(out->values + kept, 0, (padded - kept) * sizeof *out->values);
    code_kernels()->rotate(out->values, count);
    out->dimensions = dimensions;
    out->deviation = (float)(length / sqrt(count));
    out->error = (float)(length * (usable ? rounding : 1 + rounding) + shortest * rounding);
}

/* Takes values that have been rotated already. */
static void adopt(rotated *out, const float *values, uint32_t count)
{
    const float length = sqrtf(code_kernels()->dot(values, values, count));
    memcpy(out->values, values, count * sizeof *values);
    if (!(length >= shortest))
        memset(out->values, 0, count * sizeof *values);
    out->dimensions = count;
    out->deviation = length / sqrtf((float)count);
    out->error = 0;
}

static code_head round_to_levels(uint8_t *levels, const rotated *from, sketch_tier tier,
                                 float middle)
{
    const float widest =
        middle == stored_middles[COARSE] ? best_coarse_step * from->deviation : INFINITY;
    code_head head = code_kernels()->round(levels, from->values,
                                           code_values(from->dimensions, tier), widest, middle);
    head.squared *= (float)(1 - rounding);
    head.error += from->error;
    return head;
}

static void write_code(uint8_t *out, const rotated *vector, sketch_tier tier)
{
    uint8_t levels[VECTOR_MAX_DIMENSIONS];
    uint8_t *const values = out + sizeof(code_head);
    const code_head head =
        round_to_levels(tier == FINE ? values : levels, vector, tier, stored_middles[tier]);
    memcpy(out, &head, sizeof head);
    if (tier == COARSE)
        code_pack_levels(values, levels, code_values(vector->dimensions, COARSE), 4);
}

void codes_write(uint8_t *const out[SKETCH_TIERS], const double *point, uint32_t dimensions)
{
    rotated vector;
    rotate(&vector, point, dimensions);
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++)
        if (out[tier])
            write_code(out[tier], &vector, tier);
}

void code_of_values(uint8_t *out, const float *values, uint32_t count)
{
    rotated vector;
    adopt(&vector, values, count);
    write_code(out, &vector, COARSE);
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

float code_tiles_error(code_tiles tiles, size_t item)
{
    size_t stride;
    const uint8_t *const first = tiles.data + tile_place(&stride, tiles.count, tiles.size, item);
    return load_f32(first + offsetof(code_head, error) / CODE_UNIT * stride);
}

static void round_query(query_head *head, int8_t *levels, const rotated *vector)
{
    const uint32_t count = code_values(vector->dimensions, COARSE);
    uint8_t rounded[VECTOR_MAX_DIMENSIONS];
    int32_t sum = 0;
    head->head = round_to_levels(rounded, vector, COARSE, QUERY_MIDDLE);
    memset(levels, 0, query_code_size(vector->dimensions));
    for (size_t first = 0; first < count; first += 8) {
        for (size_t lane = 0; lane < 8; lane++)
            levels[first + lane] = (int8_t)(rounded[first + lane] - QUERY_MIDDLE);
        for (size_t lane = 0; lane < 8; lane++)
            sum += rounded[first + lane];
    }
    head->sum = sum - (int32_t)count * QUERY_MIDDLE;
}

void query_code_of_values(query_head *head, int8_t *levels, const float *values, uint32_t count)
{
    rotated vector;
    adopt(&vector, values, count);
    round_query(head, levels, &vector);
}

static void fill_columns(query_codes *out)
{
    const uint32_t dimensions = out->dimensions;
    for (size_t place = 0; place < ROUND_UP(out->view_count, WORD_LANES); place++) {
        const size_t view = MIN(place, out->view_count - 1), lane = place % WORD_LANES;
        query_columns *const group =
            (query_columns *)(out->columns + place / WORD_LANES * query_columns_size(dimensions));
        for (size_t at = 2 * lane; at < 2 * lane + 2; at++) {
            group->step[at] = out->heads[view].head.step;
            group->squared[at] = out->heads[view].head.squared;
            group->error[at] = out->heads[view].head.error;
            group->sum[at] = out->heads[view].sum;
        }
        words_copy((uint8_t *)&group->words[0][lane], WORD_LANES,
                   (const uint8_t *)out->levels + view * query_code_size(dimensions), 1,
                   code_values(dimensions, FINE));
    }
}

status query_codes_prepare(query_codes *out, const double *points, uint32_t view_count,
                           uint32_t dimensions, double coefficient)
{
    const size_t views = view_count, size = query_code_size(dimensions);
    const size_t groups = views > 1 ? ROUND_UP(views, WORD_LANES) / WORD_LANES : 0;
    const size_t aligned = views * size + groups * query_columns_size(dimensions);
    *out =
        (query_codes){.dimensions = dimensions,
                      .view_count = view_count,
                      .weight = (float)(coefficient * CODE_MARGIN),
                      .memory = aligned_alloc(
                          CACHE_LINE, aligned + ROUND_UP(views * sizeof(query_head), CACHE_LINE))};
    if (!out->memory)
        return FAIL_MEMORY();
    out->levels = (int8_t *)out->memory;
    out->columns = out->memory + views * size;
    out->heads = (query_head *)(out->memory + aligned);
    for (size_t view = 0; view < views; view++) {
        rotated vector;
        rotate(&vector, points + view * ROUND_UP((size_t)dimensions, VECTOR_STEP), dimensions);
        round_query(&out->heads[view], out->levels + view * size, &vector);
    }
    if (groups > 0)
        fill_columns(out);
    return STATUS_OK;
}

static void keep_greatest(code_head *greatest, code_head one)
{
    greatest->squared = MAX(greatest->squared, one.squared);
    greatest->error = MAX(greatest->error, one.error);
}

/* A bound has had both errors taken off, where they might have added to the distance. */
float query_codes_looseness(const query_codes *query, const uint8_t *codes, size_t size,
                            uint32_t count)
{
    code_head own = {0}, stored = {0};
    for (size_t view = 0; view < query->view_count; view++)
        keep_greatest(&own, query->heads[view].head);
    for (size_t item = 0; item < count; item++) {
        code_head one;
        memcpy(&one, codes + item * size, sizeof one);
        keep_greatest(&stored, one);
    }
    const float shortened = sqrtf((float)(2 * rounding) * (own.squared + stored.squared));
    return (2 * (own.error + stored.error) + shortened) * query->weight + FLT_MIN;
}

float query_codes_apart(const query_codes *a, const query_codes *b)
{
    const uint32_t count = code_values(a->dimensions, COARSE);
    float difference[VECTOR_MAX_DIMENSIONS];
    memset(difference, 0, count * sizeof *difference);
    code_kernels()->add_view(difference, a, 0, 1);
    code_kernels()->add_view(difference, b, 0, -1);
    return code_kernels()->dot(difference, difference, count);
}

void query_codes_free(query_codes *codes)
{
    free(codes->memory);
    *codes = (query_codes){0};
}
