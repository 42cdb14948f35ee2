/* The rotation and rounding that make codes, and the bounds that codes give. */
#include "base/prefetch.h"
#include "base/random.h"
#include "index/code_lanes.h"
#include "index/features.h"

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

static double narrow(float *out, const double *point, uint32_t count)
{
    typedef double f64x8 __attribute__((vector_size(64), aligned(8), may_alias));
    f64x8 squares = {0};
    for (size_t at = 0; at < count; at += 8) {
        const f64x8 values = *(const f64x8 *)(point + at);
        squares += values * values;
        *(f32x8 *)(out + at) = __builtin_convertvector(values, f32x8);
    }
    double sum = 0;
    for (size_t lane = 0; lane < 8; lane++)
        sum += squares[lane];
    return __builtin_sqrt(sum);
}

static float dot(const float *a, const float *b, uint32_t count)
{
    f32x8 sums = {0};
    for (size_t at = 0; at < count; at += 8)
        sums += *(const f32x8 *)(a + at) * *(const f32x8 *)(b + at);
    return total(&sums);
}

static float greatest_size(const float *values, uint32_t count)
{
    int32_t greatest = 0;
    for (size_t at = 0; at < (size_t)count / 8 * 8; at++)
        greatest = MAX(greatest, (int32_t)(float_bits(values[at]) & INT32_MAX));
    return float_of_bits((uint32_t)greatest);
}

/* The squared length is summed in integers, because the bounds subtract from it. */
static code_head round_values(uint8_t *levels, const float *values, uint32_t count, float widest,
                              float middle)
{
    const float reaching = greatest_size(values, count) / middle, step = MIN(reaching, widest);
    const float inverse = step > 0 ? 1 / step : 0;
    const int32_t top = (int32_t)(2 * middle);
    f32x8 errors = {0};
    i32x8 squares = {0}; /* in half steps */
    for (size_t at = 0; at < count; at += 8) {
        const f32x8 value = *(const f32x8 *)(values + at);
        i32x8 level = __builtin_convertvector(value * inverse + (middle + 0.5f), i32x8);
        level &= level > 0;
        level -= (level - top) & (level > top);
        *(u8x8 *)(levels + at) = __builtin_convertvector(level, u8x8);
        const f32x8 error = (value * inverse + middle) - __builtin_convertvector(level, f32x8);
        errors += error * error;
        squares += (2 * level - top) * (2 * level - top);
    }
    int32_t squared = 0;
    for (size_t lane = 0; lane < 8; lane++)
        squared += squares[lane];
    return (code_head){step, (float)((double)squared * step * step / 4),
                       __builtin_sqrtf(total(&errors)) * step * 1.001f};
}

static void add_code(float *sums, const uint8_t *code, uint32_t count, sketch_tier tier,
                     float share)
{
    const float step = load_f32(code + offsetof(code_head, step)) * share;
    const float middle = tier == FINE ? 127.5f : 7.5f;
    code += sizeof(code_head);
    for (size_t at = 0; at < count; at += 8) {
        uint64_t levels = tier == FINE ? load_u64(code + at) : load_u32(code + at / 2);
        if (tier == COARSE)
            levels = (levels | levels << 28) & UINT64_C(0x0f0f0f0f0f0f0f0f);
        *(f32x8 *)(sums + at) += (EIGHT_FLOATS((u8x8)levels) - middle) * step;
    }
}

static void add_view(float *sums, const query_codes *query, uint32_t view, float share)
{
    const float step = query->heads[view].head.step * share;
    const int8_t *const levels = query->levels + view * query_code_size(query->dimensions);
    for (size_t at = 0; at < code_values(query->dimensions, COARSE); at += 8)
        *(f32x8 *)(sums + at) += (EIGHT_FLOATS(*(const u8x8 *)(levels + at) ^ 128) - 128) * step;
}

/* The heads of LANES_32 stored codes. */
typedef struct {
    vf32 step, squared, error;
} head_lanes;

typedef struct {
    head_lanes heads;
    vi32 sum;
} query_lanes;

ALWAYS_INLINE query_lanes in_all_lanes(const query_head *own)
{
    const vf32 ones = (vf32){0} + 1;
    return (query_lanes){{ones * own->head.step, ones * own->head.squared, ones * own->head.error},
                         (vi32){0} + own->sum};
}

