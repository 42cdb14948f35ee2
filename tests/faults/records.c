/* Changed records: `check` finds and names them, reading them is harmless, and `reindex` repairs
 * what can be derived. */
#include "tests/faults/support/harness.h"

#include "db/storage/block_checksums.h"
#include "db/storage/block_table.h"

#include <limits.h>

enum { PHOTOS = 4, MESHES = 1, OBJECTS = PHOTOS + MESHES, NAME_SIZE = 64 };

static char path[PATH_MAX], original[PATH_MAX];
static pvdb_description *queries[2];
static uint64_t digest, counts[TABLE_COUNT];

static int make_original(void **state)
{
    snprintf(path, sizeof path, "%s", scratch_path("changed.db"));
    snprintf(original, sizeof original, "%s", scratch_path("original.db"));
    pvdb *const db = store_make("original.db", NULL, PHOTOS, MESHES);
    store_leave_gap(db);
    queries[0] = thing_describe(db, (thing){1, 0, 3});
    queries[1] = thing_describe_mesh(db, 4);
    digest = store_digest(db);
    pvdb_txn *const txn = begin_reading(db);
    for (table which = TABLE_META; which < TABLE_COUNT; which++)
        assert_ok(table_count(&counts[which], txn, which));
    pvdb_txn_end(txn);
    pvdb_close(db);
    return 0;
}

static pvdb *open_fresh_copy(void)
{
    copy_file(path, original);
    return store_open(path, PVDB_OPEN_WRITE);
}

static void search_harmlessly(pvdb *db)
{
    pvdb_txn *const txn = begin_reading(db);
    for (size_t index = 0; index < COUNT_OF(queries); index++) {
        const status result = store_search_all_ways(txn, queries[index]);
        assert_true(result == PVDB_OK || result == PVDB_DAMAGED);
    }
    pvdb_txn_end(txn);
}

/* Half of the changes go to the first bytes, where the counts are. */
static record_change random_change(table which, uint64_t *random)
{
    return (record_change){which, random_below(random, (uint32_t)counts[which]),
                           random_below(random, random_below(random, 2) ? 48 : 1 << 20),
                           (uint8_t)(1 + random_below(random, 255)), false};
}

static void assert_repaired(pvdb *db)
{
    assert_ok(pvdb_reindex(db, NULL, NULL));
    assert_sound(path);
    assert_int_equal(store_digest(db), digest);
}

static void derived_records_are_found_and_repaired(void **state)
{
    static const table derived[] = {TABLE_NAMES,    TABLE_VIEWS,       TABLE_SHAPES,
                                    TABLE_BLOCKS,   TABLE_FREE_BLOCKS, TABLE_TOMBSTONES,
                                    TABLE_CONTENTS, TABLE_REFERENCES,  TABLE_BLOCK_CHECKSUMS};
    const uint32_t rounds = quick_or_long(3, 150) * COUNT_OF(derived);
    uint64_t random = 1;
    for (uint32_t round = 0; round < rounds; round++) {
        const table which = derived[round % COUNT_OF(derived)];
        pvdb *const db = open_fresh_copy();
        store_change_record(db, random_change(which, &random));
        const char *const found = store_problems(path);
        const bool named = strncmp(found, "photo-", 6) == 0 || strncmp(found, "mesh-", 5) == 0;
        assert_fails(pvdb_backup(db, scratch_path("never.db")), PVDB_DAMAGED, table_name(which));
        assert_true(named || strstr(found, table_name(which)));
        assert_true(named || which == TABLE_FREE_BLOCKS || which == TABLE_BLOCK_CHECKSUMS);
        search_harmlessly(db);
        assert_repaired(db);
        pvdb_close(db);
    }
    print_message("changed derived records: %u found and repaired\n", rounds);
}

static void note_dropped(void *context, const char *object, const char *message)
{
    snprintf(context, NAME_SIZE, "%s", object);
}

