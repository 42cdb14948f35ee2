/* From query options to a search: defaults, checks, and the tables behind a `collection`. */
#include "db/query/request.h"

#include "db/cells/cell_search.h"
#include "db/describe/input.h"
#include "db/filter/filter.h"
#include "db/model/copies.h"
#include "db/model/defaults.h"
#include "db/objects/catalogue.h"
#include "db/query/lookup.h"
#include "db/query/weights.h"
#include "db/storage/block_table.h"
#include "descriptors/vector/vector.h"
#include "index/compare.h"

#include <math.h>
#include <stdlib.h>

/* The database's descriptors of which the description has values. */
static descriptor_set held_by(const pvdb_description *description, const stored_settings *stored)
{
    const feature_layout *const own = &description->layout;
    descriptor_set held = 0;
    FOR_EACH_DESCRIPTOR (id, own->views | own->shapes)
        held |= 1U << descriptor_list_match(&stored->descriptors, &own->list.at[id]);
    return held & stored->descriptors.all;
}

static status check_descriptor(const request *self, const pvdb_txn *txn, uint32_t id, bool by_view)
{
    const stored_settings *const stored = &txn->schema.settings;
    const descriptor *const instance = &stored->descriptors.at[id];
    const char *const name = instance->name;
    const pvdb_description *const description = self->description;
    const descriptor_set own =
        descriptor_list_shared(&stored->descriptors, 1U << id, &description->layout.list);
    if (instance->given && !own)
        return FAIL(STATUS_INCOMPATIBLE, "the query has no vector '%s' of %u dimensions under %s",
                    name, instance->dimensions, vector_metric_name(instance->metric));
    if (!instance->given && self->kind == PVDB_KIND_VECTORS)
        return FAIL(STATUS_INVALID, "objects of vectors alone have no %s", name);
    if (!instance->type->shape && own && description->manifest.kind == PVDB_KIND_VECTORS &&
        !(held_by(description, stored) >> id & 1))
        return FAIL(STATUS_INVALID, "%s describes pictures, and the query has none", name);
    if (instance->type->shape && description->manifest.kind != PVDB_KIND_MESH)
        return FAIL(STATUS_INVALID,
                    "%s describes meshes, and the query is not one; give a mesh, or weigh "
                    "descriptors of views",
                    name);
    if (instance->type->shape && (self->kind != PVDB_KIND_MESH || by_view))
        return FAIL(STATUS_INVALID,
                    "%s describes whole meshes, so it cannot rank photographed objects or views",
                    name);
    return settings_check_serves(&self->description->settings, stored, 1U << id);
}

/* A query of vectors alone uses those that it has. Any other needs the database's descriptors of
 * its views or its shape too, so that an unfit description is refused and not compared in part. */
static descriptor_set usual_members(const request *self, const stored_settings *stored,
                                    const pvdb_query_options *options)
{
    const descriptor_list *const list = &stored->descriptors;
    const pvdb_kind own = self->description->manifest.kind;
    const descriptor_set vectors = held_by(self->description, stored) & list->vectors;
    if (self->kind == PVDB_KIND_VECTORS)
        return vectors & list->given ? vectors & list->given : list->given;
    const feature_layout *const layout = &self->description->layout;
    if (own == PVDB_KIND_VECTORS && layout->vectors & model_member(&layout->list))
        return model_member(list); /* words */
    if (own == PVDB_KIND_VECTORS)
        return vectors ? vectors : list->given;
    const bool by_shape = own == PVDB_KIND_MESH && self->kind == PVDB_KIND_MESH &&
                          !options->by_view && !options->pivots_only;
    return vectors | model_member(list) | (by_shape ? list->shapes : list->views & ~list->vectors);
}