/* The squared distances between the rounded vectors. `dots` are of the query's levels with the
 * stored ones, which count from 0 to `top`. A damaged head gives a wrong result, but a number. */
ALWAYS_INLINE vf32 squares_of(vi32 dots, const int32_t top, const head_lanes *stored,
                              query_lanes own)
{
    return positive_part((stored->squared + own.heads.squared) -
                         centred_dots(dots, top, own.sum) * (2 * own.heads.step) * stored->step);
}

ALWAYS_INLINE vf32 bounds_of(vi32 dots, const int32_t top, const head_lanes *stored,
                             query_lanes own, float weight)
{
    const vf32 distance = vector_sqrt_f32(squares_of(dots, top, stored, own));
    return positive_part((distance - (stored->error + own.heads.error)) * weight);
}

/* Query views that meet a tile together: two sums for each must fit in the registers. */
enum { GROUP = VECTOR_BYTES == 64 ? 8 : 4 };

/* The dot products with `group` views of the query from `first` on. One view alone takes turns
 * between two pairs of sums, so that no product waits for the one before. */
ALWAYS_INLINE head_lanes dot_lanes(vi32 dots[GROUP], const query_codes *query, uint32_t first,
                                   const uint32_t group, code_lanes from)
{
    const size_t size = query_code_size(query->dimensions);
    head_lanes heads;
    heads.step = (vf32)next_units(&from);
    heads.squared = (vf32)next_units(&from);
    heads.error = (vf32)next_units(&from);
    vi32 low[GROUP] = {0}, high[GROUP] = {0};
    const int8_t *values = query->levels + first * size;
    const int8_t *const end = values + code_values(query->dimensions, COARSE);
    for (; values < end; values += 8) {
        const vu8 both = next_units(&from);
        const vu8 lows = both & 15, highs = (vu8)((vu32)both >> 4) & 15;
#pragma GCC unroll 8
        for (uint32_t view = 0; view < group; view++) {
            low[view] = vector_dot_i8(low[view], lows, four_values(values + view * size));
            high[view] = vector_dot_i8(high[view], highs, four_values(values + view * size + 4));
        }
        if (group == 1) {
            const vi32 other_low = low[1], other_high = high[1];
            low[1] = low[0], high[1] = high[0];
            low[0] = other_low, high[0] = other_high;
        }
    }
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view++)
        dots[view] = low[view] + high[view] + (group == 1 ? low[1] + high[1] : (vi32){0});
    return heads;
}

ALWAYS_INLINE void bound_lanes(uint32_t *out, size_t out_stride, const query_codes *query,
                               uint32_t first, const uint32_t group, code_lanes from)
{
    vi32 dots[GROUP];
    const head_lanes heads = dot_lanes(dots, query, first, group, from);
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view++, out += out_stride) {
        const vf32 bounds = bounds_of(dots[view], 15, &heads,
                                      in_all_lanes(&query->heads[first + view]), query->weight);
        vector_store(out, (vu8)((vf32)vector_load(out) + bounds));
    }
}

static void coarse(code_bounds out, const query_codes *query, code_tiles tiles, size_t offset,
                   span *ahead)
{
    const size_t size = code_size(query->dimensions, COARSE);
    span left = *ahead;
    for (size_t item = 0; item < tiles.count; item += LANES_32) {
        const code_lanes from = lanes_at(tiles, item, offset, size, &left);
        for (uint32_t row = 0, rows; (rows = out.count - row) > 0;) {
            uint32_t *const to = out.entries + row * out.stride + item;
            const uint32_t group = rows >= GROUP ? GROUP : rows >= GROUP / 2 ? GROUP / 2 : 1;
            if (group == GROUP)
                bound_lanes(to, out.stride, query, out.first + row, GROUP, from);
            else if (group == GROUP / 2)
                bound_lanes(to, out.stride, query, out.first + row, GROUP / 2, from);
            else
                bound_lanes(to, out.stride, query, out.first + row, 1, from);
            row += group;
        }
    }
    *ahead = left;
}

static void estimates(uint32_t *out, const query_codes *query, code_tiles tiles,
                      extra_dimension extra, span ahead)
{
    for (size_t item = 0; item < tiles.count; item += LANES_32) {
        vi32 dots[GROUP];
        head_lanes heads =
            dot_lanes(dots, query, 0, 1, lanes_at(tiles, item, 0, tiles.size, &ahead));
        heads.squared += (heads.error - extra.value) * (heads.error - extra.value) * extra.weight;
        vector_store(out + item, (vu8)squares_of(dots[0], 15, &heads, in_all_lanes(query->heads)));
    }
    prefetch(ahead);
}

