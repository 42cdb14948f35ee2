/* Adaptive weights, after Bustos et al. (purity) and Ohbuchi and Hata (purity*).
 *
 * A descriptor suits a query if the query's nearest objects under it agree on a label. The labels
 * are those of other stored objects, whatever the filter: the query's own is never read. */
#include "db/query/request.h"

#include <math.h>
#include <stdlib.h>

/* Chosen on the training half of the Princeton Shape Benchmark. */
enum { DEFAULT_DEPTH = 7, DEFAULT_POWER = 2 };

static int compare_labels(const void *a, const void *b)
{
    return strcmp(((const hit *)a)->label, ((const hit *)b)->label);
}

/* The largest number of hits that share a label. */
static double purity_of(ranking *found)
{
    hit *hits;
    const size_t count = ranking_finish(&hits, found);
    if (count > 1)
        qsort(hits, count, sizeof *hits, compare_labels);
    size_t longest = 0;
    for (size_t index = 0, run = 0; index < count; index++) {
        run = index > 0 && compare_labels(&hits[index - 1], &hits[index]) == 0 ? run + 1 : 1;
        longest = MAX(longest, run);
    }
    return (double)longest;
}

static status reweigh(request *self, request *trials, const pvdb_query_options *options)
{
    const metric *const distance = &self->run.asked.distance;
    const double power = options->adaptive_power > 0 ? options->adaptive_power : DEFAULT_POWER;
    double purities[MAX_TERMS], purest = 0;
    for (uint32_t index = 0; index < distance->count; index++) {
        purities[index] = purity_of(&trials[index].run.found);
        purest = MAX(purest, purities[index]);
        search_counts_add(&self->run.counts, &trials[index].run.counts);
    }
    self->run.counts.objects = 0;
    if (purest == 0)
        return FAIL(STATUS_INVALID, "adaptive weights come from the labels of other stored "
                                    "objects, and none has a label");
    /* If no descriptor finds two objects that agree, there is nothing to adapt to. */
    for (uint32_t index = 0; index < distance->count && purest > 1; index++) {
        const term *const one = &distance->terms[index];
        self->weights.of[one->id][one->part] =
            one->weight * (options->adaptive == PVDB_ADAPTIVE_PURITY
                               ? purities[index] - 1
                               : pow(purities[index] / purest, power));
    }
    return STATUS_OK;
}

status request_adapt(request *self, pvdb_txn *txn, const pvdb_query_options *options)
{
    const metric *const distance = &self->run.asked.distance;
    request *const trials = calloc(distance->count, sizeof *trials);
    if (!trials)
        return FAIL_MEMORY();
    for (uint32_t index = 0; index < distance->count; index++) {
        const term *const one = &distance->terms[index];
        trials[index].description = self->description;
        trials[index].kind = self->kind;
        trials[index].run.excluded = self->run.excluded;
        trials[index].weights.of[one->id][one->part] = 1;
    }
    const pvdb_query_options nearest = {.k = options->adaptive_depth ? options->adaptive_depth
                                                                     : DEFAULT_DEPTH,
                                        .measure = options->measure,
                                        .pivots_only = options->pivots_only,
                                        .labelled_only = true,
                                        .pruning = options->pruning,
                                        .work = options->work};
    status result = request_run(trials, distance->count, txn, &nearest);
    if (result == STATUS_OK)
        result = reweigh(self, trials, options);
    for (uint32_t index = 0; index < distance->count; index++)
        request_free(&trials[index]);
    free(trials);
    return result;
}
