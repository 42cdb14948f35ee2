/* Learning the tables of descriptors/mpeg7/sketches.c.
 *
 * Any table gives a safe bound. A good one keeps the bound high on the *hard pairs*: the pairs of
 * views that it ranks closest, since those are the ones that a search fails to discard. */
#ifndef PIVOTDB_BENCH_LEARN_H
#define PIVOTDB_BENCH_LEARN_H

#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/mpeg7/sketches.h"
#include "tests/bench/catalogue/catalogue.h"

#include <stdlib.h>

typedef struct {
    uint32_t *first, *second; /* numbers of views */
    size_t count;
} pair_list;

/* One descriptor's features, for all views. */
typedef struct {
    int32_t *values; /* view after view */
    size_t width, view_count;
    int32_t step_features; /* the difference of features that makes one step of the distance */
    uint32_t words;
} feature_table;

static inline const int32_t *features_of(const feature_table *table, size_t view)
{
    return table->values + view * table->width;
}

/* Groups the features from scratch, by merging the two groups that lose least by it. */
void groups_merge(sketch_grouping *out, const feature_table *table, const pair_list *pairs);

/* Moves each feature to the group and sign that suit it best. Returns the share of the pairs'
 * distance that the groups keep. */
double groups_refine(sketch_grouping *groups, const feature_table *table, const pair_list *pairs);

/* The signed sum of each group, for one view. */
void groups_sum(int32_t out[SKETCH_MAX_BYTES], const sketch_grouping *groups,
                const feature_table *table, size_t view);

/* Orders the groups into words, and chooses the gains and offsets that fit their sums into bytes.
 */
void groups_fit(sketch_grouping *groups, const feature_table *table, const pair_list *pairs);

/* Chooses the codes of CLD that get a byte, and how much each one counts. */
void projection_fit(sketch_projection *out, const feature_table *codes, const pair_list *pairs);

struct learning_kernels {
    /* The sums of |a - b| and of |a + b|. */
    int64_t (*apart)(const int32_t *a, const int32_t *b, size_t count);
    int64_t (*together)(const int32_t *a, const int32_t *b, size_t count);
    /* The sum of |a - b| once both are limited to the range from `low` to `high`. */
    int64_t (*apart_within)(const int32_t *a, const int32_t *b, size_t count, int32_t low,
                            int32_t high);
    /* a += sign * b */
    void (*add)(int32_t *a, const int32_t *b, size_t count, int32_t sign);
};
SIMD_DECLARE(learning_kernels)

#endif
