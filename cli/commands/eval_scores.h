/* The scores of one ranking, by the rules of the Princeton Shape Benchmark (Shilane, Min, Kazhdan
 * and Funkhouser, 2004), and their means over queries. */
#ifndef PIVOTDB_CLI_EVAL_SCORES_H
#define PIVOTDB_CLI_EVAL_SCORES_H

#include <stddef.h>

enum { SCORE_NN, SCORE_FIRST_TIER, SCORE_SECOND_TIER, SCORE_E, SCORE_DCG, SCORE_AP11, SCORE_COUNT };

/* Point i of a curve is the best precision at a recall of i / CURVE_STEPS or more. */
enum { CURVE_STEPS = 20 };

typedef struct {
    const char *key, *title, *meaning;
} score_name;

extern const score_name score_names[SCORE_COUNT];

/* Sums over `queries` rankings, until scores_mean. Starts zeroed. */
typedef struct {
    size_t queries;
    double of[SCORE_COUNT], curve[CURVE_STEPS + 1];
} scores;

/* The places of all relevant results, rising from 1, in a ranking of `length`. */
typedef struct {
    const size_t *ranks;
    size_t count, length;
} relevant_ranks;

/* There must be a relevant result. */
scores scores_of_ranking(relevant_ranks found);

void scores_add(scores *total, const scores *more);
scores scores_mean(scores total);

#endif
