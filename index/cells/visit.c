/* Reading, bounding and comparing in turns, until the stopping rule holds. */
#include "index/cells/visit.h"

#include "index/cells/candidates.h"

#include <math.h>

enum { FEWEST_CELLS = 6 };

/* For the further searches of objects that have several groups of vectors. */
enum { POINTS_PER_CANDIDATE = 64, MOST_FRUITLESS = 3, MOST_VIEW_SEARCHES = 32 };

/* What an exact search asks of the cells, which only tell it its radius, and the share of its own
 * cost that this is worth. */
static const double recall_for_radius = 0.9, radius_share = 0.25;

/* A step is repeated only for this much more, since each repeat has a cost of its own. */
static const double worth_a_turn = 1.1;

typedef struct {
    stopping_rule rule;
    cell_reading reading;
    cell_candidates candidates;
    double disorder, contrast;                 /* as they were last measured; see stopping.h */
    double position;                           /* of the best scores: the root mean square */
    double highest;                            /* of those scores */
    uint64_t read_before;                      /* points, for other scorers */
    double points_needed, candidates_needed;   /* as the rule derives them from the above */
    double budget, point_cost, candidate_cost; /* in summaries that an exact search reads */
} visit;

/* An exact search reads a code of every vector, or a summary and some sketches of every object. */
static void set_budget(visit *self, const search *run, const cell_index *cells)
{
    const query *const asked = &run->asked;
    const bool all_views =
        cells->space.family == SPACE_VECTOR && asked->measure != MEASURE_HAUSDORFF;
    const double per_object = all_views ? cells->mean_views : 1.5 + cells->mean_views / 8;
    self->budget = per_object * (double)cells->object_count * (run->recall > 0 ? 1 : radius_share);
    const cell_space *const larger =
        cells->lists[cells->lists[1].count > cells->lists->count].space;
    self->point_cost = (double)larger->scored_size / larger->centroid_size;
    self->candidate_cost = 8 + 3 * cells->mean_views;
}

static bool is_affordable(const visit *self)
{
    const double read = MIN(self->points_needed, (double)self->reading.cells->point_count);
    const double compared = (double)self->candidates.exact.compared;
    return (read + (double)self->read_before) * self->point_cost +
               (self->candidates_needed + 4 * compared) * self->candidate_cost <=
           self->budget;
}

static void set_points_needed(visit *self)
{
    const cell_index *const cells = self->reading.cells;
    const double fewest = MAX(2.0 * (double)self->rule.scores,
                              FEWEST_CELLS * (double)cells->point_count / cells->cell_count);
    const double multiple = stopping_reading(&self->rule, self->disorder, self->contrast);
    self->points_needed = MAX(fewest, multiple * self->position);
}

static void set_disorder(visit *self, double disorder)
{
    self->disorder = disorder;
    self->candidates_needed = stopping_candidates(&self->rule, disorder);
    set_points_needed(self);
}

static status watch_best_scores(visit *self)
{
    const cell_space *const space = &self->reading.cells->space;
    scored_positions best;
    TRY(score_kernels()->lowest(&best, &self->reading.points, (double)self->rule.scores));
    double sum = 0;
    uint32_t highest = 0;
    for (uint32_t index = 0; index < best.count; index++) {
        sum += (double)best.positions[index] * best.positions[index];
        highest = MAX(highest, best.scores[index]);
    }
    self->position = best.count < self->rule.scores ? scores_count(&self->reading.points)
                                                    : sqrt(sum / best.count);
    self->highest = score_number(space, highest);
    self->contrast = score_number(space, self->reading.last_score) / MAX(self->highest, DBL_MIN);
    set_points_needed(self);
    return STATUS_OK;
}

static bool has_read_enough(const visit *self, double slack)
{
    return reading_is_complete(&self->reading) ||
           self->points_needed <= scores_count(&self->reading.points) * slack;
}

/* Reading moves the best scores to later positions, so it repeats until they stay far enough back.
 */
static status read_enough(bool *affordable, visit *self)
{
    while ((*affordable = is_affordable(self)) && !has_read_enough(self, 1.03)) {
        TRY(cancellation_check(self->candidates.exact.cancel));
        TRY(reading_advance(&self->reading, self->points_needed));
        TRY(watch_best_scores(self));
    }
    return STATUS_OK;
}

/* Measures the disorder anew, and tells whether the effort so far is enough for it. */
static bool is_enough(visit *self, const scored_positions *taken, double wanted)
{
    set_disorder(self, candidates_disorder(&self->candidates, taken));
    if (taken->count < wanted)
        return reading_is_complete(&self->reading);
    return has_read_enough(self, worth_a_turn) &&
           self->candidates_needed <= taken->count * worth_a_turn;
}

static status search_cells(bool *answered, visit *self, const point_scorer *scorer)
{
    set_disorder(self, self->rule.least_disorder);
    if (!(*answered = is_affordable(self)))
        return STATUS_OK;
    TRY(reading_start(&self->reading, scorer));
    for (double wanted = 0;;) {
        TRY(read_enough(answered, self));
        if (!*answered)
            return STATUS_OK;
        scored_positions best;
        wanted = MAX(wanted, self->candidates_needed);
        TRY(score_kernels()->lowest(&best, &self->reading.points, wanted));
        if (best.count < wanted) /* a filter has left too few, so more must be read */
            self->position = scores_count(&self->reading.points);
        TRY(candidates_add(&self->candidates, &best));
        if (!is_enough(self, &best, wanted))
            continue;
        TRY(candidates_compare(&self->candidates));
        if (is_enough(self, &best, wanted))
            return STATUS_OK;
    }
}

