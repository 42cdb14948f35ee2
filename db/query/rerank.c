/* The neighbour lists that re-ranking needs, from exact searches in the same snapshot and under the
 * same filter. Nothing is stored, so nothing goes stale as objects come and go.
 *
 * In a small collection a list is drawn from all objects, and the queries of a batch share it. In a
 * large one that would take a hundred searches, so it is drawn from the query's own neighbourhood.
 */
#include "index/rerank.h"
#include "db/objects/catalogue.h"
#include "db/query/request.h"

#include <stdlib.h>

enum { LISTS_AT_ONCE = 128, SMALL_COLLECTION = 2000, NEIGHBOURHOOD = 200 };

/* Lists and plain ids both start with the id. */
static int compare_ids(const void *a, const void *b)
{
    const uint64_t left = load_u64(a), right = load_u64(b);
    return (left > right) - (left < right);
}

static const neighbour_list *find_list(const neighbourhoods *known, uint64_t id)
{
    const size_t count = known->lists.size / sizeof(neighbour_list);
    return count ? bsearch(&id, known->lists.data, count, sizeof(neighbour_list), compare_ids)
                 : NULL;
}

static bool lists_serve(const neighbourhoods *known, const request *asked)
{
    bool same = known->kind == asked->kind && known->how == asked->run.asked.measure;
    for (size_t id = 0; id < DESCRIPTOR_MAX; id++)
        for (size_t part = 0; part < DESCRIPTOR_MAX_PARTS; part++)
            same &= known->weights.of[id][part] == asked->weights.of[id][part];
    return same;
}

static size_t pool_of(hit **out, request *asked)
{
    const size_t count = ranking_finish(out, &asked->run.found);
    return MIN(count, RERANK_POOL);
}

/* The members of the requests' pools that have no list yet, each once. */
static status list_missing(buffer *ids, const neighbourhoods *known, request *requests,
                           size_t count)
{
    for (request *asked = requests; asked < requests + count; asked++) {
        hit *pool;
        const size_t size = pool_of(&pool, asked);
        for (size_t member = 0; member < size; member++)
            if (!find_list(known, pool[member].id))
                buffer_put_u64(ids, pool[member].id);
    }
    TRY(buffer_status(ids));
    uint64_t *const all = (uint64_t *)ids->data;
    size_t kept = 0;
    if (all)
        qsort(all, ids->size / sizeof *all, sizeof *all, compare_ids);
    for (size_t index = 0; all && index < ids->size / sizeof *all; index++)
        if (kept == 0 || all[kept - 1] != all[index])
            all[kept++] = all[index];
    ids->size = kept * sizeof *all;
    return STATUS_OK;
}

typedef struct {
    neighbourhoods *known;
    pvdb_txn *txn;
    pvdb_query_options options;
    answer among;          /* the objects that lists are drawn from; none for all */
    search_counts *counts; /* that the searches' work is added to */
    pvdb_description *members[LISTS_AT_ONCE];
    request searches[LISTS_AT_ONCE];
} list_maker;

static status search_lists(list_maker *self, const uint64_t *ids, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        record object;
        TRY(catalogue_get(&object, self->txn, ids[index]));
        TRY(description_fetch(&self->members[index], self->txn, &object));
        self->searches[index] = (request){.description = self->members[index],
                                          .kind = self->known->kind,
                                          .weights = self->known->weights,
                                          .run.excluded = ids[index]};
    }
    TRY(self->among.count
            ? request_run_among(self->searches, count, self->among, self->txn, &self->options)
            : request_run(self->searches, count, self->txn, &self->options));
    for (size_t index = 0; index < count; index++) {
        search *const done = &self->searches[index].run;
        hit *hits;
        neighbour_list list = {.id = ids[index],
                               .count = (uint32_t)ranking_finish(&hits, &done->found)};
        for (size_t place = 0; place < list.count; place++) {
            list.ids[place] = hits[place].id;
            list.distances[place] = hits[place].distance;
        }
        buffer_put(&self->known->lists, &list, sizeof list);
        done->counts.objects = 0;
        search_counts_add(self->counts, &done->counts);
    }
    return buffer_status(&self->known->lists);
}

