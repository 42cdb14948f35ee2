/* Rounding vectors to codes, on the stored side and on the query's. */
#include "index/codes.h"

#include <math.h>
#include <stdlib.h>

/* Half the number of levels, less a half. A query's is whole, so that it has a level at 0. */
static const float stored_middles[SKETCH_TIERS] = {7.5f, 127.5f};
enum { QUERY_MIDDLE = 127 };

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

static void measure_spread(rotated *self, double length)
{
    const uint32_t count = code_values(self->dimensions, COARSE);
    uint32_t greatest = 0;
    for (size_t at = 0; at < count; at += 8)
        for (size_t lane = 0; lane < 8; lane++)
            greatest = MAX(greatest, float_bits(self->values[at + lane]) & INT32_MAX);
    self->greatest = float_of_bits(greatest);
    self->deviation = (float)(length / sqrt(count));
}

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
    out->dimensions = dimensions;
    measure_spread(out, length);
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

static void write_code(uint8_t *out, const rotated *vector, sketch_tier tier)
{
    int32_t levels[VECTOR_MAX_DIMENSIONS];
    const code_head head = round_to_levels(levels, vector, tier, stored_middles[tier]);
    out = mempcpy(out, &head, sizeof head);
    for (size_t at = 0; at < code_values(vector->dimensions, tier); at += 2 * CODE_UNIT) {
        const int32_t *const eight = levels + at;
        if (tier == COARSE)
            for (size_t byte = 0; byte < CODE_UNIT; byte++)
                *out++ = (uint8_t)(eight[byte] | eight[byte + CODE_UNIT] << 4);
        else
            for (size_t byte = 0; byte < 2 * CODE_UNIT; byte++)
                *out++ = (uint8_t)eight[byte];
    }
}

void codes_write(uint8_t *const out[SKETCH_TIERS], const double *point, uint32_t dimensions)
{
    rotated vector;
    rotate(&vector, point, dimensions);
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++)
        write_code(out[tier], &vector, tier);
}

void code_write_coarse(uint8_t *out, const double *point, uint32_t dimensions)
{
    rotated vector;
    rotate(&vector, point, dimensions);
    write_code(out, &vector, COARSE);
}

void code_round_coarse(uint8_t *out, const float *values, uint32_t count)
{
    rotated vector;
    double squared = 0;
    for (size_t at = 0; at < count; at++)
        squared += (double)values[at] * values[at];
    memcpy(vector.values, values, count * sizeof *values);
    if (sqrt(squared) < shortest)
        memset(vector.values, 0, count * sizeof *values);
    vector.dimensions = count;
    vector.error = 0;
    measure_spread(&vector, sqrt(squared));
    write_code(out, &vector, COARSE);
}

/* The values of a coarse code, in half steps. */
static void half_steps(int8_t *restrict out, const uint8_t *restrict code, uint32_t count)
{
    code += sizeof(code_head);
    for (size_t at = 0; at < count; at += 2 * CODE_UNIT) {
        const uint64_t both = load_u32(code + at / 2);
        const uint64_t levels = (both | both << 28) & UINT64_C(0x0f0f0f0f0f0f0f0f);
        /* 2 * level - 15 in each byte; the top bits keep the bytes from borrowing. */
        const uint64_t values =
            (2 * levels + UINT64_C(0x7171717171717171)) ^ UINT64_C(0x8080808080808080);
        memcpy(out + at, &values, sizeof values);
    }
}

void code_add_values(float *restrict sums, const uint8_t *code, uint32_t count)
{
    int8_t values[VECTOR_MAX_DIMENSIONS];
    const float half_step = load_f32(code + offsetof(code_head, step)) / 2;
    half_steps(values, code, count);
    for (size_t first = 0; first < count; first += 8)
        for (size_t lane = 0; lane < 8; lane++)
            sums[first + lane] += half_step * (float)values[first + lane];
}

void code_as_query(query_head *head, int8_t *levels, const uint8_t *code, uint32_t count)
{
    memcpy(&head->head, code, sizeof head->head);
    head->head.step /= 2;
    head->sum = 0;
    half_steps(levels, code, count);
    for (size_t at = 0; at < count; at++)
        head->sum += levels[at];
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

void code_round_query(query_head *head, int8_t *levels, const double *point, uint32_t dimensions)
{
    rotated vector;
    rotate(&vector, point, dimensions);
    int32_t rounded[VECTOR_MAX_DIMENSIONS], sum = 0;
    head->head = round_to_levels(rounded, &vector, COARSE, QUERY_MIDDLE);
    memset(levels, 0, query_code_size(dimensions));
    for (size_t first = 0; first < code_values(dimensions, COARSE); first += 8) {
        for (size_t lane = 0; lane < 8; lane++)
            sum += rounded[first + lane] -= QUERY_MIDDLE;
        for (size_t lane = 0; lane < 8; lane++)
            levels[first + lane] = (int8_t)rounded[first + lane];
    }
    head->sum = sum;
}

status query_codes_prepare(query_codes *out, const double *points, uint32_t view_count,
                           uint32_t dimensions, double coefficient)
{
    const size_t views = view_count, size = query_code_size(dimensions);
    *out = (query_codes){.dimensions = dimensions,
                         .view_count = view_count,
                         .weight = (float)(coefficient * CODE_MARGIN),
                         .heads = malloc(views * sizeof(query_head)),
                         .levels = aligned_alloc(CACHE_LINE, views * size)};
    if (!out->heads || !out->levels)
        return FAIL_MEMORY();
    for (size_t view = 0; view < views; view++)
        code_round_query(&out->heads[view], out->levels + view * size,
                         points + view * ROUND_UP((size_t)dimensions, VECTOR_STEP), dimensions);
    return STATUS_OK;
}

void query_codes_free(query_codes *codes)
{
    free(codes->heads);
    free(codes->levels);
    *codes = (query_codes){0};
}
