/* The rotation and rounding that make codes, and the bounds that codes give. */
#include "index/codes.h"

#include "base/random.h"
#include "base/simd/vector.h"

/* Making codes goes eight values at a time at every level, so the bytes are the same. */
typedef float f32x8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t i32x8 __attribute__((vector_size(32), aligned(4), may_alias));

/* A Walsh-Hadamard transform after fixed pseudo-random changes of sign. `groups` is a power of 2.
 */
static void mix(f32x8 *values, size_t groups, uint64_t seed)
{
    const float scale = 1 / __builtin_sqrtf((float)(8 * groups));
    for (size_t at = 0; at < groups; at++) {
        const i32x8 bits = (i32x8){0} + (int32_t)(random_next(&seed) & 0xff);
        const i32x8 signs = ((bits & (i32x8){1, 2, 4, 8, 16, 32, 64, 128}) != 0) & INT32_MIN;
        f32x8 v = (f32x8)((i32x8)values[at] ^ signs) * scale;
        v = v * (f32x8){1, -1, 1, -1, 1, -1, 1, -1} +
            __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6);
        v = v * (f32x8){1, 1, -1, -1, 1, 1, -1, -1} +
            __builtin_shufflevector(v, v, 2, 3, 0, 1, 6, 7, 4, 5);
        values[at] = v * (f32x8){1, 1, 1, 1, -1, -1, -1, -1} +
                     __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3);
    }
    for (size_t half = 1; half < groups; half *= 2) {
        for (size_t first = 0; first < groups; first += 2 * half) {
            for (size_t at = first; at < first + half; at++) {
                const f32x8 a = values[at], b = values[at + half];
                values[at] = a + b;
                values[at + half] = a - b;
            }
        }
    }
}

/* The transform takes a power of two, so it is applied to both ends in turn. In between, the two
 * halves are mixed pair by pair, since the ends may barely overlap. */
static void rotate(float *values, uint32_t count)
{
    f32x8 *const all = (f32x8 *)values;
    const size_t groups = count / 8, power = (size_t)1 << (31 - __builtin_clz(count / 8));
    mix(all, power, 1);
    mix(all + groups - power, power, 2);
    if (groups == power)
        return;
    for (size_t at = 0; at < groups / 2; at++) {
        const f32x8 a = all[at] * 0.70710678f, b = all[groups - 1 - at] * 0.70710678f;
        all[at] = a + b;
        all[groups - 1 - at] = a - b;
    }
    mix(all, power, 3);
}

ALWAYS_INLINE float total(const f32x8 *lanes)
{
    const f32x8 v = *lanes;
    return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
}

/* The squared length is summed in integers, because the bounds subtract from it. */
static code_head round_values(int32_t *levels, const float *values, uint32_t count, float step,
                              float middle)
{
    const float inverse = step > 0 ? 1 / step : 0;
    const int32_t top = (int32_t)(2 * middle);
    f32x8 errors = {0};
    for (size_t at = 0; at < count; at += 8) {
        const f32x8 value = *(const f32x8 *)(values + at);
        i32x8 level = __builtin_convertvector(value * inverse + (middle + 0.5f), i32x8);
        level &= level > 0;
        level -= (level - top) & (level > top);
        *(i32x8 *)(levels + at) = level;
        const f32x8 error = (value * inverse + middle) - __builtin_convertvector(level, f32x8);
        errors += error * error;
    }
    int64_t squared = 0; /* in half steps */
    for (size_t at = 0; at < count; at++)
        squared += (int64_t)((2 * levels[at] - top) * (2 * levels[at] - top));
    return (code_head){step, (float)((double)squared * step * step / 4),
                       __builtin_sqrtf(total(&errors)) * step * 1.001f};
}

/* The heads of LANES_32 stored codes. */
typedef struct {
    vf32 step, squared, error;
} head_lanes;

/* The weighted bounds. `dots` are of the query's levels with the stored ones, which count from
 * 0 to `top`. A damaged head gives a wrong bound, but one that is a number. */
ALWAYS_INLINE vf32 bounds_of(vi32 dots, const int32_t top, const head_lanes *stored,
                             const query_head *own, float weight)
{
    /* The stored levels count from -top / 2, which is not whole. */
    const int32_t offset = top * own->sum;
    const vf32 centred =
        __builtin_convertvector(dots - (offset >> 1), vf32) - 0.5f * (float)(offset & 1);
    const vf32 squared =
        (stored->squared + own->head.squared) - centred * (2 * own->head.step) * stored->step;
    const vf32 positive = (vf32)((vi32)squared & (squared > 0));
    const vf32 bound = (vector_sqrt_f32(positive) - (stored->error + own->head.error)) * weight;
    return (vf32)((vi32)bound & (bound > 0));
}

/* Query views that meet a tile together: two sums for each must fit in the registers. */
enum { GROUP = VECTOR_BYTES == 64 ? 8 : 4 };

ALWAYS_INLINE vi8 four_values(const int8_t *values)
{
    return (vi8)((vu32){0} + load_u32((const uint8_t *)values));
}

