/* Finding the pairs that may be copies, without comparing each object with all others.
 *
 * Each object asks the cells for its near neighbours: a mesh by its shape, and a photo by its
 * colours, which turning and mirroring leave alone. A photo also asks the inverted file, which
 * knows crops. Stored thumbnails and keypoints then keep only the few whose pixels are worth
 * decoding. Near lists can fill up with equally near objects, so those that sort side by side, by
 * their descriptors' bytes or a mesh's size, are paired as well. */
#include "db/duplicates/join.h"

#include "base/random.h"
#include "db/filter/filter.h"
#include "db/identify/inverted_file.h"
#include "db/identify/keypoint_table.h"
#include "db/objects/catalogue.h"
#include "db/work.h"
#include "index/copies/suspicion.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    ROUND_ASKERS = 256, /* these two bound a round's memory */
    ROUND_VIEWS = 16384,
    NEAREST = 10,
    SHORTLIST = 4,
    LOOKED_UP = 48, /* the strongest keypoints, in a large collection; a copy has many of them */
    SUSPECTS = 4,   /* that a photo keeps */
    SORTED_NEIGHBOURS = 2
};

#define RECALL 0.5 /* of the whole near list; a copy is far nearer than most of it */
#define MESH_REACH 0.3
#define SAME_COLOURS 0.4
#define COLOUR_REACH 1.0 /* in a database without keypoints */

typedef struct {
    uint32_t index;
    float suspicion;
} suspect;

typedef struct {
    uint32_t index;
    pvdb_description *description;
    suspect suspects[NEAREST]; /* the likeliest first */
    uint32_t count;
} asker;

typedef struct {
    self_join *join;
    buffer *pairs;
    pvdb_query_options options;
    inverted_file file; /* has no views if the kind has no keypoints */
    bool has_keypoints;
    size_t count;
    asker askers[ROUND_ASKERS];
    request requests[ROUND_ASKERS];
} candidate_round;

/* The member that stands for a stored object, if that could be a copy of the asker. */
static uint32_t comparable(const self_join *join, uint32_t own, uint64_t id)
{
    const uint32_t place = join_place_of(join, id);
    const uint32_t other = place ? join->members[place - 1].twin : own;
    const join_member *const a = &join->members[own], *const b = &join->members[other];
    return other != own && a->kind == b->kind && a->view_count == b->view_count ? other : NO_MEMBER;
}

static void note(asker *self, suspect added, uint32_t most)
{
    for (uint32_t at = 0; at < self->count; at++)
        if (self->suspects[at].index == added.index)
            return;
    if (added.suspicion <= 0 ||
        (self->count == most && self->suspects[most - 1].suspicion >= added.suspicion))
        return;
    uint32_t at = self->count < most ? self->count++ : most - 1;
    for (; at > 0 && self->suspects[at - 1].suspicion < added.suspicion; at--)
        self->suspects[at] = self->suspects[at - 1];
    self->suspects[at] = added;
}

/* The asker's first view stands for all of them. */
static status screen_by_grids(asker *self, const self_join *join, const keypoints *own, answer near)
{
    colour_grid grid, other_grid;
    grid_of_thumbnail(&grid, &own->box);
    for (const hit *one = near.hits; one < near.hits + near.count; one++) {
        suspect other = {comparable(join, self->index, one->id), 0};
        for (uint32_t view = 0;
             other.index != NO_MEMBER && view < join->members[other.index].view_count; view++) {
            keypoints stored;
            TRY(keypoint_table_read(&stored, join->txn, one->id, view));
            grid_of_thumbnail(&other_grid, &stored.box);
            other.suspicion = fmaxf(other.suspicion, suspicion_by_grids(&grid, &other_grid));
        }
        note(self, other, SUSPECTS);
    }
    return STATUS_OK;
}

static status screen_by_keypoints(asker *self, const candidate_round *round, query_picture *picture)
{
    const self_join *const join = round->join;
    if (round->file.passing_count > SMALL_COLLECTION) {
        size_t kept = 0;
        for (size_t at = 0; at < picture->probe_count; at++)
            if (picture->probes[at].point < LOOKED_UP)
                picture->probes[kept++] = picture->probes[at];
        picture->probe_count = kept;
    }
    view_ref views[SHORTLIST];
    shortlist list = {picture, join->members[self->index].id, SHORTLIST, views, 0, 0};
    TRY(inverted_file_shortlist(&list, &round->file));
    for (const view_ref *one = views; one < views + list.count; one++) {
        const uint32_t other = comparable(join, self->index, one->id);
        if (other == NO_MEMBER)
            continue;
        keypoints stored;
        TRY(keypoint_table_read(&stored, join->txn, one->id, one->view));
        note(self, (suspect){other, suspicion_by_keypoints(picture, &stored)}, 2 * SUSPECTS);
    }
    return STATUS_OK;
}

