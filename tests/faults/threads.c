/* Threads that open, write, search, calibrate, reindex and fork at once. `make soak` runs this
 * under ThreadSanitizer. */
#include "tests/faults/support/ledger.h"

#include <limits.h>
#include <pthread.h>

static char path[PATH_MAX];
static pvdb *common;
static atomic_uint commits;

static void write_by_own_handle(void)
{
    pvdb *const db = store_open(path, PVDB_OPEN_WRITE);
    ledger_advance(db);
    commits++;
    pvdb_close(db);
}

static void write_by_common_handle(void)
{
    ledger_advance(common);
    commits++;
}

static void search_on_threads(void)
{
    pvdb_txn *const txn = begin_reading(common);
    ledger_verify(txn, 3);
    pvdb_txn_end(txn);
}

static void reindex_and_calibrate(void)
{
    assert_ok(pvdb_reindex(common, &(pvdb_settings){.pivots = 1 + commits % 4},
                           &(pvdb_reindex_options){.work.threads = 3}));
    pvdb_txn *const txn = begin_writing(common);
    assert_ok(pvdb_calibrate(txn, &(pvdb_work){.threads = 3}));
    assert_ok(pvdb_txn_commit(txn));
}

static void add_many_and_compact_elsewhere(void)
{
    static thing_pictures pictures;
    char other[PATH_MAX + 8];
    snprintf(other, sizeof other, "%s.other", path);
    thing_paint(&pictures, (thing){commits, 0, 6});
    const pvdb_add_options replacing = {.mode = PVDB_ADD_REPLACE};
    const pvdb_addition additions[] = {{"a", pictures.inputs, 4, replacing},
                                       {"b", pictures.inputs + 2, 4, replacing}};
    pvdb *const db = store_open(other, PVDB_OPEN_CREATE);
    assert_ok(pvdb_add_many(db, additions, 2, &(pvdb_bulk_options){.work.threads = 4}));
    pvdb_close(db);
    assert_ok(pvdb_compact(other));
}

/* The child opens the database, whatever the other threads were doing at the fork. A sanitizer's
 * own allocator does not survive that. */
static void check_in_a_child(void)
{
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    assert_sound(path);
#endif
}

static void (*jobs[])(void) = {
    write_by_own_handle,   write_by_common_handle,         search_on_threads, search_on_threads,
    reindex_and_calibrate, add_many_and_compact_elsewhere, check_in_a_child};

static void *repeat(void *job)
{
    for (uint32_t round = 0; round < quick_or_long(12, 300); round++)
        (*(void (**)(void))job)();
    return NULL;
}

static void threads_share_a_database(void **state)
{
    pthread_t threads[COUNT_OF(jobs)];
    snprintf(path, sizeof path, "%s", scratch_path("threads.db"));
    ledger_create(path);
    common = store_open(path, PVDB_OPEN_WRITE);
    const uint64_t first = ledger_read(common);
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    for (size_t index = 0; index < COUNT_OF(jobs); index++)
        assert_int_equal(pthread_create(&threads[index], NULL, repeat, &jobs[index]), 0);
    for (size_t index = 0; index < COUNT_OF(jobs); index++)
        pthread_join(threads[index], NULL);
    assert_int_equal(ledger_read(common), first + commits);
    pvdb_close(common);
    assert_sound(path);
    print_message("threads: %zu, with %u commits among them\n", COUNT_OF(jobs), commits);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_a_database)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
