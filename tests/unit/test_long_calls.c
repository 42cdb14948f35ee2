/* Calls that take long: that they can be stopped, and that their threads do not show in the
 * result. */
#include "tests/support/things.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The clock that paces a search's progress calls gains a second at each look. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int clock_gettime(clockid_t which, struct timespec *out)
{
    static atomic_int seconds;
    if (which != CLOCK_MONOTONIC_COARSE)
        return (int)syscall(SYS_clock_gettime, which, out);
    *out = (struct timespec){++seconds, 0};
    return 0;
}

static bool stop_at_second_call(void *context, uint64_t done, uint64_t total)
{
    assert_in_range(done, 0, total);
    return ++*(uint32_t *)context == 1;
}

static pvdb *make_few(const char *path, uint32_t views)
{
    pvdb *const db = thing_database(path, &(pvdb_settings){.frame = PVDB_FRAME_NONE});
    pvdb_txn *const txn = begin_writing(db);
    thing_add(txn, db, "a", (thing){1, 0, views}, NULL);
    thing_add(txn, db, "b", (thing){2, 0, views}, NULL);
    assert_ok(pvdb_txn_commit(txn));
    return db;
}

static void a_search_stops_after_it_has_begun(void **state)
{
    static const uint32_t ways[] = {0, PVDB_NO_SKETCHES, PVDB_SCAN};
    pvdb *const db = make_few("stop.db", 2);
    pvdb_description *const asked = thing_describe(db, (thing){3, 0, 2});
    pvdb_txn *const txn = begin_reading(db);
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        uint32_t calls = 0;
        const pvdb_query_options options = {.pruning = ways[way],
                                            .work = {1, stop_at_second_call, &calls}};
        pvdb_results *results;
        assert_fails(pvdb_search(&results, txn, asked, &options), PVDB_CANCELLED, "cancelled");
        assert_null(results);
        assert_int_equal(calls, 2);
    }
    pvdb_txn_end(txn);
    pvdb_description_free(asked);
    pvdb_close(db);
}

static void note_change(void *context, size_t index, const pvdb_outcome *outcome,
                        pvdb_status result, const char *message)
{
    ((int32_t *)context)[index] = outcome ? (int32_t)outcome->change : -result;
}

/* The workers look at the database before the earlier additions are in it. */
static void additions_under_one_name_take_effect_in_order(void **state)
{
    static thing_pictures other, more;
    thing_paint(&other, (thing){7, 0, 2});
    thing_paint(&more, (thing){7, 2, 1});
    const pvdb_addition additions[] = {{"a", other.inputs, 2, {.mode = PVDB_ADD_NEW}},
                                       {"a", other.inputs, 2, {.mode = PVDB_ADD_REPLACE}},
                                       {"a", other.inputs, 2, {.mode = PVDB_ADD_NEW}},
                                       {"a", more.inputs, 1, {.mode = PVDB_ADD_APPEND}}};
    const int32_t expected[] = {-PVDB_EXISTS, PVDB_REPLACED, PVDB_UNCHANGED, PVDB_APPENDED};
    int32_t seen[COUNT_OF(additions)];
    pvdb *const db = make_few("order.db", 2);
    const pvdb_bulk_options options = {.work.context = seen, .report = note_change};
    assert_fails(pvdb_add_many(db, additions, COUNT_OF(additions), &options), PVDB_EXISTS, "taken");
    assert_memory_equal(seen, expected, sizeof expected);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_stops_after_it_has_begun),
        cmocka_unit_test(additions_under_one_name_take_effect_in_order)};
    return cmocka_run_group_tests_name("long calls", tests, NULL, NULL);
}
