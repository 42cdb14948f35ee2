/* The kernels that bound view distances from below, by sketches and by pivots. */
#ifndef PIVOTDB_BOUNDS_H
#define PIVOTDB_BOUNDS_H

#include "base/simd/simd.h"
#include "index/features.h"
#include "index/metric.h"

#include <stdlib.h>

enum { RADIUS_WEIGHT_BITS = 16 }; /* after the binary point */

/* The sum of absolute differences, or SAD. */
static inline uint32_t bytes_apart(const uint8_t *a, const uint8_t *b, size_t size)
{
    uint32_t sum = 0;
    for (size_t at = 0; at < size; at++)
        sum += (uint32_t)abs(a[at] - b[at]);
    return sum;
}

/* The sketches of a query's views, cut down to the words that have a weight. The bound on a
 * distance is (sum of weight * SAD over the words, << shift) - slack, or 0 if that is negative. */
typedef struct {
    uint32_t word_count, view_count;
    uint32_t positions[MAX_SKETCH_WORDS]; /* of each word in a stored sketch */
    uint32_t weights[MAX_SKETCH_WORDS];   /* below 2^15 */
    uint32_t shift, slack;
    uint32_t reciprocal;   /* 2^32 / view_count, rounded down as a bound may be */
    uint64_t *words;       /* by word, then view */
    uint32_t radius_count; /* up to the last that has a weight; see summary.h */
    uint64_t radius_weights[1 + DESCRIPTOR_MAX];
} query_sketches;

/* Bounds on a table of view distances. Rows are `stride` apart: the columns rounded up to
 * WORD_LANES, which is also the room that the columns' minima have. */
typedef struct {
    line_minima minima;
    uint32_t *entries;
    size_t stride;
} bound_table;

/* The sketches of an object's views, of which the first `count` take part. */
typedef struct {
    const uint8_t *data;
    uint32_t stored, count;
} sketched_views;

/* Outputs have room for their count rounded up to WORD_LANES. `ahead` is prefetched bit by bit, so
 * that waiting for memory overlaps with computing. */
struct bound_kernels {
    /* For each item, a bound on its distance to the nearest view of the query. */
    void (*leads)(uint32_t *out, const query_sketches *query, word_columns leads, span ahead);

    /* The same for the first item of each of `leads`. A vector follows the query's words. */
    void (*scattered_leads)(uint32_t *out, const query_sketches *query, const word_columns *leads,
                            size_t count);

    /* For each ball, a bound on the measure from the query to whatever views lie inside it. */
    void (*balls)(uint32_t *out, const query_sketches *query, word_columns centres,
                  word_columns radii, set_measure measure, span ahead);

    /* For each object, a bound on the measure. It may be a weaker one once it is above `limit`. */
    void (*views)(uint32_t *out, const query_sketches *query, const sketched_views *objects,
                  size_t count, set_measure measure, uint32_t limit);

    /* The first fills the entries of a table whose counts are set, and the second its minima. */
    void (*table)(bound_table *out, const query_sketches *query, word_columns views);
    void (*minima)(bound_table *table);

    /* Adds factor * max |measured[p] - stored[p][v]| to out[v], for the first `count` places v:
     * the L-infinity bound of one descriptor, for a view at `measured` from the pivots p. */
    void (*pivots)(uint32_t *out, uint32_t count, const uint32_t *measured, const features *object,
                   const term *one);

    /* The same for a vector: `measured` and `out` are the bits of floats. */
    void (*vector_pivots)(uint32_t *out, uint32_t count, const uint32_t *measured,
                          const features *object, const term *one);

    /* The position of the first of the lowest bounds. */
    uint32_t (*lowest)(const uint32_t *bounds, uint32_t count);

    /* Writes the positions of the bounds from `low` to `high`, inclusive, and returns how many. */
    uint32_t (*band)(uint32_t *out, const uint32_t *bounds, uint32_t count, uint32_t low,
                     uint32_t high);
};
SIMD_DECLARE(bound_kernels)

#endif
