/* Finding the views that a query may show, and verifying them. */
#include "db/identify/gather.h"

#include "db/identify/keypoint_table.h"
#include "db/identify/similarity.h"
#include "db/objects/catalogue.h"
#include "db/query/options.h"
#include "db/work.h"
#include "descriptors/model/model_descriptor.h"
#include "index/identify/votes.h"

#include <math.h>
#include <stdio.h>

enum {
    SHORTLIST = 64,        /* views that are verified for a picture, at least */
    VIEWS_PER_RESULT = 4,  /* and for each candidate that is asked for */
    MODEL_NEIGHBOURS = 24, /* objects of each kind */
};

static const pair_evidence no_evidence = {.shown_distance = NAN,
                                          .known = {.distance = NAN, .similarity = NAN}};

static status check_database(const stored_settings *stored)
{
    TRY(settings_check_current(stored));
    if (stored->keypoints == KEYPOINTS_KEPT)
        return STATUS_OK;
    if (!stored->keep_sources)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the database has no keypoints, nor the sources that `pivotdb reindex` would "
                    "compute them from; add the objects to a new database");
    if (stored->keypoints == KEYPOINTS_UNDECIDED)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the database has no keypoints yet; `pivotdb reindex` adds them");
    pvdb_settings shown;
    settings_texts texts;
    settings_to_public(&shown, &texts, stored);
    return FAIL(STATUS_INCOMPATIBLE,
                "the database has no keypoints; `pivotdb reindex --descriptors %s%skeypoints` adds "
                "them",
                shown.descriptors, *shown.descriptors ? "," : "");
}

status gatherer_open(gatherer *out, pvdb_txn *txn, const pvdb_query_options *options)
{
    *out = (gatherer){.txn = txn, .options = options ? *options : (pvdb_query_options){0}};
    TRY(txn_check_readable(txn));
    TRY(query_options_check(&out->options));
    TRY(check_database(&txn->schema.settings));
    if (out->options.k == 0)
        out->options.k = DEFAULT_CANDIDATES;
    out->options.k = MIN(out->options.k, MAX_SHORTLIST / VIEWS_PER_RESULT);
    id_set passing;
    TRY(filter_select(&passing, txn, &out->options));
    const status result = filter_takes_kind(&out->options, PVDB_KIND_PHOTO)
                              ? inverted_file_open(&out->file, txn, &passing)
                              : STATUS_OK;
    id_set_free(&passing);
    return result;
}

void gatherer_close(gatherer *self)
{
    inverted_file_close(&self->file);
}

/* The view descriptors that are computed from the pixels, with equal weights. */
typedef struct {
    char weights[DESCRIPTOR_MAX * (DESCRIPTOR_NAME_SIZE + 3)];
    double initial_scales[DESCRIPTOR_MAX];
    double stretch; /* no distance has grown by more through calibration */
} view_distance;

static void view_distance_init(view_distance *out, const schema *stored)
{
    const descriptor_list *const list = &stored->settings.descriptors;
    size_t count = 0, length = 0;
    *out = (view_distance){0};
    FOR_EACH_DESCRIPTOR (id, list->views & ~list->vectors) {
        length += (size_t)snprintf(out->weights + length, sizeof out->weights - length, "%s%s=1",
                                   count ? "," : "", list->at[id].name);
        out->initial_scales[count] = list->at[id].type->scales[0];
        out->stretch = MAX(out->stretch, out->initial_scales[count] / stored->scales.of[id][0]);
        count++;
    }
}

/* `how` is NULL for a search by the model. */
static status keep_neighbours(findings *self, const pvdb_txn *txn, const pvdb_results *found,
                              const view_distance *how)
{
    for (const pvdb_match *match = found->matches; match < found->matches + found->count; match++) {
        pair_evidence near = no_evidence;
        near.view = match->view;
        near.picture = match->query_view;
        near.known.mesh = match->kind == PVDB_KIND_MESH;
        if (how) {
            double distance = 0;
            for (size_t index = 0; index < found->descriptor_count; index++)
                distance += found->weights[index] * match->descriptor_distances[index] /
                            how->initial_scales[index];
            near.known.distance = (float)distance;
            near.shown_distance = match->distance;
        }
        TRY(catalogue_find_id(&near.id, txn, match->name));
        buffer_put(&self->neighbours, &near, sizeof near);
    }
    return buffer_status(&self->neighbours);
}

/* A cluttered photo is about as far from all objects, so an exact search for it prunes little. In
 * a large collection, it is told to look no further than counts as evidence. */
static status search_kind(findings *self, const gatherer *from, pvdb_kind kind,
                          const view_distance *how)
{
    const pvdb_query_options *const asked = &from->options;
    if ((how && !*how->weights) || !filter_takes_kind(asked, kind) ||
        *totals_of_kind(&from->txn->totals, kind) == 0)
        return STATUS_OK;
    const bool bounded =
        how && kind == PVDB_KIND_PHOTO && from->file.passing_count > SMALL_COLLECTION;
    const pvdb_query_options options = {.k = MAX(asked->k, how ? RIVALS : MODEL_NEIGHBOURS),
                                        .radius = bounded ? EVIDENCE_RADIUS * how->stretch : 0,
                                        .has_radius = bounded,
                                        .measure = PVDB_MEASURE_MEAN,
                                        .weights = how ? how->weights : model_descriptor.name,
                                        .label = asked->label,
                                        .tags = asked->tags,
                                        .tag_count = asked->tag_count,
                                        .labelled_only = asked->labelled_only,
                                        .where = asked->where,
                                        .kind = kind,
                                        .work.threads = asked->work.threads};
    pvdb_results *found;
    TRY(pvdb_search(&found, from->txn, self->query, &options));
    const status result = keep_neighbours(self, from->txn, found, how);
    pvdb_results_free(found);
    return result;
}