static void a_lost_record_is_named_and_dropped_only_on_request(void **state)
{
    static const char *const names[OBJECTS] = {"photo-0", "photo-1", "photo-2", "photo-3",
                                               "mesh-0"};
    const uint32_t rounds = quick_or_long(6, 300);
    uint64_t random = 2;
    for (uint32_t round = 0; round < rounds; round++) {
        const record_change change = random_change(TABLE_OBJECTS, &random);
        const char *const name = names[change.place];
        char expected[NAME_SIZE], dropped[NAME_SIZE] = "";
        pvdb *const db = open_fresh_copy();
        store_change_record(db, change);
        snprintf(expected, sizeof expected, "%s: its record is damaged\n", name);
        assert_string_equal(store_problems(path), expected);
        search_harmlessly(db);
        assert_fails(pvdb_reindex(db, NULL, NULL), PVDB_DAMAGED, name);
        assert_ok(pvdb_reindex(db, NULL,
                               &(pvdb_reindex_options){.work.context = dropped,
                                                       .drop_damaged = true,
                                                       .dropped = note_dropped}));
        assert_string_equal(dropped, name);
        assert_sound(path);
        assert_int_equal(count_objects(db), OBJECTS - 1);
        pvdb_close(db);
    }
    print_message("changed objects' records: %u named\n", rounds);
}

static void a_changed_source_is_named_and_a_render_is_made_again(void **state)
{
    uint32_t renders = 0;
    for (uint64_t place = 0; place < counts[TABLE_SOURCES]; place += quick_or_long(3, 1)) {
        pvdb *const db = open_fresh_copy();
        store_change_record(db, (record_change){TABLE_SOURCES, place, 77 * place, 4, false});
        assert_problem(path, "its source '");
        const bool render = strstr(store_problems(path), ".jpg");
        assert_ok(pvdb_reindex(db, NULL, &(pvdb_reindex_options){.drop_damaged = true}));
        assert_sound(path);
        assert_int_equal(store_digest(db) == digest, render);
        renders += render;
        pvdb_close(db);
    }
    assert_true(renders > 0);
}

static void changed_settings_are_refused_and_changed_totals_repaired(void **state)
{
    enum { SCHEMA = 2, TOTALS = 3 };
    pvdb *db = open_fresh_copy();
    pvdb_txn *txn;
    store_change_record(db, (record_change){TABLE_META, TOTALS, 17, 1, false});
    assert_fails(pvdb_read_begin(&txn, db), PVDB_DAMAGED, "reindex");
    assert_problem(path, "the totals");
    assert_repaired(db);
    store_change_record(db, (record_change){TABLE_META, SCHEMA, 2, 1, false});
    pvdb_close(db);
    assert_fails(pvdb_open(&db, path, PVDB_OPEN_CREATE, NULL), PVDB_DAMAGED, "'meta'");
    assert_problem(path, "'meta'");
}

/* Where a block has a word of the summary of its first object. */
static uint64_t first_bound(uint64_t place, summary_part part)
{
    pvdb *const db = store_open(original, PVDB_OPEN_READ);
    pvdb_txn *const txn = begin_reading(db);
    buffer key = {0}, value = {0};
    block stored;
    store_record_at(&key, &value, txn, TABLE_BLOCKS, place);
    value.size -= CHECKSUM_SIZE;
    assert_ok(block_table_read(&stored, txn, load_u64(key.data), buffer_span(&value)));
    const uint64_t offset = (uint64_t)(block_summaries(&stored, part, 0).data - value.data);
    buffer_free(&key);
    buffer_free(&value);
    pvdb_txn_end(txn);
    pvdb_close(db);
    return offset;
}

