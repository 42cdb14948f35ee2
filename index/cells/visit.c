/* Reading, bounding and comparing in turns, until the stopping rule holds. */
#include "index/cells/visit.h"

#include "index/cells/further.h"

#include <math.h>

enum { FEWEST_CELLS = 6 };

/* A step is repeated only for this much more, since each repeat has a cost of its own. */
static const double worth_a_turn = 1.1;

typedef struct {
    stopping_rule rule;
    cell_reading reading;
    cell_candidates candidates;
    double disorder, contrast;               /* as they were last measured; see stopping.h */
    double position;                         /* of the best scores: the root mean square */
    double highest;                          /* of those scores */
    double points_needed, candidates_needed; /* as the rule derives them from the above */
} visit;

static bool is_affordable(const visit *self)
{
    return candidates_are_affordable(&self->candidates, self->points_needed,
                                     self->candidates_needed);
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
    visit self = {.rule = stopping_rule_for(run, cells, &scorer),
                  .reading = {.cells = cells, .objects = objects},
                  .candidates = {.exact = {run, objects, &table, cancel, .nameless = true},
                                 .reading = &self.reading,
                                 .rule = &self.rule}};
    const uint64_t k = run->found.k;
    run->found.k = self.rule.hits;
    status result = search_cells(answered, &self, &scorer);
    if (result == STATUS_OK && *answered)
        result = further_search(answered, &self.reading, &self.candidates, &scorer, self.highest);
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
                                       self.reading.earlier + scores_count(&self.reading.points),
                                       exact->compared, exact->shapes + table.distances});
    reading_free(&self.reading);
    candidates_free(&self.candidates);
    hausdorff_free(&table);
    return result;
}