status request_init(request *out, const pvdb_txn *txn, const pvdb_description *description,
                    const pvdb_query_options *options)
{
    *out = (request){.description = description};
    if (!description)
        return FAIL(STATUS_INVALID, "there is no query");
    const stored_settings *const stored = &txn->schema.settings;
    const pvdb_kind own = description->manifest.kind;
    out->kind = options->kind != PVDB_KIND_DEFAULT ? options->kind
                : own == PVDB_KIND_VECTORS         ? PVDB_KIND_ANY
                                                   : own;
    if ((options->parts || options->same_size) &&
        (own != PVDB_KIND_MESH || out->kind != PVDB_KIND_MESH))
        return FAIL(STATUS_INVALID,
                    "a search for parts or for the same size takes a mesh, and finds meshes");
    if (options->weights) {
        TRY(weights_parse(&out->weights, stored, options->weights));
    } else if (options->parts || options->same_size) {
        weights_equal(&out->weights, &stored->descriptors, stored->descriptors.shapes);
    } else {
        weights_equal(&out->weights, &stored->descriptors, usual_members(out, stored, options));
        model_adjust_weights(&out->weights, &stored->descriptors, own, out->kind);
    }
    metric_init(&out->run.asked.distance, &stored->descriptors, &out->weights, &txn->schema.scales);
    if (!out->run.asked.distance.members && model_member(&description->layout.list))
        return FAIL(STATUS_INCOMPATIBLE,
                    "the database has no model; add one with `pivotdb reindex DB --model NAME`");
    if (!out->run.asked.distance.members)
        return FAIL(STATUS_INCOMPATIBLE, "%s", no_vectors_message);
    if (options->parts && out->run.asked.distance.view_terms)
        return FAIL(STATUS_INVALID,
                    "parts have no views, so only shape descriptors can be weighed");
    FOR_EACH_DESCRIPTOR (id, out->run.asked.distance.members)
        TRY(check_descriptor(out, txn, id, options->by_view));
    if (description->origin)
        TRY(catalogue_find_id(&out->run.excluded, txn, description->origin));
    return STATUS_OK;
}

static set_measure choose_measure(const pvdb_query_options *options, bool whole_object)
{
    if (options->by_view)
        return MEASURE_BY_VIEW;
    if (options->measure == PVDB_MEASURE_DEFAULT)
        return whole_object ? MEASURE_HAUSDORFF : MEASURE_MEAN;
    return (set_measure)(options->measure - PVDB_MEASURE_HAUSDORFF);
}

status request_prepare(request *self, const pvdb_txn *txn, const pvdb_query_options *options)
{
    const pvdb_description *const description = self->description;
    const bool whole_object = description->origin || description->manifest.kind == PVDB_KIND_MESH;
    query *const prepared = &self->run.asked;
    prepared->own = description->features;
    prepared->stored_pivots_only = options->pivots_only;
    prepared->own_pivots_only = options->pivots_only && whole_object;
    prepared->scan = options->pruning & PVDB_SCAN;
    prepared->use_sketches = !(options->pruning & PVDB_NO_SKETCHES);
    prepared->use_pivots = !(options->pruning & PVDB_NO_PIVOTS);
    metric_init(&prepared->distance, &txn->schema.settings.descriptors, &self->weights,
                &txn->schema.scales);
    self->run.recall = options->recall < 1 ? options->recall : 0;
    /* One odd view says little to a model, so it compares meshes by the mean. */
    const bool by_model =
        description->manifest.kind == PVDB_KIND_MESH &&
        prepared->distance.members & model_member(&txn->schema.settings.descriptors);
    prepared->measure = choose_measure(options, whole_object && !by_model);
    const uint64_t all = options->has_radius ? UINT64_MAX : DEFAULT_K;
    ranking_init(
        &self->run.found, options->k ? options->k : all,
        metric_limit(&prepared->distance, options->has_radius ? options->radius : INFINITY));
    return query_prepare(prepared, &txn->schema.meshes);
}

void request_free(request *self)
{
    query_free(&self->run.asked);
    ranking_free(&self->run.found);
}

typedef struct {
    const pvdb_txn *txn;
    const pvdb_query_options *options;
} tables;

static status blame(void *context, status result, uint64_t id)
{
    return lookup_blame(((const tables *)context)->txn, result, id);
}

static status locate(void *context, span *out, const uint64_t *ids, size_t count, bool shape)
{
    return lookup_features(out, ((const tables *)context)->txn, ids, count, shape);
}

static status locate_sketches(void *context, object_sketches *out, const query *asked,
                              const uint64_t *ids, size_t count)
{
    return lookup_sketches(out, ((const tables *)context)->txn, asked, ids, count);
}

static bool has_label_and_tags(const attributes *object, const pvdb_query_options *options)
{
    if (options->label && strcmp(options->label, object->label) != 0)
        return false;
    for (size_t index = 0; index < options->tag_count; index++)
        if (!attributes_have_tag(object, options->tags[index]))
            return false;
    return *object->label || !options->labelled_only;
}

