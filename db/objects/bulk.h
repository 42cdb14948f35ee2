/* One addition of pvdb_add_many on its way into the database. bulk.c has the threads. */
#ifndef PIVOTDB_BULK_H
#define PIVOTDB_BULK_H

#include "db/describe/description.h"

typedef struct {
    size_t index; /* among the additions */
    bool finished;
    pvdb_description *description;
    buffer *packed; /* what source_pack made of each of its sources, or NULL */
    uint32_t packed_count;
    size_t size; /* of those two */
    status result;
    pvdb_outcome outcome;
    char *text; /* the failure's message, or what outcome.same_as points to */
} bulk_job;

/* Called with the options' context in the transaction that is about to store an addition. A failure
 * is that addition's alone. */
typedef status bulk_precondition(void *context, pvdb_txn *txn, size_t index);

/* pvdb_add_many. The precondition may be NULL. */
status bulk_add(pvdb *db, const pvdb_addition *additions, size_t count,
                const pvdb_bulk_options *options, bulk_precondition *precondition);

typedef struct {
    pvdb *db;
    const pvdb_addition *additions;
    pvdb_bulk_options options;
    bulk_precondition *precondition;
    void *foreseen; /* a tsearch tree of the contents that a dry run would have stored */
    status first_failure;
    char *first_message;
} bulk_store;

status bulk_store_begin(bulk_store *out, pvdb *db, const pvdb_addition *additions,
                        const pvdb_bulk_options *options);

/* On any thread. A failure goes into the job. */
void bulk_describe(bulk_job *job, const bulk_store *store, const pvdb_work *work);

/* Stores the jobs in one transaction and reports them. Fails only if the database does, or if
 * `waiting` cancels the wait for its lock. */
status bulk_store_batch(bulk_store *store, bulk_job *jobs, size_t count, const pvdb_work *waiting);

/* `result` if that is a failure, or else the first failure of a job. */
status bulk_store_end(bulk_store *store, status result);

void bulk_job_free(bulk_job *job);

#endif
