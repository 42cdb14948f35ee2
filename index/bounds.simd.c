/* Sketch bounds. A vector holds one word of LANES_64 stored sketches, and meets the same word of up
 * to GROUP views of the query, so each load serves several pairs and no sum crosses lanes. Sums
 * stay in the low half of their 64-bit lane. */
#include "index/bounds.h"

#include "base/simd/vector.h"
#include "index/codes.h"

enum {
    GROUP = 8,
    TILES = 4 /* taken together for a mean, or for a query with too few views for a group */
};

typedef uint32_t narrow __attribute__((vector_size(VECTOR_BYTES / 2)));

/* A vector's worth of stored sketches. */
typedef struct {
    const uint8_t *data;
    size_t stride;
} tile;

ALWAYS_INLINE tile tile_at(word_columns items, size_t item)
{
    return (tile){items.data + item * WORD_BYTES, items.count * WORD_BYTES};
}

/* The weighted SADs from `tiles` tiles to the `group` views of the query from `first` on, by tile
 * and then view. There are at most GROUP. */
ALWAYS_INLINE void weigh(vu32 sums[GROUP], const query_sketches *query, uint32_t first,
                         const uint32_t group, const tile *stored, const uint32_t tiles)
{
#pragma GCC unroll 8
    for (uint32_t pair = 0; pair < tiles * group; pair++)
        sums[pair] = (vu32){0};
    const uint64_t *words = query->words + first;
    for (uint32_t word = 0; word < query->word_count; word++, words += query->view_count) {
        const vi16 weight = (vi16)((vu32){0} + query->weights[word]);
#pragma GCC unroll 8
        for (uint32_t pair = 0; pair < tiles * group; pair++) {
            const tile from = stored[pair / group];
            const vu8 other = vector_load(from.data + query->positions[word] * from.stride);
            const vu8 own = (vu8)((vu64){0} + words[pair % group]);
            sums[pair] =
                (vu32)vector_dot_i16((vi32)sums[pair], (vi16)vector_sad(own, other), weight);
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

/* Adds the weighted SADs to a group of views, which are summed before they are weighted. */
ALWAYS_INLINE void add_group(vu32 *so_far, const query_sketches *query, uint32_t first,
                             const uint32_t group, const tile *stored, const uint32_t tiles)
{
    vi32 sums[TILES] = {0};
    const uint64_t *words = query->words + first;
    for (uint32_t word = 0; word < query->word_count; word++, words += query->view_count) {
        const vi16 weight = (vi16)((vu32){0} + query->weights[word]);
#pragma GCC unroll 4
        for (uint32_t one = 0; one < tiles; one++) {
            const vu8 other =
                vector_load(stored[one].data + query->positions[word] * stored[one].stride);
            vu64 sum = {0};
#pragma GCC unroll 8
            for (uint32_t view = 0; view < group; view++)
                sum += vector_sad((vu8)((vu64){0} + words[view]), other);
            sums[one] = vector_dot_i16(sums[one], (vi16)sum, weight);
        }
    }
#pragma GCC unroll 4
    for (uint32_t one = 0; one < tiles; one++)
        so_far[one] = (vu32)((vu64)so_far[one] + (vu64)sums[one]);
}

ALWAYS_INLINE void fold_group(vu32 *so_far, const query_sketches *query, uint32_t first,
                              const uint32_t group, const tile *stored, const uint32_t tiles,
                              const set_measure measure)
{
    vu32 sums[GROUP];
    weigh(sums, query, first, group, stored, tiles);
#pragma GCC unroll 8
    for (uint32_t pair = 0; pair < tiles * group; pair++) {
        vu32 *const folded = &so_far[pair / group];
        if (measure == MEASURE_BY_VIEW)
            *folded = vector_min_u32(*folded, sums[pair]);
        else
            *folded = vector_max_u32(*folded, sums[pair]);
    }
}

/* The weighted radii of a tile of balls, rounded up. */
ALWAYS_INLINE vu32 reach(const query_sketches *query, tile radii)
{
    vu64 sum = (vu64){0} + ((1U << RADIUS_WEIGHT_BITS) - 1);
    for (uint32_t word = 0; word < query->radius_count; word++)
        sum += (vu64)vector_load(radii.data + word * radii.stride) * query->radius_weights[word];
    sum >>= RADIUS_WEIGHT_BITS;
    return (vu32)sum | (vu32)((vu32)(sum >> 32) != 0);
}

/* The least, greatest or mean bound over the query's views, for the items of a few tiles. */
ALWAYS_INLINE void summarise_tiles(uint32_t *out, const query_sketches *query, word_columns items,
                                   size_t item, const uint32_t tiles, const word_columns *radii,
                                   const set_measure measure)
{
    tile stored[TILES];
    vu32 folded[TILES];
#pragma GCC unroll 4
    for (size_t one = 0; one < tiles; one++) {
        stored[one] = tile_at(items, item + one * LANES_64);
        folded[one] = measure == MEASURE_BY_VIEW ? ~(vu32){0} : (vu32){0};
    }
    if (measure == MEASURE_MEAN) {
        IN_GROUPS(query, add_group(folded, query, first, group, stored, tiles))
    } else if (tiles == 1) {
        IN_GROUPS(query, fold_group(folded, query, first, group, stored, 1, measure))
    } else {
        for (uint32_t view = 0; view < query->view_count; view++)
            fold_group(folded, query, view, 1, stored, tiles, measure);
    }
#pragma GCC unroll 4
    for (size_t one = 0; one < tiles; one++, item += LANES_64) {
        if (measure == MEASURE_MEAN)
            folded[one] = (vu32)((vu64)folded[one] * (uint64_t)query->reciprocal >> 32);
        const vu32 radius = radii ? reach(query, tile_at(*radii, item)) : (vu32){0};
        store_narrow(out + item, vector_max_u32(finish(folded[one], query), radius) - radius);
    }
}

ALWAYS_INLINE void summarise(uint32_t *restrict out, const query_sketches *query,
                             word_columns items, const word_columns *radii,
                             const set_measure measure, span ahead)
{
    const size_t share = ahead.size ? ROUND_UP(ahead.size * LANES_64 / items.count, CACHE_LINE) : 0;
    for (size_t item = 0, fetched = 0, tiles; item < items.count; item += tiles * LANES_64) {
        const size_t left =
            query->view_count < GROUP / 2 || measure == MEASURE_MEAN ? items.count - item : 1;
        tiles = left > (size_t)(TILES - 1) * LANES_64 ? TILES : left > LANES_64 ? TILES / 2 : 1;
        for (const size_t end = MIN(fetched + tiles * share, ahead.size); fetched < end;
             fetched += CACHE_LINE)
            __builtin_prefetch(ahead.data + fetched);
        if (tiles == TILES)
            summarise_tiles(out, query, items, item, TILES, radii, measure);
        else if (tiles == TILES / 2)
            summarise_tiles(out, query, items, item, TILES / 2, radii, measure);
        else
            summarise_tiles(out, query, items, item, 1, radii, measure);
    }
}

static void leads(uint32_t *out, const query_sketches *query, word_columns stored, span ahead)
{
    summarise(out, query, stored, NULL, MEASURE_BY_VIEW, ahead);
}

static void balls(uint32_t *out, const query_sketches *query, word_columns centres,
                  word_columns radii, set_measure measure, span ahead)
{
    if (measure == MEASURE_MEAN)
        summarise(out, query, centres, &radii, MEASURE_MEAN, ahead);
    else if (measure == MEASURE_BY_VIEW)
        summarise(out, query, centres, &radii, MEASURE_BY_VIEW, ahead);
    else
        summarise(out, query, centres, &radii, MEASURE_DIRECTED, ahead);
}

/* All ones in the lanes of a tile that lie past the last of `left` items. */
ALWAYS_INLINE vu32 absent_lanes(uint32_t left)
{
    static const int64_t masks[2 * WORD_LANES] = {[WORD_LANES] = -1, -1, -1, -1, -1, -1, -1, -1};
    return (vu32)vector_load(masks + WORD_LANES - MIN(left, WORD_LANES));
}

/* Here the query's views lie across the lanes, and two leads share the halves of each. */
static void scattered_leads(uint32_t *restrict out, const query_sketches *query,
                            const word_columns *stored, size_t count)
{
    for (size_t at = 0; at < count; at += 2) {
        const tile pair[] = {tile_at(stored[at], 0), tile_at(stored[MIN(at + 1, count - 1)], 0)};
        vu32 least = ~(vu32){0};
        for (uint32_t view = 0; view < query->view_count; view += LANES_64) {
            vi32 sums[2] = {0};
            const uint64_t *words = query->words + view;
            for (uint32_t word = 0; word < query->word_count; word++, words += query->view_count) {
                const vi16 weight = (vi16)((vu32){0} + query->weights[word]);
#pragma GCC unroll 2
                for (size_t one = 0; one < 2; one++) {
                    const uint8_t *const lead =
                        pair[one].data + query->positions[word] * pair[one].stride;
                    const vu64 sad =
                        vector_sad(vector_load(words), (vu8)((vu64){0} + load_u64(lead)));
                    sums[one] = vector_dot_i16(sums[one], (vi16)sad, weight);
                }
            }
            least = vector_min_u32(least, (vu32)sums[0] | (vu32)((vu64)sums[1] << 32) |
                                              absent_lanes(query->view_count - view));
        }
        const uint64_t both = vector_least_halves(finish(least, query));
        memcpy(out + at, &both, sizeof both);
    }
}

/* Folds the minima of a group of rows into `so_far`, and lowers the minima of the columns. */
ALWAYS_INLINE uint64_t fold_rows(uint64_t so_far, vu32 *columns, const query_sketches *query,
                                 uint32_t first, const uint32_t group, word_columns views,
                                 uint32_t count, const set_measure measure)
{
    vu32 pairs[GROUP / 2]; /* the minima of two rows share the halves of each lane */
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view += 2)
        pairs[view / 2] = ~(vu32){0};
    for (uint32_t item = 0; item < count; item += LANES_64, columns++) {
        const vu32 absent = absent_lanes(count - item);
        vu32 sums[GROUP], least = measure == MEASURE_HAUSDORFF && first ? *columns : ~absent;
        const tile stored = tile_at(views, item);
        weigh(sums, query, first, group, &stored, 1);
#pragma GCC unroll 8
        for (uint32_t view = 0; view < group; view++) {
            least = vector_min_u32(least, sums[view]);
            const vu32 next = (vu32)((vu64)sums[MIN(view + 1, group - 1)] << 32);
            if (view % 2 == 0)
                pairs[view / 2] = vector_min_u32(pairs[view / 2], sums[view] | next | absent);
        }
        if (measure == MEASURE_HAUSDORFF)
            *columns = least;
    }
#pragma GCC unroll 8
    for (uint32_t view = 0; view < group; view++) {
        const uint32_t least = (uint32_t)(vector_least_halves(pairs[view / 2]) >> (view % 2 * 32));
        so_far = measure == MEASURE_MEAN      ? so_far + least
                 : measure == MEASURE_BY_VIEW ? MIN(so_far, least)
                                              : MAX(so_far, least);
    }
    return so_far;
}

ALWAYS_INLINE uint32_t finish_one(uint64_t sum, const query_sketches *query)
{
    return MAX((uint32_t)sum << query->shift, query->slack) - query->slack;
}

ALWAYS_INLINE uint32_t bound_views(const query_sketches *query, word_columns stored, uint32_t count,
                                   const set_measure measure, uint32_t limit)
{
    vu32 columns[MAX_VIEWS / LANES_64], greatest = {0};
    uint64_t folded = measure == MEASURE_BY_VIEW ? UINT32_MAX : 0;
    IN_GROUPS(query, {
        if (first && measure <= MEASURE_DIRECTED && finish_one(folded, query) > limit)
            return finish_one(folded, query);
        folded = fold_rows(folded, columns, query, first, group, stored, count, measure);
    })
    if (measure == MEASURE_HAUSDORFF && query->view_count) {
        for (uint32_t item = 0; item < count; item += LANES_64)
            greatest = vector_max_u32(greatest, columns[item / LANES_64]);
        const uint32_t backward = ~(uint32_t)vector_least_halves(~greatest);
        folded = MAX(folded, backward);
    }
    return finish_one(measure == MEASURE_MEAN ? folded * query->reciprocal >> 32 : folded, query);
}

/* Whether TILES objects have the same numbers of views. */
ALWAYS_INLINE bool are_alike(const sketched_views *objects)
{
    bool alike = true;
    for (size_t one = 1; one < TILES; one++)
        alike &= objects[one].stored == objects->stored && objects[one].count == objects->count;
    return alike;
}

/* The least bound from the query's one view to each of TILES objects that are alike. */
ALWAYS_INLINE void bound_nearest(uint32_t *out, const query_sketches *query,
                                 const sketched_views *objects)
{
    vu32 pairs[TILES / 2]; /* the minima of two objects share the halves of each lane */
    memset(pairs, 0xff, sizeof pairs);
    for (uint32_t item = 0; item < objects->count; item += LANES_64) {
        const vu32 absent = absent_lanes(objects->count - item);
        tile stored[TILES];
        vu32 sums[GROUP];
#pragma GCC unroll 4
        for (size_t one = 0; one < TILES; one++)
            stored[one] = tile_at((word_columns){objects[one].data, objects->stored}, item);
        weigh(sums, query, 0, 1, stored, TILES);
#pragma GCC unroll 2
        for (size_t one = 0; one < TILES; one += 2)
            pairs[one / 2] = vector_min_u32(pairs[one / 2],
                                            sums[one] | (vu32)((vu64)sums[one + 1] << 32) | absent);
    }
#pragma GCC unroll 2
    for (size_t one = 0; one < TILES; one += 2) {
        const uint64_t both = vector_least_halves(finish(pairs[one / 2], query));
        memcpy(out + one, &both, sizeof both);
    }
}

static void views(uint32_t *restrict out, const query_sketches *query,
                  const sketched_views *objects, size_t count, set_measure measure, uint32_t limit)
{
    size_t at = 0;
    if (query->view_count == 1 && measure != MEASURE_HAUSDORFF)
        for (; at + TILES <= count && are_alike(objects + at); at += TILES)
            bound_nearest(out + at, query, objects + at);
    for (; at < count; at++) {
        const word_columns stored = {objects[at].data, objects[at].stored};
        const uint32_t taken = objects[at].count;
        if (measure == MEASURE_HAUSDORFF)
            out[at] = bound_views(query, stored, taken, MEASURE_HAUSDORFF, limit);
        else if (measure == MEASURE_DIRECTED)
            out[at] = bound_views(query, stored, taken, MEASURE_DIRECTED, limit);
        else if (measure == MEASURE_MEAN)
            out[at] = bound_views(query, stored, taken, MEASURE_MEAN, limit);
        else
            out[at] = bound_views(query, stored, taken, MEASURE_BY_VIEW, limit);
    }
}

ALWAYS_INLINE void fill_rows(const bound_table *out, const query_sketches *query, uint32_t first,
                             const uint32_t group, word_columns views)
{
    for (uint32_t item = 0; item < out->minima.count[COLUMN]; item += LANES_64) {
        vu32 sums[GROUP];
        const tile stored = tile_at(views, item);
        weigh(sums, query, first, group, &stored, 1);
#pragma GCC unroll 8
        for (uint32_t view = 0; view < group; view++)
            store_narrow(out->entries + (first + view) * out->stride + item,
                         finish(sums[view], query));
    }
}

static void table(bound_table *out, const query_sketches *query, word_columns stored)
{
    IN_GROUPS(query, fill_rows(out, query, first, group, stored))
}

/* Two rows at a time, which share the halves of each lane. */
static void minima(bound_table *out)
{
    const uint32_t rows = out->minima.count[ROW], count = out->minima.count[COLUMN];
    uint32_t *const columns = out->minima.of[COLUMN];
    for (uint32_t row = 0; row < rows; row += 2) {
        const uint32_t next = MIN(row + 1, rows - 1);
        vu32 pair = ~(vu32){0};
        for (uint32_t item = 0; item < count; item += LANES_64) {
            const vu64 a = vector_load_halves(out->entries + row * out->stride + item);
            const vu64 b = vector_load_halves(out->entries + next * out->stride + item);
            const vu32 least = vector_min_u32((vu32)a, (vu32)b);
            pair = vector_min_u32(pair, (vu32)(a | b << 32) | absent_lanes(count - item));
            store_narrow(columns + item,
                         row ? vector_min_u32(least, (vu32)vector_load_halves(columns + item))
                             : least);
        }
        const uint64_t both = vector_least_halves(pair);
        out->minima.of[ROW][row] = (uint32_t)both;
        out->minima.of[ROW][next] = (uint32_t)(both >> 32);
    }
}

static void pivots(uint32_t *out, uint32_t count, const uint32_t *measured, const features *object,
                   const term *one)
{
    uint16_t differences[MAX_VIEWS];
    memset(differences, 0, count * sizeof *differences);
    for (uint32_t pivot = 0; pivot < object->pivot_count; pivot++) {
        const uint8_t *const row = features_pivot_row(object, one->id, pivot);
        const uint16_t own = (uint16_t)measured[pivot];
        for (size_t place = 0; place < count; place++) {
            const uint16_t other = load_u16(row + 2 * place);
            const uint16_t difference = (uint16_t)(MAX(own, other) - MIN(own, other));
            differences[place] = MAX(differences[place], difference);
        }
    }
    const uint32_t factor = one->factor;
    for (size_t place = 0; place < count; place++)
        out[place] += factor * differences[place];
}

/* Either distance may have been rounded, so the smaller one counts as a little larger. */
static void vector_pivots(uint32_t *out, uint32_t count, const uint32_t *measured,
                          const features *object, const term *one)
{
    float differences[MAX_VIEWS];
    memset(differences, 0, count * sizeof *differences);
    for (uint32_t pivot = 0; pivot < object->pivot_count; pivot++) {
        const uint8_t *const row = features_pivot_row(object, one->id, pivot);
        const float own = float_of_bits(measured[pivot]);
        for (size_t place = 0; place < count; place++) {
            const float other = load_f32(row + sizeof(float) * place);
            const float difference = MAX(own, other) - (MIN(own, other) * 1.000001f + FLT_MIN);
            differences[place] = MAX(difference, differences[place]);
        }
    }
    const float weight = (float)(one->coefficient * CODE_MARGIN);
    for (size_t place = 0; place < count; place++)
        out[place] = float_bits(float_of_bits(out[place]) + weight * differences[place]);
}

static uint32_t lowest(const uint32_t *bounds, uint32_t count)
{
    uint32_t least = DISTANCE_NONE, at = 0;
    for (size_t index = 0; index < count; index++)
        least = MIN(least, bounds[index]);
    while (at + LANES_32 <= count && !vector_at_most_u32((vu32)vector_load(bounds + at), least))
        at += LANES_32;
    while (at < count && bounds[at] != least)
        at++;
    return at;
}

static uint32_t band(uint32_t *out, const uint32_t *bounds, uint32_t count, uint32_t low,
                     uint32_t high)
{
    uint32_t found = 0, at = 0;
    for (; at + LANES_32 <= count; at += LANES_32) {
        const vu32 above_low = (vu32)vector_load(bounds + at) - low;
        found += vector_list_bits(out + found, vector_at_most_u32(above_low, high - low), at);
    }
    for (; at < count; at++)
        if (bounds[at] - low <= high - low)
            out[found++] = at;
    return found;
}

const struct bound_kernels SIMD_NAME(bound_kernels) = {
    leads, scattered_leads, balls, views, table, minima, pivots, vector_pivots, lowest, band};