/* With right checksums, only computing the values again can tell. */
static void wrong_bounds_and_counts_are_found_without_checksums(void **state)
{
    const struct {
        record_change change;
        const char *words;
    } cases[] = {
        {{TABLE_VIEWS, 0, LAST_BYTE, 1, true}, "photo-0: its distances to its pivots are wrong"},
        {{TABLE_BLOCKS, 0, first_bound(0, SUMMARY_LEAD), 1, true},
         "photo-0: its bounds in the index are wrong"},
        {{TABLE_BLOCKS, 1, first_bound(1, SUMMARY_LEAD), 1, true},
         "mesh-0: its bounds in the index are wrong"},
        {{TABLE_NAMES, 0, 0, 1, true}, "mesh-0: it cannot be found by its name"},
        {{TABLE_REFERENCES, 3, 0, 4, true}, "does not count the objects' sources"},
        {{TABLE_META, 3, 32, 1, true}, "the totals"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        pvdb *const db = open_fresh_copy();
        store_change_record(db, cases[index].change);
        assert_problem(path, cases[index].words);
        assert_repaired(db);
        pvdb_close(db);
    }
}

/* Sets the joint radius of the first object's ball to a multiple of what it is. */
static void scale_radius(double factor)
{
    pvdb *const db = open_fresh_copy();
    pvdb_txn *const txn = begin_writing(db);
    buffer key = {0}, value = {0};
    store_record_at(&key, &value, txn, TABLE_BLOCKS, 0);
    value.size -= CHECKSUM_SIZE;
    uint8_t *const word = value.data + first_bound(0, SUMMARY_RADII);
    memcpy(word, &(uint64_t){(uint64_t)((double)load_u64(word) * factor)}, sizeof(uint64_t));
    assert_ok(table_put(txn, TABLE_BLOCKS, buffer_span(&key), buffer_span(&value)));
    assert_ok(block_checksums_put(txn, load_u64(key.data), buffer_span(&value)));
    assert_ok(pvdb_txn_commit(txn));
    buffer_free(&key);
    buffer_free(&value);
    pvdb_close(db);
}

static void a_bound_passes_if_it_is_safe_however_it_was_chosen(void **state)
{
    scale_radius(1.01);
    assert_sound(path);
    scale_radius(0.99);
    assert_problem(path, "photo-0: its bounds in the index are wrong");
}

static void missing_and_stray_records_are_found(void **state)
{
    for (table which = TABLE_NAMES; which < TABLE_COUNT; which++) {
        for (uint32_t stray = 0; stray < 2 && which != TABLE_OBJECTS && counts[which]; stray++) {
            /* A block that is not listed as having free space costs only space. */
            if (!stray && (which == TABLE_FREE_BLOCKS || which == TABLE_SOURCES))
                continue;
            pvdb *const db = open_fresh_copy();
            pvdb_txn *const txn = begin_writing(db);
            buffer key = {0}, value = {0};
            store_record_at(&key, &value, txn, which, 0);
            key.data[2] ^= (uint8_t)stray;
            value.size -= CHECKSUM_SIZE;
            assert_ok(stray ? table_put(txn, which, buffer_span(&key), buffer_span(&value))
                            : table_delete(txn, which, buffer_span(&key)));
            assert_ok(pvdb_txn_commit(txn));
            assert_string_not_equal(store_problems(path), "");
            assert_repaired(db);
            buffer_free(&key);
            buffer_free(&value);
            pvdb_close(db);
        }
    }
}

/* With right checksums, as a hostile file may have them. */
static void a_search_survives_whatever_it_reads(void **state)
{
    static const table read_in_place[] = {TABLE_BLOCKS, TABLE_VIEWS, TABLE_SHAPES};
    const uint32_t rounds = quick_or_long(300, 30000);
    uint64_t random = 3;
    pvdb *const db = open_fresh_copy();
    for (uint32_t round = 0; round < rounds; round++) {
        const record_change change = random_change(read_in_place[round % 3], &random);
        pvdb_txn *const txn = begin_writing(db);
        buffer key = {0}, value = {0};
        store_record_at(&key, &value, txn, change.table, change.place);
        value.size -= CHECKSUM_SIZE;
        const size_t first = change.byte % value.size, length = 1U << random_below(&random, 12);
        const bool noise = random_below(&random, 2);
        for (size_t at = first; at < MIN(value.size, first + length); at++)
            value.data[at] = noise ? (uint8_t)random_next(&random) : change.bits % 2 * UINT8_MAX;
        assert_ok(table_put(txn, change.table, buffer_span(&key), buffer_span(&value)));
        if (change.table == TABLE_BLOCKS)
            assert_ok(block_checksums_put(txn, load_u64(key.data), buffer_span(&value)));
        for (size_t index = 0; index < COUNT_OF(queries); index++) {
            const status result = store_search_all_ways(txn, queries[index]);
            assert_true(result == PVDB_OK || result == PVDB_DAMAGED);
        }
        pvdb_txn_end(txn);
        buffer_free(&key);
        buffer_free(&value);
    }
    pvdb_close(db);
    print_message("overwritten runs of bytes under a search: %u\n", rounds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derived_records_are_found_and_repaired),
        cmocka_unit_test(a_lost_record_is_named_and_dropped_only_on_request),
        cmocka_unit_test(a_changed_source_is_named_and_a_render_is_made_again),
        cmocka_unit_test(changed_settings_are_refused_and_changed_totals_repaired),
        cmocka_unit_test(wrong_bounds_and_counts_are_found_without_checksums),
        cmocka_unit_test(a_bound_passes_if_it_is_safe_however_it_was_chosen),
        cmocka_unit_test(missing_and_stray_records_are_found),
        cmocka_unit_test(a_search_survives_whatever_it_reads),
    };
    return cmocka_run_group_tests(tests, make_original, NULL);
}
