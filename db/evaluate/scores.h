/* The scores of one ranking, by the rules of the Princeton Shape Benchmark (Shilane, Min, Kazhdan
 * and Funkhouser, 2004), and their means over queries. */
#ifndef PIVOTDB_EVALUATE_SCORES_H
#define PIVOTDB_EVALUATE_SCORES_H

#include "db/pivotdb.h"

/* The places of all relevant results, rising from 1, in a ranking of `length`. */
typedef struct {
    const size_t *ranks;
    size_t count, length;
} relevant_ranks;

/* There must be a relevant result. */
pvdb_scores scores_of_ranking(relevant_ranks found);

/* `total` starts zeroed, and holds sums until scores_mean. */
void scores_add(pvdb_scores *total, const pvdb_scores *more);
pvdb_scores scores_mean(pvdb_scores total);

#endif