/* Fine codes that are bounded together, so that they share the cost of adding up lanes. */
enum { FINE_GROUP = MIN((int)LANES_32, WORD_LANES) };
typedef float fine_bounds __attribute__((vector_size(4 * FINE_GROUP), aligned(4), may_alias));

/* Lane i gets the dot product of one view of the query with code i of `count`. */
ALWAYS_INLINE vi32 dot_fine(const int8_t *view, size_t values, const uint8_t *levels, size_t size,
                            const uint32_t count)
{
    vi32 sums[FINE_GROUP] = {0};
    for (size_t at = 0; at < values; at += VECTOR_BYTES) {
        const vi8 own = (vi8)vector_load(view + at);
#pragma GCC unroll 8
        for (uint32_t lane = 0; lane < FINE_GROUP; lane++)
            if (lane < count)
                sums[lane] =
                    vector_dot_i8_wide(sums[lane], vector_load(levels + lane * size + at), own);
    }
#pragma GCC unroll 4
    for (size_t left = FINE_GROUP / 2; left > 0; left /= 2)
#pragma GCC unroll 4
        for (size_t at = 0; at < left; at++)
            sums[at] = vector_pair_sums(sums[2 * at], sums[2 * at + 1]);
    return (int)FINE_GROUP < LANES_32 ? vector_pair_sums(sums[0], sums[0]) : sums[0];
}

/* The floats that lie `size` apart, with the last again in the rest of a group's lanes. */
ALWAYS_INLINE vf32 gather(const uint8_t *first, size_t size, const uint32_t count)
{
#define AT(lane) load_f32(first + MIN(lane##U, count - 1) * size)
#if VECTOR_BYTES == 16
    return (vf32){load_f32(first), AT(1), AT(2), AT(3)};
#else
    return (vf32){load_f32(first), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7)};
#endif
#undef AT
}

ALWAYS_INLINE void bound_fine_group(code_bounds out, const query_codes *query, const uint8_t *codes,
                                    size_t size, const uint32_t count)
{
    const size_t values = code_values(query->dimensions, FINE);
    const head_lanes heads = {gather(codes + offsetof(code_head, step), size, count),
                              gather(codes + offsetof(code_head, squared), size, count),
                              gather(codes + offsetof(code_head, error), size, count)};
    for (size_t view = out.first; view < out.first + out.count; view++, out.entries += out.stride) {
        const vi32 dots = dot_fine(query->levels + view * query_code_size(query->dimensions),
                                   values, codes + sizeof(code_head), size, count);
        const union {
            vf32 lanes;
            fine_bounds group;
        } bounds = {bounds_of(dots, 255, &heads, in_all_lanes(&query->heads[view]), query->weight)};
        *(fine_bounds *)out.entries += bounds.group;
    }
}

static void fine(code_bounds out, const query_codes *query, const uint8_t *codes, size_t size,
                 uint32_t count)
{
    for (; count >= FINE_GROUP; count -= FINE_GROUP) {
        bound_fine_group(out, query, codes, size, FINE_GROUP);
        out.entries += FINE_GROUP;
        codes += FINE_GROUP * size;
    }
    if (count == 1)
        bound_fine_group(out, query, codes, size, 1);
    else if (count > 1)
        bound_fine_group(out, query, codes, size, count);
}

/* One view of the query has the nearest of the codes, and is the nearest for each of them. */
static uint32_t bound_one_view(const query_codes *query, const uint8_t *codes, size_t size,
                               uint32_t count, set_measure measure)
{
    uint32_t least = DISTANCE_NONE, greatest = 0;
    for (uint32_t first = 0; first < count; first += FINE_GROUP) {
        uint32_t row[FINE_GROUP] = {0};
        const uint32_t taken = MIN(count - first, FINE_GROUP);
        fine((code_bounds){row, 0, 0, 1}, query, codes + first * size, size, taken);
        for (uint32_t at = 0; at < FINE_GROUP; at++) {
            least = MIN(least, at < taken ? row[at] : DISTANCE_NONE);
            greatest = MAX(greatest, at < taken ? row[at] : 0);
        }
    }
    return measure == MEASURE_HAUSDORFF ? greatest : least;
}

