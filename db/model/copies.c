/* A second search, by shape alone and within a small radius, finds the copies. Leaving a term out
 * only brings a mesh nearer, so the k nearest are among the k of the first search and those. */
#include "db/model/copies.h"

#include "descriptors/model/model_descriptor.h"

#include <stdlib.h>

/* The share of the shapes in the request's distance if a model has some of the rest; else 0. */
static double shape_share(const request *asked, const descriptor_list *list)
{
    const metric *const distance = &asked->run.asked.distance;
    double share = 0;
    for (uint32_t index = distance->view_terms; index < distance->count; index++)
        share += distance->terms[index].weight;
    return distance->members & model_member(list) ? share : 0;
}

static int compare_ids(const void *left, const void *right)
{
    const hit *const a = left, *const b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static status merge(request *into, request *from, double share, const pvdb_query_options *options)
{
    hit *copies, *hits;
    const size_t found = ranking_finish(&copies, &from->run.found);
    const metric *const distance = &into->run.asked.distance;
    const uint32_t limit = metric_limit(distance, options->has_radius ? options->radius : DBL_MAX);
    from->run.counts.objects = 0;
    search_counts_add(&into->run.counts, &from->run.counts);
    if (found == 0)
        return STATUS_OK;
    qsort(copies, found, sizeof *copies, compare_ids);

    ranking before = into->run.found;
    const size_t count = ranking_finish(&hits, &before);
    ranking_init(&into->run.found, before.k, limit);
    status result = STATUS_OK;
    for (hit *one = hits; result == STATUS_OK && one < hits + count; one++)
        if (!bsearch(one, copies, found, sizeof *copies, compare_ids))
            result = ranking_offer(&into->run.found, one);
    for (hit *one = copies; result == STATUS_OK && one < copies + found; one++) {
        const double by_shape = key_distance(&from->run.asked.distance, one->distance);
        one->distance = key_of_number(distance, share * by_shape);
        one->sketches = (view_sketches){0};
        result = ranking_offer(&into->run.found, one);
    }
    ranking_free(&before);
    return result;
}

status model_rank_copies(request *requests, size_t count, pvdb_txn *txn,
                         const pvdb_query_options *options)
{
    const descriptor_list *const list = &txn->schema.settings.descriptors;
    if (options->weights || options->adaptive || !model_member(list))
        return STATUS_OK;
    request *const by_shape = calloc(count + 1, sizeof *by_shape), *end = by_shape;
    if (!by_shape)
        return FAIL_MEMORY();
    for (const request *one = requests; one < requests + count; one++) {
        if (shape_share(one, list) > 0) {
            *end = (request){.description = one->description,
                             .kind = one->kind,
                             .run.excluded = one->run.excluded};
            weights_equal(&end++->weights, list, list->shapes);
        }
    }
    pvdb_query_options near = *options;
    near.weights = ""; /* the requests have theirs; this ends the recursion */
    near.k = options->k || options->has_radius ? options->k : DEFAULT_K;
    near.has_radius = true;
    near.radius = PVDB_MESH_RADIUS;
    status result = request_run(by_shape, (size_t)(end - by_shape), txn, &near);
    for (request *one = requests, *next = by_shape; next < end; one++) {
        const double share = shape_share(one, list);
        if (share > 0 && result == STATUS_OK)
            result = merge(one, next, share, options);
        if (share > 0)
            request_free(next++);
    }
    free(by_shape);
    return result;
}
