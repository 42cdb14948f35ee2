/* How far a search of cells must go to give a recall.
 *
 * The search follows three orders: cells by their centroids' scores, points by their own, and
 * candidates by their bounds. Each has a share of the neighbours that may be missed, and shows as
 * it goes how well it suits this query. docs/search.md has the formulas and their fit. */
#ifndef PIVOTDB_STOPPING_H
#define PIVOTDB_STOPPING_H

#include "index/cells/reading.h"

typedef struct {
    /* How many hits, best bounds and best scores are watched. The first is at least k. */
    uint64_t hits, bounds, scores;
    /* The least is above the root of 3, which scores that lie evenly along the positions never
     * satisfy. */
    double reading_scale, least_reading;
    double rank_multiple, disorder_power, deviations;
    double further_candidates; /* that each further search starts with */
    double least_disorder;     /* that is assumed at first, and for the candidates throughout */
    double budget, point_cost, candidate_cost; /* in summaries that an exact search reads */
} stopping_rule;

stopping_rule stopping_rule_for(const search *run, const cell_index *cells,
                                const point_scorer *scorer);

/* The *disorder* of the scores: the root mean square of the ranks by score of the best bounds, as a
 * multiple of what it would be if they came first. `squares` is the sum over `count` ranks. */
double stopping_disorder(double squares, size_t count);

/* The points to read, as a multiple of the root mean square of the positions of the best scores.
 * The *contrast* is the score of the last centroid, as a multiple of the highest of those scores.
 */
double stopping_reading(const stopping_rule *rule, double disorder, double contrast);

/* The points with the best scores to take as candidates. */
double stopping_candidates(const stopping_rule *rule, double disorder);

/* The squared distance from the query's mean beyond which one of its vectors needs a search of its
 * own. It follows from the highest of the best scores, and from the usual score of a centroid. */
double stopping_far_out(double highest, double usual);

/* By how much the distances of the first candidates have exceeded their bounds. Starts zeroed. */
typedef struct {
    double count, sum, squares;
} bound_gaps;

/* What nearly every further distance will exceed its bound by. */
double stopping_least_gap(const stopping_rule *rule, const bound_gaps *gaps);

#endif