static status make_lists(list_maker *self, const uint64_t *ids, size_t count)
{
    for (size_t first = 0; first < count; first += LISTS_AT_ONCE) {
        memset(self->members, 0, sizeof self->members);
        memset(self->searches, 0, sizeof self->searches);
        const size_t size = MIN(count - first, LISTS_AT_ONCE);
        const status result = search_lists(self, ids + first, size);
        for (size_t index = 0; index < size; index++) {
            request_free(&self->searches[index]);
            pvdb_description_free(self->members[index]);
        }
        TRY(result);
    }
    buffer *const lists = &self->known->lists;
    if (count > 0)
        qsort(lists->data, lists->size / sizeof(neighbour_list), sizeof(neighbour_list),
              compare_ids);
    return STATUS_OK;
}

static bool is_large(const pvdb_txn *txn)
{
    return totals_objects(&txn->totals) > SMALL_COLLECTION;
}

/* For requests that the same lists serve. The first is charged with the searches. */
static status complete_lists(neighbourhoods *known, request *requests, size_t count, pvdb_txn *txn,
                             const pvdb_query_options *options)
{
    buffer ids = {0};
    list_maker *const maker = malloc(sizeof *maker);
    status result = maker ? list_missing(&ids, known, requests, count) : FAIL_MEMORY();
    if (result == STATUS_OK) {
        maker->known = known;
        maker->txn = txn;
        maker->among = (answer){0};
        if (is_large(txn)) {
            hit *hits;
            const size_t found = ranking_finish(&hits, &requests->run.found);
            maker->among = (answer){hits, MIN(found, NEIGHBOURHOOD)};
        }
        maker->counts = &requests->run.counts;
        maker->options = *options;
        maker->options.k = RERANK_NEIGHBOURS;
        maker->options.measure = (pvdb_measure)(PVDB_MEASURE_HAUSDORFF + (uint32_t)known->how);
        result = make_lists(maker, (const uint64_t *)ids.data, ids.size / sizeof(uint64_t));
    }
    free(maker);
    buffer_free(&ids);
    return result;
}

static status rerank_one(request *asked, const neighbourhoods *known, uint64_t k)
{
    hit *pool;
    const neighbour_list *lists[RERANK_POOL];
    const size_t size = pool_of(&pool, asked);
    for (size_t member = 0; member < size; member++)
        lists[member] = find_list(known, pool[member].id);
    asked->run.found.k = k;
    return rerank_pool(pool, lists, size, asked->run.excluded, &asked->run.asked.distance);
}

status request_run_reranked(request *requests, size_t count, neighbourhoods *known, pvdb_txn *txn,
                            const pvdb_query_options *options)
{
    const uint64_t k = options->k ? options->k : DEFAULT_K;
    pvdb_query_options wide = *options;
    wide.k = MAX(k, is_large(txn) ? NEIGHBOURHOOD : RERANK_POOL);
    TRY(request_run(requests, count, txn, &wide));

    for (size_t first = 0, end = 0; first < count; first = end) {
        const request *const asked = &requests[first];
        if (!lists_serve(known, asked) || is_large(txn)) {
            known->lists.size = 0;
            *known = (neighbourhoods){asked->kind, asked->run.asked.measure, asked->weights,
                                      known->lists};
        }
        end++;
        while (end < count && lists_serve(known, &requests[end]) && !is_large(txn))
            end++;
        TRY(complete_lists(known, requests + first, end - first, txn, options));
        for (size_t index = first; index < end; index++)
            TRY(rerank_one(&requests[index], known, k));
    }
    return STATUS_OK;
}