/* Reads the cells once more in another order, and twice as far each time that this has found one of
 * the best bounds. */
static status search_again(bool *affordable, visit *self, const point_scorer *scorer)
{
    self->read_before += scores_count(&self->reading.points);
    TRY(reading_start(&self->reading, scorer));
    candidates_forget_positions(&self->candidates);
    for (double wanted = self->rule.further_candidates;; wanted *= 2) {
        const uint64_t entrants = self->candidates.entrants;
        scored_positions best;
        self->points_needed = wanted * POINTS_PER_CANDIDATE;
        self->candidates_needed = (double)candidates_count(&self->candidates) + wanted;
        if (!(*affordable = is_affordable(self)))
            return STATUS_OK;
        TRY(reading_advance(&self->reading, self->points_needed));
        TRY(score_kernels()->lowest(&best, &self->reading.points, wanted));
        TRY(candidates_add(&self->candidates, &best));
        if (best.count < wanted ? reading_is_complete(&self->reading)
                                : entrants == self->candidates.entrants)
            return STATUS_OK;
    }
}

/* An object of several groups can be near each of the query's vectors, and yet far from their mean.
 * So vectors that lie far out get searches of their own, until a few in a row
 * have found nothing. */
static status search_views(bool *answered, visit *self, const point_scorer *mean)
{
    const double far = stopping_far_out(self->highest, reading_usual_score(&self->reading));
    uint32_t searched[MOST_VIEW_SEARCHES], count = 0, fruitless = 0;
    for (uint32_t view = 0; view < mean->views->view_count && fruitless < MOST_FRUITLESS; view++) {
        point_scorer own;
        scorer_of_view(&own, mean, view);
        bool apart = query_codes_apart(&own.code, &mean->code) > far;
        for (uint32_t index = 0; apart && index < count; index++) {
            const query_codes other = query_codes_view(mean->views, searched[index]);
            apart = query_codes_apart(&own.code, &other) > far;
        }
        if (!apart)
            continue;
        if (!(*answered = count < MOST_VIEW_SEARCHES))
            return STATUS_OK;
        const uint64_t entrants = self->candidates.entrants;
        searched[count++] = view;
        TRY(search_again(answered, self, &own));
        if (!*answered)
            return STATUS_OK;
        fruitless = entrants == self->candidates.entrants ? fruitless + 1 : 0;
    }
    return count > 0 ? candidates_compare(&self->candidates) : STATUS_OK;
}

/* A score understates the Hausdorff distance of an object whose vectors are spread more widely than
 * the query's. Such objects can crowd out those of one group, which thus get a search of their own.
 */
static status search_plain(bool *answered, visit *self, const point_scorer *scorer)
{
    const cell_index *const all = self->reading.cells;
    if (all->lists->count == 0 || scorer->spread.value * scorer->spread.value > 0.1 * self->highest)
        return STATUS_OK;
    cell_index plain = *all;
    plain.lists[1].count = 0;
    plain.cell_count = plain.lists->count;
    plain.point_count = all->point_count * plain.cell_count / all->cell_count + 1;
    self->reading.cells = &plain;
    const status result = search_again(answered, self, scorer);
    self->reading.cells = all;
    TRY(result);
    return *answered ? candidates_compare(&self->candidates) : STATUS_OK;
}

static status search_all_ways(bool *answered, visit *self, const point_scorer *scorer)
{
    TRY(search_cells(answered, self, scorer));
    if (!*answered || self->reading.cells->lists[1].count == 0)
        return STATUS_OK;
    if (scorer->views)
        return search_views(answered, self, scorer);
    return scorer->spread.weight > 0 ? search_plain(answered, self, scorer) : STATUS_OK;
}

/* Only the last hits are looked up. They pass the filter, since their points did. */
static status name_hits(ranking *found, const collection *objects)
{
    hit *hits;
    const size_t count = ranking_finish(&hits, found);
    objects->expect(objects->context, hits, count);
    for (size_t index = 0; index < count; index++) {
        hits[index].name = NULL;
        TRY(objects->admit(objects->context, &hits[index]));
        if (!hits[index].name)
            return FAIL(STATUS_DAMAGED, "the index and an object's record disagree");
    }
    return STATUS_OK;
}

status cells_visit(bool *answered, search *run, const cell_index *cells, const collection *objects,
                   cancellation *cancel)
{
    hausdorff_table table = {0};
    point_scorer scorer;
    scorer_of_query(&scorer, &cells->space, &run->asked);
    visit self = {.rule = stopping_rule_for(run, cells, &scorer,
                                            run->recall > 0 ? run->recall : recall_for_radius),
                  .reading = {.cells = cells, .objects = objects},
                  .candidates = {.exact = {run, objects, &table, cancel, .nameless = true},
                                 .reading = &self.reading,
                                 .rule = &self.rule}};
    set_budget(&self, run, cells);
    const uint64_t k = run->found.k;
    run->found.k = self.rule.hits;
    status result = search_all_ways(answered, &self, &scorer);
    run->found.k = k;
    run->knows_radius = *answered && run->recall == 0;
    *answered &= run->recall > 0;
    if (result == STATUS_OK && *answered)
        result = name_hits(&run->found, objects);
    if (!*answered)
        ranking_restart(&run->found);
    const comparer *const exact = &self.candidates.exact;
    search_counts_add(&run->counts,
                      &(search_counts){*answered ? cells->object_count : 0,
                                       self.read_before + scores_count(&self.reading.points),
                                       exact->compared, exact->shapes + table.distances});
    reading_free(&self.reading);
    candidates_free(&self.candidates);
    hausdorff_free(&table);
    return result;
}
