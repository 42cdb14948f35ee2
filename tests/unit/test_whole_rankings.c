/* A batch that wants every object uses no bound, and must give what the pruned search gives. */
#include "tests/support/things.h"

#include <stdio.h>
#include <string.h>

enum { OBJECTS = 45, QUERIES = 6 };

static void assert_same_details(const pvdb_results *found, const pvdb_results *expected)
{
    assert_same_matches(found, expected);
    for (size_t index = 0; index < found->count; index++) {
        const pvdb_match *a = &found->matches[index], *b = &expected->matches[index];
        assert_int_equal(a->view, b->view);
        assert_int_equal(a->query_view, b->query_view);
        assert_string_equal(a->label ? a->label : "", b->label ? b->label : "");
        assert_memory_equal(a->descriptor_distances, b->descriptor_distances,
                            found->descriptor_count * sizeof(double));
    }
}

static void assert_batch(pvdb_txn *txn, pvdb_description **queries, pvdb_query_options options)
{
    options.k = UINT64_MAX;
    pvdb_results *batch[QUERIES], *single;
    assert_ok(
        pvdb_search_batch(batch, txn, (const pvdb_description *const *)queries, QUERIES, &options));
    for (size_t query = 0; query < QUERIES; query++) {
        assert_ok(pvdb_search(&single, txn, queries[query], &options));
        assert_true(single->count > 0);
        assert_same_details(batch[query], single);
        pvdb_results_free(single);
        pvdb_results_free(batch[query]);
    }
}

static void batches_equal_single_searches(void **state)
{
    static const char *const tags[] = {"tagged"};
    pvdb *db = thing_database("whole.db", NULL);
    pvdb_txn *txn = begin_writing(db);
    pvdb_description *queries[QUERIES];
    for (uint32_t index = 0; index < OBJECTS; index++) {
        char name[16];
        snprintf(name, sizeof name, "%u", index);
        pvdb_description *description = index % 5
                                            ? thing_describe(db, (thing){index, 0, 1 + index % 9})
                                            : thing_describe_mesh(db, index);
        const pvdb_add_options options = {
            .attributes = {index % 2 ? "odd" : NULL, tags, index % 3 == 0}};
        assert_ok(pvdb_object_add(NULL, txn, name, description, &options));
        pvdb_description_free(description);
        if (index < QUERIES)
            assert_ok(pvdb_description_load(&queries[index], txn, name));
    }
    assert_ok(pvdb_txn_commit(txn));
    txn = begin_writing(db);
    assert_ok(pvdb_object_remove(txn, "20"));
    assert_ok(pvdb_object_remove(txn, "21"));
    assert_ok(pvdb_txn_commit(txn));
    txn = begin_reading(db);
    assert_batch(txn, queries, (pvdb_query_options){.work.threads = 3});
    assert_batch(txn, queries, (pvdb_query_options){.label = "odd", .measure = PVDB_MEASURE_MEAN});
    assert_batch(txn, queries,
                 (pvdb_query_options){.tags = tags, .tag_count = 1, .kind = PVDB_KIND_ANY});
    assert_batch(txn, queries, (pvdb_query_options){.by_view = true, .pivots_only = true});
    assert_batch(txn, queries, (pvdb_query_options){.labelled_only = true, .rerank = true});
    for (size_t query = 0; query < QUERIES; query++)
        pvdb_description_free(queries[query]);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(batches_equal_single_searches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