static status screen_task(void *context, size_t slot, uint32_t worker)
{
    (void)worker;
    candidate_round *const round = context;
    const self_join *const join = round->join;
    asker *const self = &round->askers[slot];
    search *const run = &round->requests[slot].run;
    hit *hits;
    const size_t count = ranking_finish(&hits, &run->found);
    if (!round->has_keypoints) {
        const bool is_mesh = join->members[self->index].kind == PVDB_KIND_MESH;
        for (const hit *one = hits; one < hits + count; one++) {
            const uint32_t other = comparable(join, self->index, one->id);
            const double share = key_distance(&run->asked.distance, one->distance) /
                                 (is_mesh ? MESH_REACH : COLOUR_REACH);
            if (other != NO_MEMBER)
                note(self, (suspect){other, (float)(1 - share)}, is_mesh ? NEAREST : SUSPECTS);
        }
        return STATUS_OK;
    }
    keypoints own;
    query_picture *picture;
    TRY(keypoint_table_read(&own, join->txn, join->members[self->index].id, 0));
    TRY(screen_by_grids(self, join, &own, (answer){hits, count}));
    /* Thumbnails are trimmed by the colour of one corner, so a mirrored copy's may show another
     * part. */
    if (self->count == 0 && count > 0 &&
        key_distance(&run->asked.distance, hits->distance) < SAME_COLOURS) {
        const uint32_t nearest = comparable(join, self->index, hits->id);
        note(self, (suspect){nearest, nearest == NO_MEMBER ? 0 : FLT_MIN}, SUSPECTS);
    }
    /* Among many copies, the inverted file would name only further ones, after reading the
     * postings of them all. A cropped copy still finds them by its own keypoints. */
    if (self->count == SUSPECTS && count == NEAREST &&
        key_distance(&run->asked.distance, hits[count - 1].distance) < SAME_COLOURS)
        return STATUS_OK;
    TRY(query_picture_create(&picture, own.stored));
    const status result = screen_by_keypoints(self, round, picture);
    query_picture_free(picture);
    return result;
}

/* Takes members from the front of `waiting`. */
static status run_round(candidate_round *self, reader *waiting)
{
    self_join *const join = self->join;
    for (size_t views = 0;
         waiting->rest.size && self->count < ROUND_ASKERS && views < ROUND_VIEWS;) {
        const size_t slot = self->count++;
        asker *const one = &self->askers[slot];
        *one = (asker){.index = reader_u32(waiting)};
        TRY(join_request(&self->requests[slot], &one->description, join, one->index,
                         &self->options));
        views += join->members[one->index].view_count;
    }
    TRY(request_run(self->requests, self->count, join->txn, &self->options));
    const uint32_t threads = join->txn->writing ? 1 : work_threads(&self->options.work);
    TRY(parallel_for(self->count, threads, screen_task, self));
    for (const asker *one = self->askers; one < self->askers + self->count; one++)
        for (uint32_t at = 0; at < one->count; at++)
            buffer_put(self->pairs, &(candidate_pair){one->index, one->suspects[at].index},
                       sizeof(candidate_pair));
    return buffer_status(self->pairs);
}

static status ask_all(candidate_round *self, span askers)
{
    outer_progress progress = {self->options.work, 0, self->join->count};
    self->options.work = outer_progress_work(&progress);
    status result = STATUS_OK;
    for (reader waiting = {.rest = askers}; result == STATUS_OK && waiting.rest.size;) {
        /* This is the first half of the work. */
        progress.done = progress.total * (askers.size - waiting.rest.size) / askers.size / 2;
        result = work_report(&progress.work, progress.done, progress.total, "the search");
        if (result == STATUS_OK)
            result = run_round(self, &waiting);
        for (; self->count > 0; self->count--) {
            self->join->distances += self->requests[self->count - 1].run.counts.distances;
            request_free(&self->requests[self->count - 1]);
            pvdb_description_free(self->askers[self->count - 1].description);
        }
    }
    return result;
}

/* ---- Neighbours in sorted order ---- */

typedef struct {
    double key; /* a mesh's radius, or a projection of a photo's descriptors */
    double area;
    span descriptors;
    uint32_t index;
} sorted_member;

static int compare_sorted(const void *left, const void *right)
{
    const sorted_member *const a = left, *const b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->index > b->index) - (a->index < b->index);
}

/* Onto a fixed random direction, so that bytes which differ little give keys which differ little.
 */
