/* Searches within a radius, which read only some cells, against the scan. */
#include "db/cells/cell_table.h"
#include "tests/support/stores.h"

#include <stdio.h>

enum { OBJECTS = 5600, QUESTIONS = 12 };

static const pvdb_settings plain = {.descriptors = "csd,scd,cld,ehd", .no_sources = true};

static pvdb *fill(const char *file, uint32_t most_views)
{
    pvdb *const db = thing_database(file, &plain);
    pvdb_txn *txn = begin_writing(db);
    char name[24];
    for (uint32_t seed = 0; seed < OBJECTS; seed++) {
        snprintf(name, sizeof name, "%u", seed);
        thing_add(txn, db, name, (thing){seed, seed % 5, 1 + seed % most_views}, NULL);
    }
    assert_ok(pvdb_txn_commit(txn));
    txn = begin_writing(db);
    for (uint32_t seed = 0; seed < OBJECTS; seed += 13) {
        snprintf(name, sizeof name, "%u", seed);
        assert_ok(pvdb_object_remove(txn, name));
    }
    assert_ok(pvdb_txn_commit(txn));
    assert_sound(db->shared->path);
    return db;
}

/* The radius is the distance of the `rank`-th nearest. Returns how many queries the cells answered,
 * as their counts show. */
static uint32_t compare_with_scan(pvdb *db, pvdb_query_options options, uint32_t views,
                                  uint64_t rank)
{
    pvdb_txn *const txn = begin_reading(db);
    uint32_t by_cells = 0;
    for (uint32_t seed = 0; seed < QUESTIONS; seed++) {
        pvdb_description *const asked = thing_describe(db, (thing){seed, seed % 5, views});
        pvdb_results *nearest, *scanned, *by_blocks, *found;
        pvdb_query_options how = options;
        how.k = rank;
        assert_ok(pvdb_search(&nearest, txn, asked, &how));
        how = options;
        how.has_radius = true;
        how.radius = nearest->matches[rank - 1].distance;
        assert_ok(pvdb_search(&found, txn, asked, &how));
        how.pruning = PVDB_NO_PIVOTS;
        assert_ok(pvdb_search(&by_blocks, txn, asked, &how));
        how.pruning = PVDB_SCAN;
        assert_ok(pvdb_search(&scanned, txn, asked, &how));
        assert_same_matches(found, scanned);
        by_cells += found->stats.sketched != by_blocks->stats.sketched;
        pvdb_results *const all[] = {nearest, scanned, by_blocks, found};
        for (size_t index = 0; index < COUNT_OF(all); index++)
            pvdb_results_free(all[index]);
        pvdb_description_free(asked);
    }
    pvdb_txn_end(txn);
    return by_cells;
}

static void single_views_are_found_under_each_measure_and_weighting(void **state)
{
    pvdb *const db = fill("single.db", 1);
    const pvdb_query_options ways[] = {{0},
                                       {.by_view = true},
                                       {.weights = "csd=3,scd=2,cld=2,ehd=2"},
                                       {.where = "name like '%1'"},
                                       {.k = 2}};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        assert_true(compare_with_scan(db, ways[way], 1, 1) > 0);
        compare_with_scan(db, ways[way], 2, 8);
    }
    compare_with_scan(db, (pvdb_query_options){.weights = "cld"}, 1, 8);
    assert_int_equal(compare_with_scan(db, ways[0], 1, 4000), 0);
    pvdb_close(db);
}

static void sets_of_views_are_found_by_the_hausdorff_distance(void **state)
{
    pvdb *const db = fill("sets.db", 3);
    const pvdb_query_options whole = {.measure = PVDB_MEASURE_HAUSDORFF};
    assert_true(compare_with_scan(db, whole, 2, 1) > 0);
    compare_with_scan(db, whole, 3, 8);
    assert_int_equal(compare_with_scan(db, (pvdb_query_options){0}, 1, 1), 0);

    assert_ok(pvdb_backup(db, scratch_path("copy.db")));
    assert_sound(scratch_path("copy.db"));
    pvdb_close(db);
}

/* A radius that is too small would hide objects from a search. */
static void check_finds_a_wrong_radius(void **state)
{
    pvdb *const db = store_make("radius.db", &plain, 20, 0);
    pvdb_txn *const txn = begin_writing(db);
    cell_space spaces[MAX_SPACES];
    spaces_list(spaces, &txn->schema.meshes);
    buffer key = {0}, sheet = {0};
    store_record_at(&key, &sheet, txn, TABLE_CELLS, 1);
    sheet.size = sheet_size(spaces);
    assert_true(sheet_radius(sheet.data, spaces, 0) > 0);
    memset(sheet.data + sheet_radius_place(spaces, 0), 0, sizeof(uint32_t));
    assert_ok(table_put(txn, TABLE_CELLS, buffer_span(&key), buffer_span(&sheet)));
    assert_ok(pvdb_txn_commit(txn));
    assert_problem(db->shared->path, "wrong radius");
    buffer_free(&key);
    buffer_free(&sheet);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_views_are_found_under_each_measure_and_weighting),
        cmocka_unit_test(sets_of_views_are_found_by_the_hausdorff_distance),
        cmocka_unit_test(check_finds_a_wrong_radius)};
    return cmocka_run_group_tests_name("range", tests, NULL, NULL);
}