static status check_query(const pvdb_description *query)
{
    if (!query)
        return FAIL(STATUS_INVALID, "there is no query");
    if (query->manifest.kind != PVDB_KIND_PHOTO)
        return FAIL(STATUS_INVALID, "only pictures can be identified; `pivotdb query` finds the "
                                    "objects nearest to a mesh, words or vectors");
    if (query->keypoint_bytes.size == 0)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the description has no keypoints; describe the pictures for identifying");
    return STATUS_OK;
}

status gather_neighbours(findings *self, const gatherer *from)
{
    TRY(check_query(self->query));
    if (self->query->origin)
        TRY(catalogue_find_id(&self->excluded, from->txn, self->query->origin));
    view_distance how;
    view_distance_init(&how, &from->txn->schema);
    TRY(search_kind(self, from, PVDB_KIND_PHOTO, &how));
    if (!model_member(&from->txn->schema.settings.descriptors))
        return search_kind(self, from, PVDB_KIND_MESH, &how);
    TRY(search_kind(self, from, PVDB_KIND_PHOTO, NULL));
    return search_kind(self, from, PVDB_KIND_MESH, NULL);
}

static void draw_outline(pair_evidence *self, const keypoints_header *view,
                         const keypoints_header *picture)
{
    for (size_t corner = 0; corner < 4; corner++) {
        const point from = {
            (float)(view->left + (corner == 1 || corner == 2 ? view->box_width : 0)),
            (float)(view->top + (corner >= 2 ? view->box_height : 0))};
        const point to = transform_apply(&self->known.match.placement, from);
        self->outline[corner] =
            (point){to.x / (float)picture->width, to.y / (float)picture->height};
    }
}

static const pair_evidence *find_neighbour(const findings *self, uint64_t id)
{
    const pair_evidence *const all = (const pair_evidence *)self->neighbours.data;
    for (size_t index = 0; index < self->neighbours.size / sizeof *all; index++)
        if (all[index].id == id)
            return &all[index];
    return NULL;
}

/* The work on one of the query's pictures. */
typedef struct {
    findings *out;
    const pvdb_txn *txn;
    uint32_t number;
    shortlist list;
} picture_job;

static status verify_view(picture_job *job, view_ref stored)
{
    const pair_evidence *const near = find_neighbour(job->out, stored.id);
    pair_evidence pair = near ? *near : no_evidence;
    pair.id = stored.id;
    pair.view = stored.view;
    pair.picture = job->number;
    if (!pair.known.mesh) {
        keypoints view;
        TRY(keypoint_table_read(&view, job->txn, stored.id, stored.view));
        verify(&pair.known.match, job->list.picture, &view);
        job->out->verified++;
        pair.located = verification_locates(&pair.known.match);
        if (pair.located)
            draw_outline(&pair, &view.header, &job->list.picture->source.header);
    }
    buffer_put(&job->out->pairs, &pair, sizeof pair);
    return buffer_status(&job->out->pairs);
}

static bool is_listed(const shortlist *list, view_ref view)
{
    for (uint32_t index = 0; index < list->count; index++)
        if (list->views[index].id == view.id && list->views[index].view == view.view)
            return true;
    return false;
}

static status verify_picture(picture_job *job, const inverted_file *file)
{
    TRY(inverted_file_shortlist(&job->list, file));
    for (uint32_t index = 0; index < job->list.count; index++)
        TRY(verify_view(job, job->list.views[index]));
    const pair_evidence *const near = (const pair_evidence *)job->out->neighbours.data;
    for (size_t index = 0; index < job->out->neighbours.size / sizeof *near; index++) {
        const view_ref view = {near[index].id, (uint16_t)near[index].view};
        if (near[index].picture == job->number && !is_listed(&job->list, view))
            TRY(verify_view(job, view));
    }
    return STATUS_OK;
}

static int compare_pairs(const void *first, const void *second)
{
    const pair_evidence *const a = first, *const b = second;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return a->picture != b->picture ? (int)a->picture - (int)b->picture
                                    : (int)a->view - (int)b->view;
}

status gather_pairs(findings *self, const gatherer *from, const pvdb_work *work)
{
    const uint32_t room = (uint32_t)MAX(SHORTLIST, from->options.k * VIEWS_PER_RESULT);
    const uint32_t count = self->query->manifest.view_count;
    picture_job job = {self, from->txn, 0, {.excluded = self->excluded, .room = room}};
    job.list.views = malloc(room * sizeof *job.list.views);
    status result = job.list.views ? STATUS_OK : FAIL_MEMORY();
    reader strings = {.rest = buffer_span(&self->query->keypoint_bytes)};
    for (; result == STATUS_OK && job.number < count; job.number++) {
        query_picture *picture = NULL;
        result = work_report(work, job.number, count, "identifying");
        if (result == STATUS_OK)
            result = query_picture_create(&picture, reader_sized(&strings));
        job.list.picture = picture;
        if (result == STATUS_OK)
            result = verify_picture(&job, &from->file);
        query_picture_free(picture);
    }
    self->postings = job.list.postings;
    free(job.list.views);
    TRY(result);
    if (self->pairs.size > 0)
        qsort(self->pairs.data, self->pairs.size / sizeof(pair_evidence), sizeof(pair_evidence),
              compare_pairs);
    return similarities_measure(self, from->txn);
}

void findings_free(findings *self)
{
    buffer_free(&self->neighbours);
    buffer_free(&self->pairs);
}