static status admit(void *context, hit *found)
{
    const tables *const from = context;
    record object;
    TRY(lookup_record(&object, from->txn, found->id));
    if (has_label_and_tags(&object.attributes, from->options)) {
        found->name = object.name;
        found->label = object.attributes.label;
    }
    return STATUS_OK;
}

static void expect(void *context, const hit *hits, size_t count)
{
    lookup_prefetch_records(((const tables *)context)->txn, hits, count);
}

static void sign_filter(collection *out, const pvdb_query_options *options)
{
    uint64_t required = options->labelled_only ? SIGNATURE_LABELLED : 0;
    for (size_t index = 0; index < options->tag_count; index++)
        required |= signature_of_tag(options->tags[index]);
    out->signature_mask = required | (options->label ? SIGNATURE_LABEL_MASK : 0);
    out->signature_value = required | (options->label ? signature_of_label(options->label) : 0);
}

/* No bound can rule anything out then. */
static bool wants_everything(const totals *stored, const pvdb_query_options *options)
{
    return !options->has_radius && !options->pruning &&
           options->k >= (options->by_view ? stored->views : totals_objects(stored));
}

static status run_kind(search **searches, request *requests, size_t count, pvdb_kind kind,
                       pvdb_txn *txn, const pvdb_query_options *options)
{
    const bool whole = wants_everything(&txn->totals, options);
    size_t taken = 0;
    descriptor_set members = 0;
    for (request *one = requests; one < requests + count; one++) {
        if (one->kind == kind) {
            TRY(request_prepare(one, txn, options));
            one->run.asked.scan |= whole;
            members |= one->run.asked.distance.members;
            searches[taken++] = &one->run;
        }
    }
    if (taken == 0)
        return STATUS_OK;
    tables from = {txn, options};
    collection objects = {.context = &from,
                          .locate = locate,
                          .locate_sketches = locate_sketches,
                          .blame = blame,
                          .admit = admit,
                          .expect = expect};
    sign_filter(&objects, options);
    TRY(cells_search(searches, &taken, txn, kind, &objects, options));
    if (taken == 0)
        return STATUS_OK;
    TRY(block_table_list(&objects, txn, kind));
    /* Objects of vectors alone come last, and take part only if they have every descriptor. */
    if (members & ~txn->schema.vectors.views)
        while (objects.block_count &&
               objects.blocks[objects.block_count - 1].layout == &txn->schema.vectors)
            objects.block_count--;
    id_set passing;
    TRY(filter_where(&passing, txn, options->where));
    objects.passing = (span){passing.bits, passing.size};
    objects.most_pass = passing.count > txn->totals.last_id / 2;
    const pvdb_work *const work = &options->work;
    /* LMDB lets threads share a snapshot, but not a write transaction. */
    const status result = search_run(
        searches, taken, &objects,
        &(search_work){txn->writing ? 1 : work->threads, work->progress, work->context, false});
    id_set_free(&passing);
    return result;
}

status request_run_among(request *requests, size_t count, answer among, pvdb_txn *txn,
                         const pvdb_query_options *options)
{
    const pvdb_work *const work = &options->work;
    tables from = {txn, options};
    const collection objects = {.context = &from, .locate = locate, .blame = blame};
    for (request *one = requests; one < requests + count; one++) {
        TRY(request_prepare(one, txn, options));
        TRY(compare_hits(&one->run, &objects, among.hits, among.count,
                         &(search_work){1, work->progress, work->context, false}));
    }
    return STATUS_OK;
}

static bool report_outer(void *context, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    const outer_progress *const self = context;
    return self->work.progress(self->work.context, self->done, self->total);
}

pvdb_work outer_progress_work(outer_progress *self)
{
    return (pvdb_work){self->work.threads, self->work.progress ? report_outer : NULL, self};
}

status request_run(request *requests, size_t count, pvdb_txn *txn,
                   const pvdb_query_options *options)
{
    if (options->parts || options->same_size)
        return request_run_shapes(requests, count, txn, options);
    search **const searches = calloc(count + 1, sizeof(search *));
    status result = searches ? STATUS_OK : FAIL_MEMORY();
    for (pvdb_kind kind = PVDB_KIND_PHOTO; result == STATUS_OK && kind <= PVDB_KIND_VECTORS; kind++)
        result = run_kind(searches, requests, count, kind, txn, options);
    free(searches);
    TRY(result);
    return model_rank_copies(requests, count, txn, options);
}
