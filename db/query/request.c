/* From query options to a search: defaults, checks, and the tables behind a `collection`. */
#include "db/query/request.h"

#include "db/objects/catalogue.h"
#include "db/query/weights.h"
#include "db/storage/block_table.h"
#include "db/storage/table.h"
#include "index/roster.h"

#include <math.h>
#include <stdlib.h>

enum { ROSTER_QUERIES = 4 };

status request_check_options(const pvdb_query_options *options)
{
    if ((uint32_t)options->measure > PVDB_MEASURE_MEAN || (uint32_t)options->kind > PVDB_KIND_ANY ||
        (uint32_t)options->adaptive > PVDB_ADAPTIVE_PURITY_STAR)
        return FAIL(STATUS_INVALID, "unknown measure, kind or adaptive weighting");
    if (options->has_radius && !(options->radius >= 0))
        return FAIL(STATUS_INVALID, "the radius must be a number that is not negative");
    if (!(options->adaptive_power >= 0 && options->adaptive_power <= 64))
        return FAIL(STATUS_INVALID, "the power of the purity must be from 0 to 64");
    if (options->by_view && (options->rerank || options->adaptive))
        return FAIL(STATUS_INVALID, "re-ranking and adaptive weights rank objects, not views");
    if (options->rerank && options->has_radius)
        return FAIL(STATUS_INVALID, "re-ranked distances depend on the collection, so a radius "
                                    "cannot be set for them");
    for (size_t index = 0; index < options->tag_count; index++)
        if (!options->tags || !options->tags[index])
            return FAIL(STATUS_INVALID, "a tag of the filter is missing");
    return STATUS_OK;
}

static status check_descriptor(const request *self, const pvdb_txn *txn, uint32_t id, bool by_view)
{
    const stored_settings *const stored = &txn->schema.settings;
    const char *const name = descriptors[id]->name;
    if (!(stored->members >> id & 1)) {
        pvdb_settings settings;
        char names[SETTINGS_NAMES_SIZE];
        settings_to_public(&settings, names, stored);
        return FAIL(STATUS_INCOMPATIBLE,
                    "the database has no descriptor %s; add it with `pivotdb reindex DB "
                    "--descriptors %s,%s`",
                    name, names, name);
    }
    if (descriptors[id]->shape && self->description->manifest.kind != PVDB_KIND_MESH)
        return FAIL(STATUS_INVALID,
                    "%s describes meshes, and the query is not one; give a mesh, or weigh "
                    "descriptors of views",
                    name);
    if (descriptors[id]->shape && (self->kind != PVDB_KIND_MESH || by_view))
        return FAIL(STATUS_INVALID,
                    "%s describes whole meshes, so it cannot rank photographed objects or views",
                    name);
    return settings_check_serves(&self->description->settings, stored, 1U << id);
}

status request_init(request *out, const pvdb_txn *txn, const pvdb_description *description,
                    const pvdb_query_options *options)
{
    *out = (request){.description = description};
    if (!description)
        return FAIL(STATUS_INVALID, "there is no query");
    const pvdb_kind own = description->manifest.kind;
    out->kind = options->kind == PVDB_KIND_DEFAULT ? own : options->kind;
    const bool by_shape = own == PVDB_KIND_MESH && out->kind == PVDB_KIND_MESH &&
                          !options->by_view && !options->pivots_only;
    if (options->weights)
        TRY(weights_parse(&out->weights, options->weights));
    else
        weights_equal(&out->weights,
                      by_shape ? txn->schema.meshes.shapes : txn->schema.meshes.views);
    metric_init(&out->run.asked.distance, &out->weights, &txn->schema.scales);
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
    prepared->measure = choose_measure(options, whole_object);
    prepared->stored_pivots_only = options->pivots_only;
    prepared->own_pivots_only = options->pivots_only && whole_object;
    prepared->scan = options->pruning & PVDB_SCAN;
    prepared->use_sketches = !(options->pruning & PVDB_NO_SKETCHES);
    prepared->use_pivots = !(options->pruning & PVDB_NO_PIVOTS);
    metric_init(&prepared->distance, &self->weights, &txn->schema.scales);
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
    record object;
    if (catalogue_get(&object, ((const tables *)context)->txn, id) != STATUS_OK)
        return result;
    return catalogue_blame(result, object.name);
}

static status locate(void *context, span *out, uint64_t id, bool shape)
{
    return table_peek(out, ((const tables *)context)->txn, shape ? TABLE_SHAPES : TABLE_VIEWS,
                      id_key(&id));
}

bool request_filter_passes(const attributes *object, const pvdb_query_options *options)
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
    TRY(catalogue_get(&object, from->txn, found->id));
    if (request_filter_passes(&object.attributes, from->options)) {
        found->name = object.name;
        found->label = object.attributes.label;
    }
    return STATUS_OK;
}

static void sign_filter(collection *out, const pvdb_query_options *options)
{
    uint64_t required = options->labelled_only ? SIGNATURE_LABELLED : 0;
    for (size_t index = 0; index < options->tag_count; index++)
        required |= signature_of_tag(options->tags[index]);
    out->signature_mask = required | (options->label ? SIGNATURE_LABEL_MASK : 0);
    out->signature_value = required | (options->label ? signature_of_label(options->label) : 0);
}

/* Whether the queries want every object, and are enough to repay a roster. */
static bool wants_roster(size_t count, const totals *stored, const pvdb_query_options *options)
{
    return count >= ROSTER_QUERIES && !options->has_radius && !options->pruning &&
           options->k >= (options->by_view ? stored->views : stored->photos + stored->meshes);
}

static status run_kind(search **searches, request *requests, size_t count, pvdb_kind kind,
                       pvdb_txn *txn, const pvdb_query_options *options)
{
    const bool whole = wants_roster(count, &txn->totals, options);
    size_t taken = 0;
    for (request *one = requests; one < requests + count; one++) {
        if (one->kind == kind) {
            TRY(request_prepare(one, txn, options));
            one->run.asked.scan |= whole;
            searches[taken++] = &one->run;
        }
    }
    if (taken == 0)
        return STATUS_OK;
    tables from = {txn, options};
    collection objects = {.context = &from, .locate = locate, .blame = blame, .admit = admit};
    sign_filter(&objects, options);
    TRY(block_table_list(&objects, txn, kind));
    const pvdb_work *const work = &options->work;
    /* LMDB lets threads share a snapshot, but not a write transaction. */
    return (whole ? roster_run : search_run)(
        searches, taken, &objects,
        &(search_work){txn->writing ? 1 : work->threads, work->progress, work->context, false});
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
    TRY(table_share(txn, TABLE_OBJECTS));
    TRY(table_share(txn, TABLE_VIEWS));
    TRY(table_share(txn, TABLE_SHAPES));
    search **const searches = calloc(count + 1, sizeof(search *));
    status result = searches ? STATUS_OK : FAIL_MEMORY();
    for (pvdb_kind kind = PVDB_KIND_PHOTO; result == STATUS_OK && kind <= PVDB_KIND_ANY; kind++)
        result = run_kind(searches, requests, count, kind, txn, options);
    free(searches);
    return result;
}