/* The same field of two heads, in the halves of each 64-bit lane. */
ALWAYS_INLINE vf32 two_floats(const uint8_t *a, const uint8_t *b, size_t field)
{
    return (vf32)((vu64){0} + (load_u32(a + field) | (uint64_t)load_u32(b + field) << 32));
}

/* Each 64-bit lane gets the bounds from one view of the query to the codes `a` and `b`. */
ALWAYS_INLINE vu32 bound_two_codes(const query_codes *query, size_t view, const uint8_t *a,
                                   const uint8_t *b)
{
    const query_columns *const group =
        (const query_columns *)(query->columns +
                                view / WORD_LANES * query_columns_size(query->dimensions));
    const size_t lane = view % WORD_LANES;
    vi32 sums[4] = {0};
    for (size_t word = 0; word < code_values(query->dimensions, FINE) / WORD_BYTES; word += 2) {
#pragma GCC unroll 4
        for (size_t at = 0; at < 4; at++) {
            const uint8_t *const levels = (at % 2 ? b : a) + sizeof(code_head);
            const vu8 stored = (vu8)((vu64){0} + load_u64(levels + (word + at / 2) * WORD_BYTES));
            sums[at] = vector_dot_i8_wide(sums[at], stored,
                                          (vi8)vector_load(&group->words[word + at / 2][lane]));
        }
    }
    const vu64 of_a = (vu64)(sums[0] + sums[2]), of_b = (vu64)(sums[1] + sums[3]);
    const vi32 dots = (vi32)((of_a & UINT32_MAX) | of_b << 32) +
                      (vi32)(of_a >> 32 | (of_b & ~(uint64_t)UINT32_MAX));
    const head_lanes heads = {two_floats(a, b, offsetof(code_head, step)),
                              two_floats(a, b, offsetof(code_head, squared)),
                              two_floats(a, b, offsetof(code_head, error))};
    const query_lanes own = {{(vf32)vector_load(group->step + 2 * lane),
                              (vf32)vector_load(group->squared + 2 * lane),
                              (vf32)vector_load(group->error + 2 * lane)},
                             (vi32)vector_load(group->sum + 2 * lane)};
    return (vu32)bounds_of(dots, 255, &heads, own, query->weight);
}

/* The query's views lie across the lanes, so that no sum has to. Pivots come first among the codes,
 * and one of them is nearly as far from the query as any view is. */
static uint32_t views(const query_codes *query, const uint8_t *codes, size_t size, uint32_t count,
                      set_measure measure, uint32_t limit)
{
    if (query->view_count == 1)
        return bound_one_view(query, codes, size, count, measure);
    vu32 rows[MAX_VIEWS / LANES_64];
    uint32_t least = DISTANCE_NONE, greatest = 0;
    for (size_t item = 0; item < count; item += 2) {
        vu32 columns = ~(vu32){0};
        for (size_t view = 0; view < query->view_count; view += LANES_64) {
            const vu32 bounds = bound_two_codes(query, view, codes + item * size,
                                                codes + MIN(item + 1, count - 1) * size);
            rows[view / LANES_64] = item ? vector_min_u32(rows[view / LANES_64], bounds) : bounds;
            columns = vector_min_u32(columns, bounds);
        }
        if (measure == MEASURE_HAUSDORFF) {
            const uint64_t both = vector_least_halves(columns);
            greatest = MAX(greatest, MAX((uint32_t)both, (uint32_t)(both >> 32)));
            if (greatest > limit)
                return greatest;
        }
    }
    double sum = 0;
    for (size_t view = 0; count > 0 && view < query->view_count; view++) {
        const uint64_t both = load_u64((const uint8_t *)rows + view * sizeof both);
        const uint32_t nearest = MIN((uint32_t)both, (uint32_t)(both >> 32));
        least = MIN(least, nearest);
        greatest = MAX(greatest, nearest);
        sum += float_of_bits(nearest);
    }
    return measure == MEASURE_MEAN      ? float_bits((float)(sum / query->view_count))
           : measure == MEASURE_BY_VIEW ? least
                                        : greatest;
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

const struct code_kernels SIMD_NAME(code_kernels) = {
    narrow, dot, rotate, round_values, add_code, add_view, coarse, fine, views, estimates, fold};
