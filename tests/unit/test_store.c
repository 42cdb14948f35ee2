/* Storing objects through the public API: what comes back, what is refused, and what is freed. */
#include "db/storage/table.h"
#include "descriptors/image/image.h"
#include "tests/support/things.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const pvdb_settings unframed = {.frame = PVDB_FRAME_NONE};

static pvdb_info totals_of(pvdb *db)
{
    pvdb_txn *const txn = begin_reading(db);
    pvdb_info *info;
    assert_ok(pvdb_info_get(&info, txn));
    const pvdb_info copy = *info;
    pvdb_info_free(info);
    pvdb_txn_end(txn);
    return copy;
}

static void an_object_comes_back_after_reopening(void **state)
{
    pvdb *db = thing_database("back.db", NULL);
    pvdb_txn *txn = begin_writing(db);
    const pvdb_add_options options = {
        .attributes = {"cup", (const char *[]){"red", "new", "red"}, 3, "{\"price\": 3}"}};
    assert_int_equal(thing_add(txn, db, "mug", (thing){1, 0, 7}, &options), PVDB_ADDED);
    assert_ok(pvdb_txn_commit(txn));
    pvdb_close(db);

    assert_ok(pvdb_open(&db, scratch_path("back.db"), PVDB_OPEN_READ, NULL));
    txn = begin_reading(db);
    pvdb_object *object;
    assert_ok(pvdb_object_get(&object, txn, "mug"));
    assert_string_equal(object->label, "cup");
    assert_int_equal(object->tag_count, 2);
    assert_string_equal(object->tags[1], "new");
    assert_string_equal(object->metadata, "{\"price\": 3}");
    assert_int_equal(object->view_count, 7);
    assert_int_equal(object->pivot_count, 5);
    assert_string_equal(object->views[6].name, "view-6");
    pvdb_object_free(object);

    thing_pictures pictures;
    thing_paint(&pictures, (thing){1, 4, 1});
    pvdb_bytes source;
    image decoded;
    assert_ok(pvdb_object_source(&source, txn, "mug", 4));
    assert_ok(image_decode(&decoded, (span){source.data, source.size}, 0));
    assert_memory_equal(decoded.pixels, pictures.bytes[0], sizeof pictures.bytes[0]);
    image_free(&decoded);
    assert_fails(pvdb_object_source(&source, txn, "mug", 7), PVDB_NOT_FOUND, "no view 7");
    assert_fails(pvdb_object_remove(txn, "mug"), PVDB_INVALID, "snapshot");
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void each_mode_of_adding(void **state)
{
    pvdb *const db = thing_database("modes.db", &unframed);
    pvdb_txn *const txn = begin_writing(db);
    const pvdb_add_options labelled = {.attributes = {.label = "cup"}};
    const pvdb_add_options replace = {.mode = PVDB_ADD_REPLACE}, append = {.mode = PVDB_ADD_APPEND};
    assert_int_equal(thing_add(txn, db, "a", (thing){1, 0, 3}, NULL), PVDB_ADDED);
    assert_int_equal(thing_add(txn, db, "a", (thing){1, 0, 3}, NULL), PVDB_UNCHANGED);
    assert_int_equal(thing_add(txn, db, "a", (thing){1, 0, 3}, &labelled), PVDB_UPDATED);
    assert_int_equal(thing_add(txn, db, "a", (thing){1, 2, 3}, &append), PVDB_APPENDED);
    assert_int_equal(thing_add(txn, db, "a", (thing){1, 2, 3}, &append), PVDB_UNCHANGED);
    assert_int_equal(thing_add(txn, db, "a", (thing){1, 0, 5}, NULL), PVDB_UNCHANGED);
    assert_int_equal(thing_add(txn, db, "a", (thing){2, 0, 2}, &replace), PVDB_REPLACED);

    pvdb_description *const same = thing_describe(db, (thing){2, 0, 2});
    pvdb_outcome outcome;
    assert_ok(pvdb_object_add(&outcome, txn, "b", same, NULL));
    assert_string_equal(outcome.same_as, "a");
    pvdb_description_free(same);
    pvdb_object *object;
    assert_ok(pvdb_object_get(&object, txn, "a"));
    assert_string_equal(object->label, "cup");
    pvdb_object_free(object);
    assert_ok(pvdb_txn_commit(txn));
    assert_int_equal(totals_of(db).views, 4);
    assert_int_equal(totals_of(db).sources, 2);
    pvdb_close(db);
}

static void a_refusal_leaves_the_transaction_usable(void **state)
{
    static char too_long[PVDB_MAX_NAME + 2];
    memset(too_long, 'x', sizeof too_long - 1);
    pvdb *const db = thing_database("refusals.db", &unframed);
    pvdb *const framed = thing_database("framed.db", NULL);
    pvdb_description *const other = thing_describe(db, (thing){2, 0, 2});
    pvdb_description *const foreign = thing_describe(framed, (thing){2, 0, 2});
    pvdb_txn *const txn = begin_writing(db), *second;
    thing_add(txn, db, "a", (thing){1, 0, 2}, NULL);
    assert_fails(pvdb_write_begin(&second, db), PVDB_BUSY, "open already");
    assert_fails(pvdb_object_add(NULL, txn, "a", other, NULL), PVDB_EXISTS, "'a' is taken");
    assert_fails(pvdb_object_add(NULL, txn, "", other, NULL), PVDB_INVALID, "empty");
    assert_fails(pvdb_object_add(NULL, txn, too_long, other, NULL), PVDB_LIMIT, "4096");
    assert_fails(pvdb_object_add(NULL, txn, "b", foreign, NULL), PVDB_INCOMPATIBLE, "framed");
    assert_fails(pvdb_object_update(txn, "a", &(pvdb_attributes){.metadata = "{"}), PVDB_INVALID,
                 "not JSON");
    assert_fails(pvdb_object_remove(txn, "b"), PVDB_NOT_FOUND, "no object 'b'");
    static const char *const bad_weights[][2] = {{"csd=-1", "negative"},   {"csd=0", "above 0"},
                                                 {"csd=1,csd=2", "twice"}, {"csd=x", "number"},
                                                 {"hue=1", "'hue'"},       {"csd=nan", "number"},
                                                 {"depth", "meshes"}};
    for (size_t index = 0; index < COUNT_OF(bad_weights); index++) {
        pvdb_results *results;
        const pvdb_query_options options = {.weights = bad_weights[index][0]};
        assert_fails(pvdb_search(&results, txn, other, &options), PVDB_INVALID,
                     bad_weights[index][1]);
    }
    assert_ok(pvdb_txn_commit(txn));
    assert_int_equal(totals_of(db).photo_objects, 1);
    pvdb_description_free(other);
    pvdb_description_free(foreign);
    pvdb_close(db);
    pvdb_close(framed);
}

static void a_snapshot_sees_neither_later_nor_abandoned_changes(void **state)
{
    pvdb *const db = thing_database("snapshots.db", &unframed);
    pvdb_txn *txn = begin_writing(db);
    thing_add(txn, db, "kept", (thing){1, 0, 2}, NULL);
    assert_ok(pvdb_txn_commit(txn));
    pvdb_txn *const snapshot = begin_reading(db);
    txn = begin_writing(db);
    thing_add(txn, db, "abandoned", (thing){2, 0, 2}, NULL);
    pvdb_txn_end(txn);
    txn = begin_writing(db);
    assert_ok(pvdb_object_remove(txn, "kept"));
    assert_ok(pvdb_txn_commit(txn));

    pvdb_description *const query = thing_describe(db, (thing){2, 0, 1});
    pvdb_results *results;
    assert_ok(pvdb_search(&results, snapshot, query, NULL));
    pvdb_txn_end(snapshot);
    assert_int_equal(results->count, 1);
    assert_string_equal(results->matches[0].name, "kept");
    assert_int_equal(totals_of(db).photo_objects, 0);
    pvdb_results_free(results);
    pvdb_description_free(query);
    pvdb_close(db);
}

static void *try_to_commit(void *txn)
{
    return pvdb_txn_commit(txn) == PVDB_INVALID ? txn : NULL;
}

static void another_thread_cannot_take_a_write_transaction_away(void **state)
{
    pvdb *const db = thing_database("threads.db", &unframed);
    pvdb_txn *const txn = begin_writing(db);
    thing_add(txn, db, "a", (thing){1, 0, 2}, NULL);
    pthread_t other;
    void *refused;
    assert_int_equal(pthread_create(&other, NULL, try_to_commit, txn), 0);
    assert_int_equal(pthread_join(other, &refused), 0);
    assert_non_null(refused);
    assert_ok(pvdb_txn_commit(txn));
    assert_int_equal(totals_of(db).photo_objects, 1);
    pvdb_close(db);
}

static void fill_or_empty(pvdb *db, uint64_t first_seed, bool fill)
{
    pvdb_txn *const txn = begin_writing(db);
    for (uint32_t index = 0; index < 150; index++) {
        char name[16];
        snprintf(name, sizeof name, "o%u", index);
        if (fill)
            thing_add(txn, db, name, (thing){first_seed + index, 0, 4}, NULL);
        else
            assert_ok(pvdb_object_remove(txn, name));
    }
    assert_ok(pvdb_txn_commit(txn));
}

static void removal_frees_its_space(void **state)
{
    pvdb *const db = thing_database("space.db", &unframed);
    /* The columns keep one record, of how far they reach. */
    const uint64_t empty = totals_of(db).used_bytes + 4096;
    uint64_t sizes[6];
    for (size_t round = 0; round < COUNT_OF(sizes); round++) {
        fill_or_empty(db, round * 1000, true);
        fill_or_empty(db, 0, false);
        assert_int_equal(totals_of(db).used_bytes, empty);
        sizes[round] = totals_of(db).file_bytes;
    }
    assert_in_range(sizes[5], 0, sizes[2] + sizes[2] / 8);
    pvdb_close(db);
}

static bool count_object(void *context, const pvdb_object *object)
{
    ++*(size_t *)context;
    return true;
}

static void names_longer_than_a_key_stay_apart(void **state)
{
    static char names[3][PVDB_MAX_NAME + 1];
    pvdb *const db = thing_database("names.db", &unframed);
    pvdb_txn *const txn = begin_writing(db);
    for (uint32_t index = 0; index < COUNT_OF(names); index++) {
        memset(names[index], 0xe9, PVDB_MAX_NAME);
        names[index][1000] = (char)('a' + index);
        thing_add(txn, db, names[index], (thing){index, 0, 1 + index}, NULL);
    }
    pvdb_object *object;
    assert_ok(pvdb_object_get(&object, txn, names[1]));
    assert_int_equal(object->view_count, 2);
    pvdb_object_free(object);
    size_t all = 0, some = 0;
    names[2][1001] = '\0';
    assert_ok(pvdb_object_list(txn, NULL, count_object, &all));
    assert_ok(pvdb_object_list(txn, names[2], count_object, &some));
    assert_int_equal(all, 3);
    assert_int_equal(some, 1);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void a_newer_format_is_refused(void **state)
{
    pvdb *db = thing_database("newer.db", NULL);
    pvdb_txn *const txn = begin_writing(db);
    uint32_t version = FORMAT_VERSION + 1;
    MDB_val key = {6, (char[]){"format"}}, value = {sizeof version, &version};
    assert_int_equal(mdb_put(txn->lmdb, txn->tables[TABLE_META], &key, &value, 0), 0);
    assert_ok(pvdb_txn_commit(txn));
    pvdb_close(db);
    assert_fails(pvdb_open(&db, scratch_path("newer.db"), PVDB_OPEN_CREATE, NULL),
                 PVDB_INCOMPATIBLE, "upgrade pivotdb");
    assert_fails(pvdb_open(&db, scratch_path("newer.db"), PVDB_OPEN_NEW, NULL), PVDB_EXISTS,
                 "exists");
    assert_fails(pvdb_open(&db, scratch_path("none.db"), PVDB_OPEN_WRITE, NULL), PVDB_NOT_FOUND,
                 "none.db");
}

static void a_description_survives_the_wire_whole_or_not_at_all(void **state)
{
    pvdb *const db = thing_database("wire.db", NULL);
    pvdb_description *const originals[] = {thing_describe(db, (thing){1, 0, 6}),
                                           thing_describe_mesh(db, 1)};
    for (size_t index = 0; index < COUNT_OF(originals); index++) {
        pvdb_bytes first, second;
        pvdb_description *copy;
        assert_ok(pvdb_description_encode(&first, originals[index], true));
        assert_ok(pvdb_description_decode(&copy, first));
        assert_ok(pvdb_description_encode(&second, copy, true));
        assert_int_equal(first.size, second.size);
        assert_memory_equal(first.data, second.data, first.size);
        pvdb_description_free(copy);
        for (size_t size = 0; size < first.size; size += 1 + size / 16)
            assert_int_not_equal(pvdb_description_decode(&copy, (pvdb_bytes){first.data, size}),
                                 PVDB_OK);
        pvdb_bytes_free(&first);
        pvdb_bytes_free(&second);
        pvdb_description_free(originals[index]);
    }
    pvdb_close(db);
}

typedef struct {
    size_t reported, failed, unchanged;
    bool cancel;
} tally;

static void count_report(void *context, size_t index, const pvdb_outcome *outcome, pvdb_status code,
                         const char *message)
{
    tally *const self = context;
    assert_int_equal(index, self->reported++);
    self->failed += code != PVDB_OK;
    self->unchanged += outcome && outcome->change == PVDB_UNCHANGED;
}

static bool unless_cancelled(void *context, uint64_t done, uint64_t total)
{
    return !((const tally *)context)->cancel;
}

static void adding_many_passes_over_a_bad_input_and_can_be_repeated(void **state)
{
    static thing_pictures pictures;
    enum { COUNT = 20 };
    thing_paint(&pictures, (thing){1, 0, 3 * COUNT});
    pictures.inputs[7] = (pvdb_input){.path = scratch_path("missing.png")};
    pvdb_addition additions[COUNT];
    for (size_t index = 0; index < COUNT; index++)
        additions[index] =
            (pvdb_addition){pictures.names[index], pictures.inputs + 3 * index, 3, {0}};
    pvdb *const db = thing_database("many.db", &unframed);
    tally seen = {0};
    pvdb_bulk_options options = {{3, unless_cancelled, &seen}, count_report, .dry_run = true};
    assert_fails(pvdb_add_many(db, additions, COUNT, &options), PVDB_SYSTEM, "missing.png");
    assert_int_equal(totals_of(db).photo_objects, 0);

    options.dry_run = false;
    seen = (tally){.cancel = true};
    assert_fails(pvdb_add_many(db, additions, COUNT, &options), PVDB_CANCELLED, "cancelled");
    const size_t durable = seen.reported - seen.failed;
    assert_int_equal(totals_of(db).photo_objects, durable);

    seen = (tally){0};
    assert_fails(pvdb_add_many(db, additions, COUNT, &options), PVDB_SYSTEM, "missing.png");
    assert_int_equal(seen.reported, COUNT);
    assert_int_equal(seen.failed, 1);
    assert_int_equal(seen.unchanged, durable);
    assert_int_equal(totals_of(db).photo_objects, COUNT - 1);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_comes_back_after_reopening),
        cmocka_unit_test(each_mode_of_adding),
        cmocka_unit_test(a_refusal_leaves_the_transaction_usable),
        cmocka_unit_test(a_snapshot_sees_neither_later_nor_abandoned_changes),
        cmocka_unit_test(another_thread_cannot_take_a_write_transaction_away),
        cmocka_unit_test(removal_frees_its_space),
        cmocka_unit_test(names_longer_than_a_key_stay_apart),
        cmocka_unit_test(a_newer_format_is_refused),
        cmocka_unit_test(a_description_survives_the_wire_whole_or_not_at_all),
        cmocka_unit_test(adding_many_passes_over_a_bad_input_and_can_be_repeated)};
    return cmocka_run_group_tests_name("store", tests, NULL, NULL);
}
