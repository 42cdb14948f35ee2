/* The C side of bench.py: the same query, as a C program makes it. */
#include "db/pivotdb.h"

#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* A snapshot and a search, with the picture at `photo` described first if there is no `ready`. */
static bool ask(pvdb *db, const pvdb_description *ready, const char *photo, uint64_t k)
{
    const pvdb_query_options options = {.k = k, .work.threads = 1};
    pvdb_description *own = NULL;
    pvdb_txn *txn = NULL;
    pvdb_results *results = NULL;
    const bool done =
        (ready || !pvdb_describe(&own, db, &(pvdb_input){.path = photo}, 1, &options.work)) &&
        !pvdb_read_begin(&txn, db) && !pvdb_search(&results, txn, ready ? ready : own, &options) &&
        results->count == k;
    pvdb_results_free(results);
    pvdb_txn_end(txn);
    pvdb_description_free(own);
    return done;
}

/* Processor seconds for `count` queries, or -1 if one fails. */
__attribute__((visibility("default"))) double time_queries(const char *path, const char *photo,
                                                           int described, int k, int count)
{
    pvdb *db;
    pvdb_description *ready = NULL;
    bool done = !pvdb_open(&db, path, PVDB_OPEN_READ, NULL) &&
                !pvdb_describe(&ready, db, &(pvdb_input){.path = photo}, 1, NULL) &&
                ask(db, ready, photo, k);
    const double start = now();
    for (int round = 0; done && round < count; round++)
        done = ask(db, described ? ready : NULL, photo, k);
    const double seconds = now() - start;
    pvdb_description_free(ready);
    pvdb_close(db);
    return done ? seconds : -1;
}
