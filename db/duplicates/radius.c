/* Grouping look-alikes: linking the objects that lie within a radius of each other, by one exact
 * radius search for each.
 *
 * Only the groups are kept, never the pairs, so memory is linear in the number of objects. A crowd
 * of m copies does not cost m * m distances either: equal content is linked without a search, and a
 * search skips the objects that are in its group already. */
#include "db/duplicates/join.h"

#include "db/work.h"

#include <stdlib.h>

/* These bound a round's memory. A search with FEW_HITS or more is repeated by itself, in full. */
enum { ROUND_ASKERS = 256, ROUND_VIEWS = 16384, FEW_HITS = 64 };

typedef struct {
    const self_join *join;
    uint32_t index;
    pvdb_description *description;
} asker;

/* Members ask by kind and then by index. Distances are symmetric, so a pair is left to the earlier.
 * The groups do not change while searches run. */
static bool is_settled(const void *context, uint64_t id)
{
    const asker *const self = context;
    const self_join *const join = self->join;
    if (!join_place_of(join, id))
        return true;
    const uint32_t other = join_place_of(join, id) - 1;
    const pvdb_kind own = join->members[self->index].kind, kind = join->members[other].kind;
    return (kind == own ? other < self->index : kind < own) || join->members[other].twin != other ||
           join_root(join, other) == join_root(join, self->index);
}

typedef struct {
    self_join *join;
    pvdb_query_options options;
    size_t count, capacity;
    asker askers[ROUND_ASKERS];
    request requests[ROUND_ASKERS];
} join_round;

/* Returns the number of hits. */
static size_t link_hits(join_round *self, size_t slot)
{
    hit *hits;
    const size_t count = ranking_finish(&hits, &self->requests[slot].run.found);
    for (size_t index = 0; index < count; index++)
        if (join_place_of(self->join, hits[index].id))
            join_link(self->join, self->askers[slot].index,
                      join_place_of(self->join, hits[index].id) - 1);
    return count;
}

static status link_round(join_round *self)
{
    pvdb_txn *const txn = self->join->txn;
    pvdb_query_options few = self->options;
    few.k = FEW_HITS;
    TRY(request_run(self->requests, self->count, txn, &few));
    for (size_t slot = 0; slot < self->count; slot++) {
        if (link_hits(self, slot) < FEW_HITS)
            continue;
        request *const crowded = &self->requests[slot];
        request_free(crowded);
        TRY(request_run(crowded, 1, txn, &self->options));
        link_hits(self, slot);
        ranking_free(&crowded->run.found);
    }
    return STATUS_OK;
}

/* Takes the next members of one kind, from `*next` on, and links them. */
static status run_round(join_round *self, pvdb_kind kind, uint32_t *next)
{
    const self_join *const join = self->join;
    for (size_t views = 0;
         *next < join->count && self->count < self->capacity && views < ROUND_VIEWS; ++*next) {
        if (join->members[*next].kind != kind || join->members[*next].twin != *next)
            continue;
        const size_t slot = self->count++;
        asker *const one = &self->askers[slot];
        *one = (asker){join, *next, NULL};
        TRY(join_request(&self->requests[slot], &one->description, join, *next,
                         &join->options[kind]));
        self->requests[slot].run.skips = is_settled;
        self->requests[slot].run.skip_context = one;
        views += one->description->manifest.view_count;
    }
    /* Askers in one round learn nothing from each other, so the first rounds are small. */
    self->capacity = MIN(2 * self->capacity, ROUND_ASKERS);
    return link_round(self);
}

static status link_kind(self_join *self, pvdb_kind kind, uint64_t *done)
{
    join_round *const round = calloc(1, sizeof *round);
    if (!round)
        return FAIL_MEMORY();
    round->join = self;
    round->capacity = 1;
    round->options = self->options[kind];
    outer_progress progress = {round->options.work, 0, self->count};
    round->options.work = outer_progress_work(&progress);
    status result = STATUS_OK;
    for (uint32_t next = 0, counted = 0; result == STATUS_OK && next < self->count;) {
        progress.done = *done;
        result = run_round(round, kind, &next);
        for (; round->count > 0; round->count--) {
            self->distances += round->requests[round->count - 1].run.counts.distances;
            request_free(&round->requests[round->count - 1]);
            pvdb_description_free(round->askers[round->count - 1].description);
        }
        for (; counted < next; counted++)
            *done += self->members[counted].kind == kind;
        if (result == STATUS_OK)
            result = work_report(&self->options[kind].work, *done, self->count, "the search");
    }
    free(round);
    return result;
}

status join_by_radius(self_join *self)
{
    for (uint32_t index = 0; index < self->count; index++)
        join_link(self, self->members[index].twin, index);
    uint64_t done = 0;
    for (pvdb_kind kind = PVDB_KIND_PHOTO; kind <= PVDB_KIND_VECTORS; kind++)
        TRY(link_kind(self, kind, &done));
    /* A root holds its group's first member, which the others then read. */
    for (uint32_t index = 0; index < self->count; index++) {
        join_member *const root = &self->members[join_root(self, index)];
        root->first = MIN(root->first, index);
        self->members[index].first = root->first;
    }
    return STATUS_OK;
}
