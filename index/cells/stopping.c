/* The constants of the stopping rule. The orders have long tails, so the share that is missed falls
 * as a power of the effort. */
#include "index/cells/stopping.h"

#include <math.h>

enum { FEWEST_HITS = 10, BOUNDS_PER_HIT = 2, SCORES_PER_HIT = 16 };

/* What an exact search asks of the cells, which only tell it its radius, and the share of its own
 * cost that this is worth. */
static const double recall_for_radius = 0.9, radius_share = 0.25;

/* For a recall of 0.95, the multiples of the points to read and of the candidates to take at a
 * disorder of 2. The latter grows as this power of the strictness. */
typedef struct {
    double reading, ranks, rank_power;
} effort;

/* A point says most about an object that is one vector, and least about the nearest of an object's
 * views to a few others. A mean over many views follows it more closely than their greatest does.
 */
static effort effort_for(const query *asked, const cell_index *cells, bool single, bool unrelated)
{
    const bool whole = 2 * asked->view_count >= cells->mean_views;
    const bool averaged = asked->measure == MEASURE_MEAN && whole && asked->view_count > 2;
    if (cells->space.family == SPACE_SHAPE)
        return (effort){0.84, 7, 0.27};
    if (cells->space.family == SPACE_VIEWS)
        return !whole     ? (effort){0.84, 9.2, 0.42}
               : averaged ? (effort){0.78, 6.4, 0.33}
                          : (effort){0.84, 7, 0.27};
    if (single)
        return (effort){0.77, 5.05, 0.22};
    if (asked->measure != MEASURE_HAUSDORFF)
        return (effort){!cells->lists[1].count ? 0.84 : averaged ? 0.67 : 0.74, 7.2, 0.42};
    return asked->view_count > 1 && whole && !unrelated ? (effort){0.86, 5.4, 0.22}
                                                        : (effort){1, 8, 0.42};
}

/* An exact search reads a code of every vector, or a summary and some sketches of every object. */
static double budget_for(const search *run, const cell_index *cells)
{
    const bool all_views =
        cells->space.family == SPACE_VECTOR && run->asked.measure != MEASURE_HAUSDORFF;
    const double per_object = all_views ? cells->mean_views : 1.5 + cells->mean_views / 8;
    return per_object * (double)cells->object_count * (run->recall > 0 ? 1 : radius_share);
}

stopping_rule stopping_rule_for(const search *run, const cell_index *cells,
                                const point_scorer *scorer)
{
    const double recall = run->recall > 0 ? run->recall : recall_for_radius;
    const uint64_t hits = MIN(MAX(run->found.k, FEWEST_HITS), UINT32_MAX);
    const bool single = cells->mean_views == 1 && run->asked.view_count == 1;
    const effort usual = effort_for(&run->asked, cells, single, scorer->unrelated);
    /* Short searches measure their orders less well, so they relax more slowly. */
    const double asked = pow(0.05 / (1 - recall), recall < 0.95 ? 0.5 : 1);
    /* A shape's summary is scored in its best pose, which need not be the centroid's. */
    const double strictness = asked * (cells->space.family == SPACE_SHAPE ? 2 : 1);
    const double reading = usual.reading * pow(strictness, 0.32);
    /* The tails of the later steps grow longer with the collection, by more than the disorder
     * shows. */
    const double later = strictness * pow(MAX((double)cells->object_count, 1e5) / 5e5, 0.18);
    const cell_space *const larger =
        cells->lists[cells->lists[1].count > cells->lists->count].space;
    return (stopping_rule){.hits = hits,
                           .bounds = BOUNDS_PER_HIT * hits,
                           .scores = SCORES_PER_HIT * hits,
                           .reading_scale = reading * pow((double)cells->point_count, 0.124),
                           .least_reading = 2.05 + 0.7 * pow(strictness, 0.47),
                           .rank_multiple = usual.ranks * pow(later, usual.rank_power),
                           .disorder_power = scorer->unrelated ? 1.4 : 1.2,
                           .further_candidates = 3.2 * (double)hits * pow(later, 0.42),
                           .deviations = 1.85 + 0.35 * log(later),
                           .least_disorder = single ? 1 : 2,
                           .budget = budget_for(run, cells),
                           .point_cost = (double)larger->scored_size / larger->centroid_size,
                           .candidate_cost = 8 + 3 * cells->mean_views};
}

static double ideal_rank(double count)
{
    return sqrt((count + 1) * (2 * count + 1) / 6);
}

double stopping_disorder(double squares, size_t count)
{
    return count ? sqrt(squares / (double)count) / ideal_rank((double)count) : 1;
}

double stopping_reading(const stopping_rule *rule, double disorder, double contrast)
{
    const double multiple = rule->reading_scale * pow(fmin(fmax(disorder, 1), 5), 0.142) *
                            pow(fmin(fmax(contrast, 0.74), 3), -0.85);
    return MAX(multiple, rule->least_reading);
}

double stopping_candidates(const stopping_rule *rule, double disorder)
{
    const double watched = (double)rule->bounds, assumed = MAX(disorder, rule->least_disorder);
    const double candidates =
        rule->rank_multiple * ideal_rank(watched) * pow(assumed / 2, rule->disorder_power);
    return MAX(candidates, watched);
}

double stopping_far_out(double highest, double usual)
{
    return MAX(0.4 * highest, 0.2 * usual);
}

double stopping_least_gap(const stopping_rule *rule, const bound_gaps *gaps)
{
    if (gaps->count < FEWEST_HITS)
        return 0;
    const double mean = gaps->sum / gaps->count;
    const double variance = (gaps->squares - mean * gaps->sum) / (gaps->count - 1);
    return MAX(mean - MAX(rule->deviations, 0) * sqrt(MAX(variance, 0)), 0);
}
