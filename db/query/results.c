/* Copying hits out of the transaction, and explaining each: its closest pair of views, and the
 * distance in each descriptor. */
#include "db/query/request.h"

#include "db/filter/dimensions.h"
#include "db/objects/catalogue.h"
#include "db/parts/part_table.h"
#include "db/query/lookup.h"
#include "db/query/weights.h"
#include "index/hausdorff.h"

#include <stdlib.h>

typedef struct {
    pvdb_results results;
    const char *descriptors[MAX_TERMS];
    char term_names[MAX_TERMS][TERM_NAME_SIZE];
    double weights[MAX_TERMS];
    double *distances; /* for each match and term */
    char *texts;
    pvdb_match matches[];
} owned_results;

static pvdb_kind kind_of(const hit *found)
{
    return found->layout->shapes            ? PVDB_KIND_MESH
           : layout_sketched(found->layout) ? PVDB_KIND_PHOTO
                                            : PVDB_KIND_VECTORS;
}

static void measure_terms(double *out, const query *prepared, const features *object,
                          view_pair pair)
{
    for (uint32_t index = 0; index < prepared->distance.count; index++) {
        const term *const one = &prepared->distance.terms[index];
        const descriptor_type *const row = one->type;
        const uint32_t offset = object->layout->offset[one->id];
        uint32_t steps;
        if (!row->shape)
            probes_measure(&steps, &prepared->views, one->id,
                           features_view(object, pair.place[COLUMN]) + offset, pair.place[ROW], 1);
        else
            steps = row->shape->distance(prepared->shape.of[one->id], object->shape + offset,
                                         one->part, DISTANCE_NONE);
        out[index] = measured_distance(row, steps);
    }
}

typedef struct {
    const pvdb_txn *txn;
    const query *prepared;
    const query *of_views; /* the prepared, or one with view descriptors if that has none */
    hausdorff_table table;
} explainer;

static status explain(pvdb_match *out, double *distances, explainer *self, const hit *found)
{
    features object;
    record stored;
    TRY(features_fetch(&object, self->txn, found->id, out->kind));
    TRY(catalogue_get(&stored, self->txn, found->id));
    view_pair pair = {{0, 0}};
    if (self->prepared->measure == MEASURE_BY_VIEW) {
        pair = hausdorff_closest_to(&self->table, self->prepared, &object, found->place);
    } else if (self->of_views->distance.view_terms) {
        TRY(hausdorff_begin(&self->table, self->of_views, &object, &found->sketches));
        pair = hausdorff_closest(&self->table);
    }
    out->view = features_number(&object, pair.place[COLUMN]);
    out->query_view = features_number(&self->prepared->own, pair.place[ROW]);
    out->view_name = manifest_at(&stored.manifest, out->view).name;
    out->descriptor_distances = distances;
    if (out->part.number) {
        body_records bodies;
        TRY(body_records_read(&bodies, &object));
        object.shape = body_records_shape(&bodies, out->part.number - 1);
    }
    measure_terms(distances, self->prepared, &object, pair);
    return STATUS_OK;
}

/* Meshes that were ranked by shape are shown by the renders that look most alike. */
static status ask_by_views(query *out, const request *asked, const schema *stored)
{
    part_values weights;
    const descriptor_set common = layout_sketched(&asked->run.asked.own_layout);
    *out = (query){.own = asked->run.asked.own, .use_sketches = true, .use_pivots = true};
    if (!common)
        return STATUS_OK;
    weights_equal(&weights, &stored->meshes.list, common);
    metric_init(&out->distance, &stored->meshes.list, &weights, &stored->scales);
    return query_prepare(out, &stored->meshes);
}

static status explain_all(owned_results *out, request *asked, const pvdb_txn *txn, answer found)
{
    const query *const prepared = &asked->run.asked;
    out->distances = malloc((found.count * prepared->distance.count + 1) * sizeof *out->distances);
    if (!out->distances)
        return FAIL_MEMORY();
    query by_views = {0};
    explainer self = {txn, prepared, prepared->distance.view_terms ? prepared : &by_views, {0}};
    status result =
        self.of_views == prepared ? STATUS_OK : ask_by_views(&by_views, asked, &txn->schema);
    for (size_t index = 0; result == STATUS_OK && index < found.count; index++)
        result = catalogue_blame(explain(&out->matches[index],
                                         out->distances + index * prepared->distance.count, &self,
                                         &found.hits[index]),
                                 found.hits[index].name);
    asked->run.counts.distances += self.table.distances;
    hausdorff_free(&self.table);
    query_free(&by_views);
    return result;
}

