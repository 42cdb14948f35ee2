/* The module's settings, and what surrounds each call: cleaning up, errors and cancelling. */
#include "bindings/postgres/extension.h"

#include <miscadmin.h>
#include <utils/guc.h>

PG_MODULE_MAGIC;

holdings held;
char *shard_directory;
static int threads;

void _PG_init(void);
void _PG_init(void)
{
    DefineCustomStringVariable("pivotdb.directory", "The folder that holds the shards' files.",
                               "A relative path starts at the data directory.", &shard_directory,
                               "pivotdb", PGC_SIGHUP, 0, NULL, NULL, NULL);
    DefineCustomIntVariable("pivotdb.threads", "The threads that one search or description uses.",
                            "0 is one for each processor.", &threads, 0, 0, 256, PGC_USERSET, 0,
                            NULL, NULL, NULL);
    MarkGUCPrefixReserved("pivotdb");
}

void release_held(void)
{
    pvdb_txn_end(held.txn);
    pvdb_description_free(held.description);
    pvdb_results_free(held.results);
    pvdb_info_free(held.info);
    pvdb_bytes_free(&held.bytes);
    free(held.listing);
    held = (holdings){0};
}

Datum call_guarded(PGFunction body, FunctionCallInfo fcinfo)
{
    volatile Datum result = 0;
    PG_TRY();
    {
        result = body(fcinfo);
    }
    PG_CATCH();
    {
        release_held();
        PG_RE_THROW();
    }
    PG_END_TRY();
    release_held();
    return result;
}

void require(pvdb_status status)
{
    static const int states[] = {
        [PVDB_INVALID] = ERRCODE_INVALID_PARAMETER_VALUE,
        [PVDB_BAD_INPUT] = ERRCODE_DATA_EXCEPTION,
        [PVDB_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED,
        [PVDB_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
        [PVDB_NOT_FOUND] = ERRCODE_UNDEFINED_OBJECT,
        [PVDB_EXISTS] = ERRCODE_UNIQUE_VIOLATION,
        [PVDB_INCOMPATIBLE] = ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
        [PVDB_DAMAGED] = ERRCODE_DATA_CORRUPTED,
        [PVDB_BUSY] = ERRCODE_OBJECT_IN_USE,
        [PVDB_SYSTEM] = ERRCODE_SYSTEM_ERROR,
        [PVDB_NO_MEMORY] = ERRCODE_OUT_OF_MEMORY,
        [PVDB_CANCELLED] = ERRCODE_QUERY_CANCELED,
    };
    if (status == PVDB_OK)
        return;
    /* The server knows whether it was a user, a timeout or a shutdown. */
    if (status == PVDB_CANCELLED)
        CHECK_FOR_INTERRUPTS();
    ereport(ERROR, errcode(states[status]), errmsg("%s", spell(pvdb_error_message())));
}

bool statement_cancelled(void)
{
    return QueryCancelPending || ProcDiePending;
}

static bool keep_going(void *context, uint64_t done, uint64_t total)
{
    (void)context, (void)done, (void)total;
    return !statement_cancelled();
}

pvdb_work statement_work(void)
{
    return (pvdb_work){.threads = (uint32_t)threads, .progress = keep_going};
}
