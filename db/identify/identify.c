/* The public calls that identify. A batch is answered a round of queries at a time: the searches
 * of each in turn, which use threads by themselves, and then the rest side by side. */
#include "db/identify/answer.h"

#include "base/clock.h"
#include "db/work.h"

enum { ROUND_QUERIES = 64 };

typedef struct {
    const gatherer *from;
    const pvdb_work *inner_work; /* told of the pictures of a lone query; else NULL */
    pvdb_identification **out;
    findings found[ROUND_QUERIES];
    size_t count;
} query_round;

static status answer_task(void *context, size_t index, uint32_t worker)
{
    (void)worker;
    query_round *const self = context;
    TRY(gather_pairs(&self->found[index], self->from, self->inner_work));
    return answer_create(&self->out[index], &self->found[index], self->from);
}

static status answer_round(query_round *self)
{
    const pvdb_txn *const txn = self->from->txn;
    const double start = milliseconds_now();
    for (size_t index = 0; index < self->count; index++)
        TRY(gather_neighbours(&self->found[index], self->from));
    /* LMDB lets threads share a snapshot, but not a write transaction. */
    const bool alone = self->count == 1 || txn->writing;
    TRY(parallel_for(self->count, alone ? 1 : work_threads(&self->from->options.work), answer_task,
                     self));
    const double share = (milliseconds_now() - start) / (double)self->count;
    for (size_t index = 0; index < self->count; index++)
        self->out[index]->milliseconds = share;
    return STATUS_OK;
}

static status answer_all(pvdb_identification **out, const gatherer *from,
                         const pvdb_description *const *queries, size_t count)
{
    const pvdb_work *const work = &from->options.work;
    for (size_t done = 0; done < count; done += ROUND_QUERIES) {
        TRY(work_report(count > 1 ? work : NULL, done, count, "identifying"));
        query_round round = {.from = from,
                             .inner_work = count == 1 ? work : NULL,
                             .out = out + done,
                             .count = MIN(count - done, ROUND_QUERIES)};
        for (size_t index = 0; index < round.count; index++)
            round.found[index].query = queries[done + index];
        const status result = answer_round(&round);
        for (size_t index = 0; index < round.count; index++)
            findings_free(&round.found[index]);
        TRY(result);
    }
    return STATUS_OK;
}

pvdb_status pvdb_identify_batch(pvdb_identification **out, pvdb_txn *txn,
                                const pvdb_description *const *queries, size_t count,
                                const pvdb_query_options *options)
{
    for (size_t index = 0; index < count; index++)
        out[index] = NULL;
    gatherer from;
    status result = gatherer_open(&from, txn, options);
    if (result == STATUS_OK)
        result = answer_all(out, &from, queries, count);
    gatherer_close(&from);
    for (size_t index = 0; result != STATUS_OK && index < count; index++) {
        pvdb_identification_free(out[index]);
        out[index] = NULL;
    }
    return result;
}

pvdb_status pvdb_identify(pvdb_identification **out, pvdb_txn *txn,
                          const pvdb_description *pictures, const pvdb_query_options *options)
{
    return pvdb_identify_batch(out, txn, &pictures, 1, options);
}
