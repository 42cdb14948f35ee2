/* Sketch bounds. A vector holds one word of LANES_64 stored sketches, and meets the same word of up
 * to GROUP views of the query, so each load serves several pairs and no sum crosses lanes. Sums
 * stay in the low half of their 64-bit lane. */
#include "index/bounds.h"

#include "descriptors/simd/vector.h"

enum { GROUP = 8 };

typedef uint32_t narrow __attribute__((vector_size(VECTOR_BYTES / 2)));

/* A vector's worth of stored sketches, or of boxes if `high` is set. */
typedef struct {
    const uint8_t *low, *high;
    size_t stride;
} tile;

ALWAYS_INLINE tile tile_at(word_columns low, const uint8_t *high, size_t item)
{
    const size_t offset = item * WORD_BYTES;
    return (tile){low.data + offset, high ? high + offset : NULL, low.count * WORD_BYTES};
}

/* The weighted SADs from a tile to the `group` views of the query from `first` on. */
ALWAYS_INLINE void weigh(vu32 sums[GROUP], const query_sketches *query, uint32_t first,
                         const uint32_t group, tile stored, const bool boxes)
{
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view++)
        sums[view] = (vu32){0};
    const uint64_t *words = query->words + first;
    for (uint32_t word = 0; word < query->word_count; word++, words += query->view_count) {
        const size_t offset = query->positions[word] * stored.stride;
        const vu8 low = vector_load(stored.low + offset);
        const vu8 high = boxes ? vector_load(stored.high + offset) : low;
        const vi16 weight = (vi16)((vu32){0} + query->weights[word]);
#pragma GCC unroll 8
        for (uint32_t view = 0; view < group; view++) {
            const vu8 own = (vu8)((vu64){0} + words[view]);
            const vu8 other = boxes ? vector_min_u8(vector_max_u8(own, low), high) : low;
            sums[view] =
                (vu32)vector_dot_i16((vi32)sums[view], (vi16)vector_sad(own, other), weight);
        }
    }
}

/* From sums to bounds. A sum that overflows gives a lower bound still. */
ALWAYS_INLINE vu32 finish(vu32 sums, const query_sketches *query)
{
    const vu32 slack = (vu32){0} + query->slack;
    return vector_max_u32(sums << query->shift, slack) - slack;
}

ALWAYS_INLINE void store_narrow(uint32_t *out, vu32 lanes)
{
    const narrow values = __builtin_convertvector((vu64)lanes, narrow);
    memcpy(out, &values, sizeof values);
}

/* Runs `step`, which uses `first` and `group`, over the query's views in groups of constant size,
 * so that the sums stay in registers. */
#define IN_GROUPS(query, step)                                                                     \
    for (uint32_t first = 0, left; (left = (query)->view_count - first) > 0;) {                    \
        if (left >= GROUP) {                                                                       \
            const uint32_t group = GROUP;                                                          \
            step;                                                                                  \
            first += group;                                                                        \
        } else if (left >= GROUP / 2) {                                                            \
            const uint32_t group = GROUP / 2;                                                      \
            step;                                                                                  \
            first += group;                                                                        \
        } else {                                                                                   \
            const uint32_t group = 1;                                                              \
            step;                                                                                  \
            first += group;                                                                        \
        }                                                                                          \
    }

ALWAYS_INLINE vu32 fold_group(vu32 so_far, const query_sketches *query, uint32_t first,
                              const uint32_t group, tile stored, const bool boxes,
                              const measure kind)
{
    vu32 sums[GROUP];
    weigh(sums, query, first, group, stored, boxes);
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view++) {
        if (kind == MEASURE_MEAN)
            so_far = (vu32)((vu64)so_far + (vu64)sums[view]);
        else if (kind == MEASURE_BY_VIEW)
            so_far = vector_min_u32(so_far, sums[view]);
        else
            so_far = vector_max_u32(so_far, sums[view]);
    }
    return so_far;
}

/* The least, greatest or mean bound over the query's views, for each stored item. */
ALWAYS_INLINE void summarise(uint32_t *out, const query_sketches *query, word_columns low,
                             const uint8_t *high, const bool boxes, const measure kind, span ahead)
{
    const size_t share = ROUND_UP(ahead.size * LANES_64 / low.count, CACHE_LINE);
    size_t fetched = 0;
    const uint64_t reciprocal =
        UINT32_MAX / query->view_count; /* rounded down, as a bound may be */
    for (size_t item = 0; item < low.count; item += LANES_64) {
        for (const size_t end = MIN(fetched + share, ahead.size); fetched < end;
             fetched += CACHE_LINE)
            __builtin_prefetch(ahead.data + fetched);
        const tile stored = tile_at(low, high, item);
        vu32 folded = kind == MEASURE_BY_VIEW ? ~(vu32){0} : (vu32){0};
        IN_GROUPS(query, folded = fold_group(folded, query, first, group, stored, boxes, kind))
        if (kind == MEASURE_MEAN)
            folded = (vu32)((vu64)folded * reciprocal >> 32);
        store_narrow(out + item, finish(folded, query));
    }
}

