/* The module's settings, and what surrounds each call: cleaning up, errors and cancelling. */
#include "bindings/postgres/extension.h"

#include <miscadmin.h>
#include <utils/guc.h>
#include <utils/snapmgr.h>

PG_MODULE_MAGIC;

#define SQL_VERSION "2" /* as in the control files */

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
    transaction_install();
}

void release_held(void)
{
    pvdb_txn_end(held.snapshot);
    pvdb_description_free(held.description);
    pvdb_results_free(held.results);
    pvdb_identification_free(held.identification);
    pvdb_evaluation_free(held.evaluation);
    pvdb_vectors_free(held.vectors);
    pvdb_info_free(held.info);
    pvdb_bytes_free(&held.bytes);
    free(held.listing);
    held = (holdings){0};
}

void keep_plan(SPIPlanPtr *plan, const char *statement, int count, Oid *types)
{
    if (*plan)
        return;
    SPIPlanPtr fresh = SPI_prepare(statement, count, types);
    if (SPI_keepplan(fresh) != 0)
        elog(ERROR, "cannot prepare \"%s\"", statement);
    *plan = fresh;
}

/* After a new module is installed, a database declares its functions with the old arguments until
 * the extension is updated. */
static void require_current_declarations(void)
{
    static bool are_current;
    if (are_current)
        return;
    SPI_connect();
    SPI_execute("SELECT extname FROM pg_catalog.pg_extension WHERE extversion "
                "OPERATOR(pg_catalog.<>) '" SQL_VERSION
                "' AND extname OPERATOR(pg_catalog.=) ANY ('{pivotdb,pivotdb_proxy}')",
                ActiveSnapshotSet(), 1);
    if (SPI_processed)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the extension is out of date: run ALTER EXTENSION %s UPDATE",
                       SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1)));
    SPI_finish();
    are_current = true;
}

Datum call_guarded(PGFunction body, FunctionCallInfo fcinfo)
{
    require_current_declarations();
    volatile Datum result = 0;
    PG_TRY();
    {
        result = body(fcinfo);
    }
    PG_CATCH();
    {
        release_held();
        transaction_leave(true);
        PG_RE_THROW();
    }
    PG_END_TRY();
    release_held();
    transaction_leave(false);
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
