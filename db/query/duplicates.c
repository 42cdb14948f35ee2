/* Linking the objects that lie within a radius of each other, by one radius search for each.
 *
 * Only the groups are kept, never the pairs, so memory is linear in the number of objects. A crowd
 * of m copies does not cost m * m distances either: equal content is linked without a search, and a
 * search skips the objects that are in its group already. */
#include "db/query/duplicates.h"

#include "db/filter/filter.h"
#include "db/objects/catalogue.h"
#include "db/query/options.h"
#include "db/query/weights.h"
#include "db/work.h"

#include <stdlib.h>

/* These bound a round's memory. A search with FEW_HITS or more is repeated by itself, in full. */
enum { ROUND_ASKERS = 256, ROUND_VIEWS = 16384, FEW_HITS = 64 };

typedef struct {
    buffer members;
    const pvdb_query_options *filter;
    id_set passing;
} enrolment;

static status enrol(void *context, const record *object)
{
    enrolment *const self = context;
    const pvdb_kind kind = object->manifest.kind;
    const size_t index = self->members.size / sizeof(join_member);
    if (!filter_takes_kind(self->filter, kind) || !id_set_has(&self->passing, object->id))
        return STATUS_OK;
    if (index == UINT32_MAX)
        return FAIL(STATUS_LIMIT, "too many objects to look for duplicates among");
    const join_member member = {object->id, object->name,    manifest_content(&object->manifest),
                                kind,       (uint32_t)index, (uint32_t)index,
                                1};
    buffer_put(&self->members, &member, sizeof member);
    return buffer_status(&self->members);
}

static status list_members(self_join *self, const pvdb_query_options *filter)
{
    enrolment listed = {.filter = filter};
    TRY(filter_select(&listed.passing, self->txn, filter));
    const status result = catalogue_walk(self->txn, "", enrol, &listed);
    id_set_free(&listed.passing);
    self->members = (join_member *)listed.members.data;
    self->count = (uint32_t)(listed.members.size / sizeof(join_member));
    TRY(result);
    for (uint32_t index = 0; index < self->count; index++)
        self->id_end = MAX(self->id_end, self->members[index].id + 1);
    if (!(self->places = calloc(self->id_end + 1, sizeof *self->places)))
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < self->count; index++)
        self->places[self->members[index].id] = index + 1;
    return STATUS_OK;
}

static uint32_t place_of(const self_join *self, uint64_t id)
{
    return id < self->id_end ? self->places[id] : 0;
}

static void link_members(self_join *self, uint32_t first, uint32_t second)
{
    const uint32_t a = join_root(self, first), b = join_root(self, second);
    if (a == b)
        return;
    const uint32_t larger = self->members[a].size >= self->members[b].size ? a : b;
    self->members[larger].size = self->members[a].size + self->members[b].size;
    self->members[a].parent = self->members[b].parent = larger;
}

static int compare_contents(const void *left, const void *right, void *context)
{
    const join_member *const members = context;
    const uint32_t a = load_u32(left), b = load_u32(right);
    const int order = memcmp(&members[a].content, &members[b].content, sizeof members->content);
    return order ? order : (a > b) - (a < b);
}

static status link_twins(self_join *self)
{
    uint32_t *const order = calloc((size_t)self->count + 1, sizeof *order);
    if (!order)
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < self->count; index++)
        order[index] = index;
    qsort_r(order, self->count, sizeof *order, compare_contents, self->members);
    for (uint32_t place = 1; place < self->count; place++) {
        const join_member *const before = &self->members[order[place - 1]];
        join_member *const member = &self->members[order[place]];
        if (span_equal(content_key(&before->content), content_key(&member->content))) {
            member->twin = before->twin;
            link_members(self, member->twin, order[place]);
        }
    }
    free(order);
    return STATUS_OK;
}

status join_request(request *out, pvdb_description **description, const self_join *self,
                    uint32_t index)
{
    const join_member *const member = &self->members[index];
    record object;
    *out = (request){0};
    *description = NULL;
    TRY(catalogue_get(&object, self->txn, member->id));
    TRY(description_fetch(description, self->txn, &object));
    return request_init(out, self->txn, *description, &self->options[member->kind]);
}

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
    if (!place_of(join, id))
        return true;
    const uint32_t other = place_of(join, id) - 1;
    const pvdb_kind own = join->members[self->index].kind, kind = join->members[other].kind;
    return (kind == own ? other < self->index : kind < own) || join->members[other].twin != other ||
           join_root(join, other) == join_root(join, self->index);
}

