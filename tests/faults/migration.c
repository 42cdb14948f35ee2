/* A file of format 1 stays as it is until a write is committed, and answers alike after that. The
 * tests of kills, full disks and failed allocations cover the migration too. */
#include "tests/faults/support/harness.h"

static const char fixture[] = "tests/fixtures/format-1.db";

static uint32_t format_of(pvdb_txn *txn)
{
    pvdb_info *info;
    assert_ok(pvdb_info_get(&info, txn));
    const uint32_t format = info->format;
    pvdb_info_free(info);
    return format;
}

static pvdb_results *ask(pvdb_txn *txn)
{
    pvdb_description *query;
    pvdb_results *results;
    assert_ok(pvdb_description_load_view(&query, txn, "mug", 1));
    assert_ok(pvdb_search(&results, txn, query,
                          &(pvdb_query_options){.kind = PVDB_KIND_ANY, .where = "label <> 'x'"}));
    pvdb_description_free(query);
    return results;
}

static void assert_unchanged(const char *path)
{
    buffer now = {0}, original = {0};
    assert_ok(buffer_read_file(&now, path, SIZE_MAX));
    assert_ok(buffer_read_file(&original, fixture, SIZE_MAX));
    assert_true(span_equal(buffer_span(&now), buffer_span(&original)));
    buffer_free(&now);
    buffer_free(&original);
}

static void reading_and_refused_changes_leave_it_as_it_is(void **state)
{
    copy_file(scratch_path("read.db"), fixture);
    pvdb *db = store_open(scratch_path("read.db"), PVDB_OPEN_WRITE);
    const uint64_t digest = store_digest(db);
    pvdb_txn *txn = begin_writing(db);
    assert_fails(pvdb_object_remove(txn, "none"), PVDB_NOT_FOUND, "none");
    pvdb_txn_end(txn);
    pvdb_results_free(ask(txn = begin_reading(db)));
    pvdb_txn_end(txn);
    assert_ok(pvdb_backup(db, scratch_path("backup.db")));
    pvdb_close(db);
    assert_sound(scratch_path("read.db"));
    assert_unchanged(scratch_path("read.db"));

    /* A backup can be a way back to the program that made the file. */
    txn = begin_reading(db = store_open(scratch_path("backup.db"), PVDB_OPEN_READ));
    span totals_record;
    assert_int_equal(format_of(txn), 1);
    assert_ok(table_require(&totals_record, txn, TABLE_META, (span){(uint8_t *)"totals", 6}));
    assert_int_equal(totals_record.size, 5 * sizeof(uint64_t));
    pvdb_txn_end(txn);
    assert_int_equal(store_digest(db), digest);
    pvdb_close(db);
    assert_sound(scratch_path("backup.db"));
}

static void open_handles_and_snapshots_live_through_a_migration_elsewhere(void **state)
{
    copy_file(scratch_path("shared.db"), fixture);
    pvdb *const db = store_open(scratch_path("shared.db"), PVDB_OPEN_WRITE);
    pvdb_txn *const old = begin_reading(db);
    pvdb_results *const expected = ask(old);
    assert_int_equal(expected->count, 3);
    const pid_t child = spawn();
    if (child == 0) {
        assert_ok(add_one(store_open(scratch_path("shared.db"), PVDB_OPEN_WRITE), "new"));
        _exit(0);
    }
    assert_succeeds(child);
    pvdb_txn *const both[] = {old, begin_reading(db)};
    for (uint32_t index = 0; index < 2; index++) {
        pvdb_results *const found = ask(both[index]);
        assert_int_equal(format_of(both[index]), 1 + index);
        assert_same_matches(found, expected);
        pvdb_results_free(found);
    }

    /* What a program of format 1 reads in each transaction names a descriptor that it lacks. */
    span schema_record;
    assert_ok(table_require(&schema_record, both[1], TABLE_META, (span){(uint8_t *)"schema", 6}));
    assert_fails(settings_read(&(stored_settings){0}, &(reader){.rest = schema_record}),
                 PVDB_INCOMPATIBLE, "upgrade pivotdb");
    pvdb_txn_end(both[0]);
    pvdb_txn_end(both[1]);
    assert_ok(add_one(db, "newer"));
    assert_sound(scratch_path("shared.db"));
    pvdb_results_free(expected);
    pvdb_close(db);
}

static void a_damaged_block_is_neither_searched_nor_migrated_but_reindexed(void **state)
{
    copy_file(scratch_path("damaged.db"), fixture);
    pvdb *db = store_open(scratch_path("damaged.db"), PVDB_OPEN_READ);
    pvdb_txn *txn = begin_reading(db);
    pvdb_description *query;
    span block;
    buffer file = {0};
    assert_ok(pvdb_description_load(&query, txn, "mug"));
    assert_ok(table_require(&block, txn, TABLE_BLOCKS, id_key(&(uint64_t){1})));
    assert_ok(buffer_read_file(&file, fixture, SIZE_MAX));
    file.data[block.data + block.size / 2 - txn->base.pages.bytes] ^= 1;
    pvdb_txn_end(txn);
    pvdb_close(db);
    write_file(scratch_path("damaged.db"), buffer_span(&file));
    txn = begin_reading(db = store_open(scratch_path("damaged.db"), PVDB_OPEN_WRITE));
    assert_fails(store_search_all_ways(txn, query), PVDB_DAMAGED, "'blocks'");
    pvdb_txn_end(txn);
    assert_fails(add_one(db, "new"), PVDB_DAMAGED, "`pivotdb reindex`");
    assert_ok(pvdb_reindex(db, NULL, NULL));
    assert_ok(add_one(db, "new"));
    assert_sound(scratch_path("damaged.db"));
    pvdb_description_free(query);
    buffer_free(&file);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_and_refused_changes_leave_it_as_it_is),
        cmocka_unit_test(open_handles_and_snapshots_live_through_a_migration_elsewhere),
        cmocka_unit_test(a_damaged_block_is_neither_searched_nor_migrated_but_reindexed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