static void leads(uint32_t *out, const query_sketches *query, word_columns stored, span ahead)
{
    summarise(out, query, stored, NULL, false, MEASURE_BY_VIEW, ahead);
}

static void boxes(uint32_t *out, const query_sketches *query, word_columns low, word_columns high,
                  measure kind, span ahead)
{
    if (kind == MEASURE_MEAN)
        summarise(out, query, low, high.data, true, MEASURE_MEAN, ahead);
    else if (kind == MEASURE_BY_VIEW)
        summarise(out, query, low, high.data, true, MEASURE_BY_VIEW, ahead);
    else
        summarise(out, query, low, high.data, true, MEASURE_DIRECTED, ahead);
}

/* Fills a group of rows of the table, or only their minima, and returns the greatest of those. */
ALWAYS_INLINE uint32_t fill_rows(const bound_table *out, const query_sketches *query,
                                 uint32_t first, const uint32_t group, word_columns views,
                                 const bool entries)
{
    static const uint64_t past_end[2 * WORD_LANES] = {
        [WORD_LANES] = ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL};
    const uint32_t count = out->minima.count[COLUMN];
    vu32 pairs[GROUP / 2]; /* the minima of two rows share the halves of each lane */
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view += 2)
        pairs[view / 2] = ~(vu32){0};
    for (uint32_t item = 0; item < count; item += LANES_64) {
        const vu32 absent =
            (vu32)vector_load(past_end + WORD_LANES - MIN(count - item, WORD_LANES));
        uint32_t *const columns = out->minima.of[COLUMN] + item;
        vu32 sums[GROUP], least = ~(vu32){0};
        weigh(sums, query, first, group, tile_at(views, NULL, item), false);
#pragma GCC unroll 8
        for (uint32_t view = 0; view < group; view++) {
            least = vector_min_u32(least, sums[view]);
            if (entries)
                store_narrow(out->entries + (first + view) * out->stride + item,
                             finish(sums[view], query));
            if (view % 2 == 0) {
                const vu32 next = (vu32)((vu64)sums[MIN(view + 1, group - 1)] << 32);
                pairs[view / 2] = vector_min_u32(pairs[view / 2], sums[view] | next | absent);
            }
        }
        least = finish(least, query);
        if (first > 0) {
            narrow before;
            memcpy(&before, columns, sizeof before);
            least = vector_min_u32(least, (vu32) __builtin_convertvector(before, vu64));
        }
        store_narrow(columns, least);
    }
    uint32_t greatest = 0;
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view++) {
        const uint64_t both = vector_least_halves(finish(pairs[view / 2], query));
        const uint32_t least = (uint32_t)(both >> (view % 2 * 32));
        out->minima.of[ROW][first + view] = least;
        greatest = MAX(greatest, least);
    }
    return greatest;
}

static uint32_t views(const query_sketches *query, word_columns stored, uint32_t count,
                      measure kind, uint32_t limit)
{
    uint32_t rows[MAX_VIEWS], columns[MAX_VIEWS];
    const bound_table bounds = {.minima = {{rows, columns}, {query->view_count, count}}};
    if (query->view_count == 0)
        return 0;
    const uint32_t row_limit = kind <= MEASURE_DIRECTED ? limit : DISTANCE_NONE;
    IN_GROUPS(query, {
        const uint32_t greatest = fill_rows(&bounds, query, first, group, stored, false);
        if (greatest > row_limit)
            return greatest;
    })
    return measure_apply(kind, &bounds.minima);
}

static void table(bound_table *out, const query_sketches *query, word_columns stored)
{
    IN_GROUPS(query, fill_rows(out, query, first, group, stored, true))
}

static void pivots(uint32_t *out, uint32_t count, const uint32_t *measured, const features *object,
                   const term *one)
{
    uint16_t gaps[MAX_VIEWS];
    memset(gaps, 0, count * sizeof *gaps);
    for (uint32_t pivot = 0; pivot < object->pivot_count; pivot++) {
        const uint8_t *const row = features_pivot_row(object, one->id, pivot);
        const uint16_t own = (uint16_t)measured[pivot];
        for (size_t place = 0; place < count; place++) {
            const uint16_t other = load_u16(row + 2 * place);
            const uint16_t gap = (uint16_t)(MAX(own, other) - MIN(own, other));
            gaps[place] = MAX(gaps[place], gap);
        }
    }
    const uint32_t factor = one->factor;
    for (size_t place = 0; place < count; place++)
        out[place] += factor * gaps[place];
}

static uint32_t band(uint32_t *out, const uint32_t *bounds, uint32_t count, uint32_t low,
                     uint32_t high)
{
    uint32_t found = 0, at = 0;
    for (; at + LANES_32 <= count; at += LANES_32) {
        const vu32 above_low = (vu32)vector_load(bounds + at) - low;
        for (uint32_t bits = vector_at_most_u32(above_low, high - low); bits; bits &= bits - 1)
            out[found++] = at + (uint32_t)__builtin_ctz(bits);
    }
    for (; at < count; at++)
        if (bounds[at] - low <= high - low)
            out[found++] = at;
    return found;
}

const struct bound_kernels SIMD_NAME(bound_kernels) = {leads, boxes, views, table, pivots, band};