typedef struct {
    self_join *join;
    pvdb_query_options options;
    size_t count, room;
    asker askers[ROUND_ASKERS];
    request requests[ROUND_ASKERS];
} join_round;

/* Returns the number of hits. */
static size_t link_hits(join_round *self, size_t slot)
{
    hit *hits;
    const size_t count = ranking_finish(&hits, &self->requests[slot].run.found);
    for (size_t index = 0; index < count; index++)
        if (place_of(self->join, hits[index].id))
            link_members(self->join, self->askers[slot].index,
                         place_of(self->join, hits[index].id) - 1);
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
    for (size_t views = 0; *next < join->count && self->count < self->room && views < ROUND_VIEWS;
         ++*next) {
        if (join->members[*next].kind != kind || join->members[*next].twin != *next)
            continue;
        const size_t slot = self->count++;
        asker *const one = &self->askers[slot];
        *one = (asker){join, *next, NULL};
        TRY(join_request(&self->requests[slot], &one->description, join, *next));
        self->requests[slot].run.skips = is_settled;
        self->requests[slot].run.skip_context = one;
        views += one->description->manifest.view_count;
    }
    /* Askers in one round learn nothing from each other, so the first rounds are small. */
    self->room = MIN(2 * self->room, ROUND_ASKERS);
    return link_round(self);
}

static status link_kind(self_join *self, pvdb_kind kind, uint64_t *done)
{
    join_round *const round = calloc(1, sizeof *round);
    if (!round)
        return FAIL_MEMORY();
    round->join = self;
    round->room = 1;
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

/* A default radius comes with the descriptors that it was measured for, if the database has them.
 */
static void set_default(pvdb_query_options *out, double radius, const char *weights,
                        const stored_settings *stored)
{
    part_values parsed;
    const bool available = weights_parse(&parsed, stored, weights) == STATUS_OK;
    out->has_radius = true;
    out->radius = radius;
    if (available && !out->weights)
        out->weights = weights;
}

static status settle_options(self_join *self, const pvdb_query_options *given)
{
    TRY(query_options_check(given));
    if (given->k || given->by_view || given->adaptive || given->rerank ||
        given->measure > PVDB_MEASURE_HAUSDORFF)
        return FAIL(STATUS_INVALID, "duplicates need a distance that is the same in both "
                                    "directions, and take no k");
    for (pvdb_kind kind = PVDB_KIND_PHOTO; kind <= PVDB_KIND_MESH; kind++) {
        const bool by_shape =
            kind == PVDB_KIND_MESH && given->kind != PVDB_KIND_ANY && !given->pivots_only;
        self->options[kind] = *given;
        self->options[kind].measure = PVDB_MEASURE_HAUSDORFF;
        if (!given->has_radius)
            set_default(&self->options[kind], by_shape ? PVDB_MESH_RADIUS : PVDB_PHOTO_RADIUS,
                        by_shape ? "depth" : "csd,scd,cld,ehd", &self->txn->schema.settings);
    }
    /* Vectors have no scale that a default could be chosen on, so only equal ones are grouped. */
    self->options[PVDB_KIND_VECTORS] = *given;
    self->options[PVDB_KIND_VECTORS].kind = PVDB_KIND_VECTORS;
    self->options[PVDB_KIND_VECTORS].has_radius = true;
    self->options[PVDB_KIND_VECTORS].radius = given->has_radius ? given->radius : 0;
    return STATUS_OK;
}

static status find_groups(pvdb_duplicates **out, self_join *self, const pvdb_query_options *options)
{
    TRY(txn_check_readable(self->txn));
    TRY(settings_check_current(&self->txn->schema.settings));
    TRY(settle_options(self, options));
    TRY(list_members(self, options));
    TRY(link_twins(self));
    uint64_t done = 0;
    TRY(link_kind(self, PVDB_KIND_PHOTO, &done));
    TRY(link_kind(self, PVDB_KIND_MESH, &done));
    TRY(link_kind(self, PVDB_KIND_VECTORS, &done));
    return join_publish(out, self);
}

pvdb_status pvdb_duplicates_find(pvdb_duplicates **out, pvdb_txn *txn,
                                 const pvdb_query_options *options)
{
    self_join join = {.txn = txn};
    *out = NULL;
    const status result = find_groups(out, &join, options ? options : &(pvdb_query_options){0});
    free(join.members);
    free(join.places);
    if (result != STATUS_OK) {
        pvdb_duplicates_free(*out);
        *out = NULL;
    }
    return result;
}
