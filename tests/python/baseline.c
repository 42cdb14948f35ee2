/* The C side of bench.py: the same query, as a C program makes it. */
#include "db/pivotdb.h"

#include <stdio.h>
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
        (ready || !pvdb_describe_for(&own, PVDB_PURPOSE_SEARCH, db, NULL,
                                     &(pvdb_input){.path = photo}, 1, &options.work)) &&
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

/* ---- The C side of tests/postgres/features.py. Each call returns whether it succeeded. ---- */

#pragma GCC visibility push(default)

enum { MOST_QUERIES = 100 };
static pvdb *opened;

/* Closes the database that was open, and opens the one at `path`, if any. */
bool use(const char *path)
{
    pvdb_close(opened);
    opened = NULL;
    return !path || !pvdb_open(&opened, path, PVDB_OPEN_WRITE, NULL);
}

static bool describe_row(pvdb_description **out, const float *rows, int row, uint32_t dimensions)
{
    const pvdb_vectors vectors = {rows + (size_t)row * dimensions, 1, dimensions};
    return !pvdb_describe(out, opened, &(pvdb_input){.vectors = &vectors}, 1, NULL);
}

static bool search_and_free(pvdb_description **queries, int count, const char *where)
{
    const pvdb_query_options options = {.where = where, .work.threads = 1};
    pvdb_results *results[MOST_QUERIES] = {0};
    pvdb_txn *txn = NULL;
    const bool done = !pvdb_read_begin(&txn, opened) &&
                      !pvdb_search_batch(results, txn, (const pvdb_description *const *)queries,
                                         (size_t)count, &options);
    for (int index = 0; index < count; index++) {
        pvdb_results_free(results[index]);
        pvdb_description_free(queries[index]);
    }
    pvdb_txn_end(txn);
    return done;
}

bool search_rows(const float *rows, int count, uint32_t dimensions, const char *where)
{
    pvdb_description *queries[MOST_QUERIES];
    bool done = count <= MOST_QUERIES;
    for (int row = 0; done && row < count; row++)
        done = describe_row(&queries[row], rows, row, dimensions);
    return done && search_and_free(queries, count, where);
}

/* In one transaction, under the names "PREFIX0", "PREFIX1" and so on. */
bool add_rows(const float *rows, int count, uint32_t dimensions, const char *prefix)
{
    pvdb_txn *txn;
    bool done = !pvdb_write_begin(&txn, opened);
    for (int row = 0; done && row < count; row++) {
        char name[64];
        pvdb_description *description;
        snprintf(name, sizeof name, "%s%d", prefix, row);
        done = describe_row(&description, rows, row, dimensions) &&
               !pvdb_object_add(NULL, txn, name, description, NULL);
        pvdb_description_free(description);
    }
    if (!done)
        pvdb_txn_end(txn);
    return done && !pvdb_txn_commit(txn);
}

bool identify(const uint8_t *file, int size)
{
    const pvdb_query_options options = {.work.threads = 1};
    const pvdb_input input = {.bytes = {file, (size_t)size}};
    pvdb_description *picture;
    pvdb_identification *answer = NULL;
    pvdb_txn *txn = NULL;
    const bool done = !pvdb_describe_for(&picture, PVDB_PURPOSE_IDENTIFY, opened, NULL, &input, 1,
                                         &options.work) &&
                      !pvdb_read_begin(&txn, opened) &&
                      !pvdb_identify(&answer, txn, picture, &options);
    pvdb_identification_free(answer);
    pvdb_txn_end(txn);
    pvdb_description_free(picture);
    return done;
}

#pragma GCC visibility pop