/* Bounds LANES_32 codes of a tile, whose units lie `stride` apart, for `group` views. */
ALWAYS_INLINE void bound_lanes(uint32_t *out, size_t out_stride, const query_codes *query,
                               uint32_t first, const uint32_t group, const uint8_t *units,
                               size_t stride)
{
    const size_t count = code_values(query->dimensions, COARSE);
    const head_lanes heads = {(vf32)vector_load(units), (vf32)vector_load(units + stride),
                              (vf32)vector_load(units + 2 * stride)};
    vi32 low[GROUP] = {0}, high[GROUP] = {0};
    const int8_t *values = query->coarse + first * count;
    units += 3 * stride;
    for (const int8_t *const end = values + count; values < end; values += 8, units += stride) {
        __builtin_prefetch(units + CODE_FETCH_AHEAD);
        const vu8 both = vector_load(units);
        const vu8 lows = both & 15, highs = (vu8)((vu32)both >> 4) & 15;
#pragma GCC unroll 8
        for (uint32_t view = 0; view < group; view++) {
            low[view] = vector_dot_i8(low[view], lows, four_values(values + view * count));
            high[view] = vector_dot_i8(high[view], highs, four_values(values + view * count + 4));
        }
    }
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view++, out += out_stride) {
        const vf32 bounds = bounds_of(low[view] + high[view], 15, &heads,
                                      &query->heads[COARSE][first + view], query->weight);
        vector_store(out, (vu8)((vf32)vector_load(out) + bounds));
    }
}

static void coarse(code_bounds out, const query_codes *query, code_tiles tiles, size_t offset)
{
    for (size_t item = 0; item < tiles.count; item += LANES_32) {
        const size_t start = item - item % TILE_CODES, width = MIN(tiles.count - start, TILE_CODES);
        const uint8_t *const units =
            tiles.data + start * tiles.size + offset * width + (item - start) * CODE_UNIT;
        for (uint32_t row = 0, left; (left = out.count - row) > 0;) {
            uint32_t *const to = out.entries + row * out.stride + item;
            const uint32_t group = left >= GROUP ? GROUP : left >= GROUP / 2 ? GROUP / 2 : 1;
            if (group == GROUP)
                bound_lanes(to, out.stride, query, out.first + row, GROUP, units,
                            width * CODE_UNIT);
            else if (group == GROUP / 2)
                bound_lanes(to, out.stride, query, out.first + row, GROUP / 2, units,
                            width * CODE_UNIT);
            else
                bound_lanes(to, out.stride, query, out.first + row, 1, units, width * CODE_UNIT);
            row += group;
        }
    }
}

enum { FINE_GROUP = 4 };

/* The dot products of one fine code with `group` views of the query. */
ALWAYS_INLINE void dot_fine(int32_t *out, const int16_t *views, const uint32_t group,
                            const uint8_t *levels, size_t count)
{
    vi32 sums[FINE_GROUP] = {0};
    for (size_t at = 0; at < count; at += LANES_16) {
        const vi16 stored = (vi16)vector_load_widened(levels + at);
#pragma GCC unroll 4
        for (uint32_t view = 0; view < group; view++)
            sums[view] =
                vector_dot_i16(sums[view], stored, (vi16)vector_load(views + view * count + at));
    }
#pragma GCC unroll 4
    for (uint32_t view = 0; view < group; view++)
        out[view * LANES_32] = vector_sum_i32(sums[view]);
}

/* Bounds up to LANES_32 codes for up to FINE_GROUP views. */
static void bound_fine_lanes(code_bounds out, const query_codes *query, const uint8_t *codes,
                             size_t size, uint32_t count)
{
    const size_t values = code_values(query->dimensions, FINE);
    const int16_t *const views = query->fine + out.first * values;
    int32_t dots[FINE_GROUP][LANES_32] = {0};
    head_lanes heads = {0};
    for (uint32_t lane = 0; lane < count; lane++, codes += size) {
        heads.step[lane] = load_f32(codes + offsetof(code_head, step));
        heads.squared[lane] = load_f32(codes + offsetof(code_head, squared));
        heads.error[lane] = load_f32(codes + offsetof(code_head, error));
        const uint8_t *const levels = codes + sizeof(code_head);
        if (out.count == FINE_GROUP)
            dot_fine(&dots[0][lane], views, FINE_GROUP, levels, values);
        else
            for (uint32_t row = 0; row < out.count; row++)
                dot_fine(&dots[row][lane], views + row * values, 1, levels, values);
    }
    for (uint32_t row = 0; row < out.count; row++, out.entries += out.stride) {
        const vf32 bounds = bounds_of((vi32)vector_load(dots[row]), 255, &heads,
                                      &query->heads[FINE][out.first + row], query->weight);
        for (uint32_t lane = 0; lane < count; lane++)
            out.entries[lane] = float_bits(float_of_bits(out.entries[lane]) + bounds[lane]);
    }
}

static void fine(code_bounds out, const query_codes *query, const uint8_t *codes, size_t size,
                 uint32_t count)
{
    for (uint32_t item = 0; item < count; item += LANES_32)
        for (uint32_t row = 0; row < out.count; row += FINE_GROUP)
            bound_fine_lanes((code_bounds){out.entries + row * out.stride + item, out.stride,
                                           out.first + row, MIN(out.count - row, FINE_GROUP)},
                             query, codes + item * size, size, MIN(count - item, LANES_32));
}

static void fold(uint32_t *restrict out, const uint32_t *restrict row, size_t count,
                 set_measure measure, float share)
{
    count = ROUND_UP(count, WORD_LANES);
    if (measure == MEASURE_MEAN)
        for (size_t at = 0; at < count; at++)
            out[at] = float_bits(float_of_bits(out[at]) + float_of_bits(row[at]) * share);
    else if (measure == MEASURE_BY_VIEW)
        for (size_t at = 0; at < count; at++)
            out[at] = MIN(out[at], row[at]);
    else
        for (size_t at = 0; at < count; at++)
            out[at] = MAX(out[at], row[at]);
}

const struct code_kernels SIMD_NAME(code_kernels) = {rotate, round_values, coarse, fine, fold};