/* Points the matches' texts at copies, once their total size is known. */
static status own_texts(owned_results *out)
{
    size_t size = 1;
    for (char *next = NULL;; next = out->texts) {
        for (pvdb_match *match = out->matches; match < out->matches + out->results.count; match++) {
            const char **const texts[] = {&match->name, &match->label, &match->view_name,
                                          &match->metadata, &match->source};
            for (size_t index = 0; index < COUNT_OF(texts); index++) {
                const size_t length = *texts[index] ? strlen(*texts[index]) + 1 : 0;
                size += length;
                if (next && length) {
                    *texts[index] = memcpy(next, *texts[index], length);
                    next += length;
                }
            }
        }
        if (out->texts)
            return STATUS_OK;
        if (!(out->texts = malloc(size)))
            return FAIL_MEMORY();
    }
}

static status add_attributes(pvdb_match *out, const pvdb_txn *txn, uint64_t id)
{
    record stored;
    TRY(lookup_record(&stored, txn, id));
    out->source = *stored.attributes.source ? stored.attributes.source : NULL;
    out->metadata = *stored.attributes.metadata ? stored.attributes.metadata : NULL;
    manifest_dimensions(out->dimensions, &stored.manifest);
    return STATUS_OK;
}

static status add_part(pvdb_part *out, const pvdb_txn *txn, const hit *found)
{
    body_records bodies;
    TRY(part_table_bodies(&bodies, txn, found->id));
    const body_facts facts = body_records_facts(&bodies, found->place - 1);
    *out = (pvdb_part){.number = found->place, .copies = (uint32_t)facts.copies};
    memcpy(out->centre, facts.centre, sizeof out->centre);
    extent_dimensions(out->dimensions, facts.extent);
    return STATUS_OK;
}

static status fill(owned_results *out, request *asked, const pvdb_txn *txn, answer found,
                   bool brief)
{
    const query *const prepared = &asked->run.asked;
    for (uint32_t index = 0; index < prepared->distance.count; index++) {
        term_name(out->term_names[index], &prepared->own_layout.list,
                  &prepared->distance.terms[index]);
        out->descriptors[index] = out->term_names[index];
        out->weights[index] = prepared->distance.terms[index].weight;
    }
    for (size_t index = 0; index < found.count; index++) {
        const hit *const one = &found.hits[index];
        out->matches[index] =
            (pvdb_match){.name = one->name,
                         .label = *one->label ? one->label : NULL,
                         .kind = kind_of(one),
                         .distance = key_distance(&prepared->distance, one->distance),
                         .view = one->view};
        TRY(catalogue_blame(add_attributes(&out->matches[index], txn, one->id), one->name));
        if (one->place && prepared->measure != MEASURE_BY_VIEW)
            TRY(catalogue_blame(add_part(&out->matches[index].part, txn, one), one->name));
    }
    if (!brief)
        TRY(explain_all(out, asked, txn, found));
    const search_counts *const counts = &asked->run.counts;
    out->results = (pvdb_results){
        .matches = out->matches,
        .count = found.count,
        .exact = asked->run.recall == 0,
        .measure = prepared->measure == MEASURE_BY_VIEW
                       ? PVDB_MEASURE_DEFAULT
                       : (pvdb_measure)(PVDB_MEASURE_HAUSDORFF + (uint32_t)prepared->measure),
        .descriptors = out->descriptors,
        .weights = out->weights,
        .descriptor_count = prepared->distance.count,
        .stats = {counts->objects, counts->sketched, counts->compared, counts->distances, 0}};
    return own_texts(out);
}

status results_create(pvdb_results **out, request *asked, const pvdb_txn *txn, answer found,
                      bool brief)
{
    owned_results *const owned = malloc(sizeof *owned + found.count * sizeof(pvdb_match));
    if (!owned)
        return FAIL_MEMORY();
    owned->distances = NULL;
    owned->texts = NULL;
    *out = &owned->results; /* the caller frees it, also after a failure */
    return fill(owned, asked, txn, found, brief);
}

void pvdb_results_free(pvdb_results *results)
{
    owned_results *const owned = (owned_results *)results;
    if (owned) {
        free(owned->distances);
        free(owned->texts);
    }
    free(owned);
}
