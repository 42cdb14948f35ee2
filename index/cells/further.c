/* Reading again around single vectors of the query, or among the objects of one group. */
#include "index/cells/further.h"

enum { POINTS_PER_CANDIDATE = 64, MOST_FRUITLESS = 3, MOST_VIEW_SEARCHES = 32 };

typedef struct {
    cell_reading *reading;
    cell_candidates *candidates;
    double highest;
} further;

/* Reads the cells once more in another order, and twice as far each time that this has found one of
 * the best bounds. */
static status search_again(bool *affordable, const further *self, const point_scorer *scorer)
{
    TRY(reading_start(self->reading, scorer));
    candidates_forget_positions(self->candidates);
    for (double wanted = self->candidates->rule->further_candidates;; wanted *= 2) {
        const uint64_t entrants = self->candidates->entrants;
        scored_positions best;
        const double points = wanted * POINTS_PER_CANDIDATE;
        const double taken = (double)candidates_count(self->candidates) + wanted;
        if (!(*affordable = candidates_are_affordable(self->candidates, points, taken)))
            return STATUS_OK;
        TRY(reading_advance(self->reading, points));
        TRY(score_kernels()->lowest(&best, &self->reading->points, wanted));
        TRY(candidates_add(self->candidates, &best));
        if (best.count < wanted ? reading_is_complete(self->reading)
                                : entrants == self->candidates->entrants)
            return STATUS_OK;
    }
}

/* An object of several groups can be near each of the query's vectors, and yet far from their mean.
 * So each that lies far out gets its own search, until a few in a row have found nothing. */
static status search_views(bool *affordable, const further *self, const point_scorer *mean)
{
    const double far = stopping_far_out(self->highest, reading_usual_score(self->reading));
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
        if (!(*affordable = count < MOST_VIEW_SEARCHES))
            return STATUS_OK;
        const uint64_t entrants = self->candidates->entrants;
        searched[count++] = view;
        TRY(search_again(affordable, self, &own));
        if (!*affordable)
            return STATUS_OK;
        fruitless = entrants == self->candidates->entrants ? fruitless + 1 : 0;
    }
    return count > 0 ? candidates_compare(self->candidates) : STATUS_OK;
}

/* A score understates the Hausdorff distance of an object whose vectors are spread more widely than
 * the query's. Such objects can crowd out those of one group, which thus get a search of their own.
 */
static status search_plain(bool *affordable, const further *self, const point_scorer *scorer)
{
    const cell_index *const all = self->reading->cells;
    if (all->lists->count == 0 || scorer->spread.value * scorer->spread.value > 0.1 * self->highest)
        return STATUS_OK;
    cell_index plain = *all;
    plain.lists[1].count = 0;
    plain.cell_count = plain.lists->count;
    plain.point_count = all->point_count * plain.cell_count / all->cell_count + 1;
    self->reading->cells = &plain;
    const status result = search_again(affordable, self, scorer);
    self->reading->cells = all;
    TRY(result);
    return *affordable ? candidates_compare(self->candidates) : STATUS_OK;
}

status further_search(bool *affordable, cell_reading *reading, cell_candidates *candidates,
                      const point_scorer *scorer, double highest)
{
    const further self = {reading, candidates, highest};
    if (reading->cells->lists[1].count == 0)
        return STATUS_OK;
    if (scorer->views)
        return search_views(affordable, &self, scorer);
    return scorer->spread.weight > 0 ? search_plain(affordable, &self, scorer) : STATUS_OK;
}
