/* The public search calls. A batch goes through the index a round of queries at a time. */
#include "db/query/request.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "db/query/options.h"

#include <stdlib.h>

/* These bound the memory that a round's probes take. */
enum { ROUND_QUERIES = 256, ROUND_VIEWS = 16384 };

typedef struct {
    pvdb_txn *txn;
    const pvdb_query_options *options;
    neighbourhoods *known;
    request *requests;
    pvdb_results **out;
    size_t count;
} query_round;

static status publish(void *context, size_t index, uint32_t worker)
{
    (void)worker;
    const query_round *const self = context;
    hit *hits;
    const size_t count = ranking_finish(&hits, &self->requests[index].run.found);
    return results_create(&self->out[index], &self->requests[index], self->txn,
                          (answer){hits, count}, self->options->brief);
}

static status answer_round(query_round *self, const pvdb_description *const *queries)
{
    const pvdb_query_options *const options = self->options;
    for (size_t index = 0; index < self->count; index++) {
        TRY(request_init(&self->requests[index], self->txn, queries[index], options));
        if (options->adaptive)
            TRY(request_adapt(&self->requests[index], self->txn, options));
    }
    TRY(options->rerank
            ? request_run_reranked(self->requests, self->count, self->known, self->txn, options)
            : request_run(self->requests, self->count, self->txn, options));
    const bool alone = self->count == 1 || self->txn->writing;
    return parallel_for(self->count, alone ? 1 : parallel_threads(options->work.threads), publish,
                        self);
}

static status run_round(query_round *self, const pvdb_description *const *queries)
{
    const double start = milliseconds_now();
    self->requests = calloc(self->count, sizeof *self->requests);
    if (!self->requests)
        return FAIL_MEMORY();
    const status result = answer_round(self, queries);
    for (size_t index = 0; index < self->count; index++)
        request_free(&self->requests[index]);
    free(self->requests);
    const double share = (milliseconds_now() - start) / (double)self->count;
    for (size_t index = 0; result == STATUS_OK && index < self->count; index++)
        self->out[index]->stats.milliseconds = share;
    return result;
}

static size_t round_size(const pvdb_description *const *queries, size_t left)
{
    size_t count = 0;
    for (size_t views = 0; count < MIN(left, ROUND_QUERIES) && views < ROUND_VIEWS; count++)
        views += queries[count] ? queries[count]->manifest.view_count : 0;
    return count;
}

static status run_rounds(pvdb_results **out, pvdb_txn *txn, const pvdb_description *const *queries,
                         size_t count, pvdb_query_options options)
{
    TRY(txn_check_readable(txn));
    TRY(settings_check_current(&txn->schema.settings));
    TRY(query_options_check(&options));
    outer_progress progress = {options.work, 0, count};
    if (count > 1)
        options.work = outer_progress_work(&progress);
    neighbourhoods known = {0};
    status result = STATUS_OK;
    while (result == STATUS_OK && progress.done < count) {
        query_round round = {txn,
                             &options,
                             &known,
                             NULL,
                             out + progress.done,
                             round_size(queries + progress.done, count - progress.done)};
        result = run_round(&round, queries + progress.done);
        progress.done += round.count;
    }
    buffer_free(&known.lists);
    return result;
}

pvdb_status pvdb_search_batch(pvdb_results **out, pvdb_txn *txn,
                              const pvdb_description *const *queries, size_t count,
                              const pvdb_query_options *options)
{
    for (size_t index = 0; index < count; index++)
        out[index] = NULL;
    const status result =
        run_rounds(out, txn, queries, count, options ? *options : (pvdb_query_options){0});
    for (size_t index = 0; result != STATUS_OK && index < count; index++) {
        pvdb_results_free(out[index]);
        out[index] = NULL;
    }
    return result;
}

pvdb_status pvdb_search(pvdb_results **out, pvdb_txn *txn, const pvdb_description *description,
                        const pvdb_query_options *options)
{
    return pvdb_search_batch(out, txn, &description, 1, options);
}