static double project(span bytes)
{
    uint64_t seed = 1;
    int64_t sum = 0;
    for (size_t at = 0; at < bytes.size; at++)
        sum += ((int64_t)random_below(&seed, 1 << 20) - (1 << 19)) * bytes.data[at];
    return (double)sum;
}

static bool are_nearly_equal(span a, span b)
{
    size_t total = 0;
    for (size_t at = 0; a.size == b.size && at < a.size; at++)
        total += (size_t)abs(a.data[at] - b.data[at]);
    return a.size == b.size && 4 * total <= a.size;
}

static status list_sorted(buffer *out, const self_join *join, pvdb_kind kind)
{
    for (uint32_t index = 0; index < join->count; index++) {
        const join_member *const member = &join->members[index];
        if (member->kind != kind || member->twin != index)
            continue;
        sorted_member entry = {.index = index};
        if (kind == PVDB_KIND_MESH) {
            record stored;
            TRY(catalogue_get(&stored, join->txn, member->id));
            entry.key = stored.manifest.facts.radius;
            entry.area = stored.manifest.facts.area;
        } else {
            features stored;
            TRY(catalogue_blame(features_fetch(&stored, join->txn, member->id, kind),
                                member->name));
            entry.descriptors = stored.record;
            entry.key = project(stored.record);
        }
        buffer_put(out, &entry, sizeof entry);
    }
    TRY(buffer_status(out));
    if (out->size)
        qsort(out->data, out->size / sizeof(sorted_member), sizeof(sorted_member), compare_sorted);
    return STATUS_OK;
}

/* Lists the members that are to ask. A photo need not if the one before it has equal descriptors.
 */
static status pair_sorted(buffer *pairs, buffer *askers, span list, const self_join *join,
                          pvdb_kind kind)
{
    const sorted_member *const all = (const sorted_member *)list.data;
    const bool is_mesh = kind == PVDB_KIND_MESH;
    for (size_t at = 0; at < list.size / sizeof *all; at++) {
        const sorted_member *const own = &all[at];
        for (const sorted_member *other = own - MIN(at, SORTED_NEIGHBOURS); other < own; other++)
            if (is_mesh
                    ? join->txn->schema.settings.keep_sources && own->key < 1.0001 * other->key &&
                          fabs(own->area / other->area - 1) < 2e-4
                    : are_nearly_equal(own->descriptors, other->descriptors))
                buffer_put(pairs, &(candidate_pair){own->index, other->index},
                           sizeof(candidate_pair));
        if (is_mesh || at == 0 || !span_equal(own->descriptors, own[-1].descriptors))
            buffer_put_u32(askers, all[at].index);
    }
    TRY(buffer_status(pairs));
    return buffer_status(askers);
}

static status open_inverted_file(candidate_round *self)
{
    id_set passing = {0};
    status result = filter_select(&passing, self->join->txn, &self->options);
    if (result == STATUS_OK)
        result = inverted_file_open(&self->file, self->join->txn, &passing);
    id_set_free(&passing);
    return result;
}

static status search_kind(candidate_round *self, pvdb_kind kind, buffer *sorted, buffer *askers)
{
    const self_join *const join = self->join;
    const stored_settings *const settings = &join->txn->schema.settings;
    self->has_keypoints = keypoints_kept(settings, kind);
    if (kind == PVDB_KIND_PHOTO && !self->has_keypoints && !settings->keep_sources)
        return STATUS_OK; /* nothing could confirm a pair */
    TRY(list_sorted(sorted, join, kind));
    if (sorted->size < 2 * sizeof(sorted_member))
        return STATUS_OK;
    TRY(pair_sorted(self->pairs, askers, buffer_span(sorted), join, kind));
    self->options = join->options[kind];
    self->options.kind = kind;
    self->options.k = NEAREST;
    self->options.recall = self->options.pruning ? 0 : RECALL;
    self->options.weights =
        join_weights_if_kept(join, kind == PVDB_KIND_MESH ? "depth" : "csd,scd");
    self->options.pivots_only = false;
    if (self->has_keypoints)
        TRY(open_inverted_file(self));
    return ask_all(self, buffer_span(askers));
}

status join_find_candidates(buffer *pairs, self_join *self)
{
    for (pvdb_kind kind = PVDB_KIND_PHOTO; kind <= PVDB_KIND_MESH; kind++) {
        candidate_round *const round = calloc(1, sizeof *round);
        if (!round)
            return FAIL_MEMORY();
        round->join = self;
        round->pairs = pairs;
        buffer sorted = {0}, askers = {0};
        const status result = search_kind(round, kind, &sorted, &askers);
        buffer_free(&askers);
        buffer_free(&sorted);
        inverted_file_close(&round->file);
        free(round);
        TRY(result);
    }
    return STATUS_OK;
}
