/* Exact searches of single vectors through the cells' residual codes, against the scan. */
#include "base/random.h"
#include "tests/support/stores.h"

#include <stdio.h>

enum { MOST_DIMENSIONS = 100, CLUSTERS = 60, QUESTIONS = 16 };

/* Clusters around `offset`, all times `scale`. */
typedef struct {
    uint32_t dimensions, objects;
    const char *metric;
    double scale, offset;
} cloud;

/* A few are equal, lie along one axis, or have a length that codes cannot hold. */
static pvdb_description *describe(pvdb *db, cloud form, uint64_t seed)
{
    float values[MOST_DIMENSIONS];
    uint64_t cluster = seed % CLUSTERS, own = CLUSTERS + (seed % 50 == 1 ? seed % CLUSTERS : seed);
    const double scale = seed % 500 == 2 ? 1e25 : seed % 500 == 3 ? 1e-25 : form.scale;
    for (uint32_t at = 0; at < form.dimensions; at++) {
        const double value =
            random_between(&cluster, -1, 1) + random_between(&own, -4, 4) / (4 + at);
        const bool kept = seed % 100 != 4 || at == seed / 100 % form.dimensions;
        values[at] = kept ? (float)((value + form.offset) * scale) : 0;
    }
    pvdb_description *made;
    const pvdb_input input = {.vectors = &(pvdb_vectors){values, 1, form.dimensions}};
    assert_ok(pvdb_describe(&made, db, &input, 1, NULL));
    return made;
}

static pvdb *fill(cloud form)
{
    static uint32_t files;
    char vector[24], name[24];
    snprintf(vector, sizeof vector, "v:%u:%s", form.dimensions, form.metric);
    snprintf(name, sizeof name, "cloud-%u.db", files++);
    pvdb *const db = thing_database(name, &(pvdb_settings){.vectors = vector});
    pvdb_txn *const txn = begin_writing(db);
    for (uint32_t seed = 0; seed < form.objects; seed++) {
        pvdb_description *const made = describe(db, form, seed);
        snprintf(name, sizeof name, "%u", seed);
        assert_ok(pvdb_object_add(NULL, txn, name, made, NULL));
        pvdb_description_free(made);
        snprintf(name, sizeof name, "%u", seed / 2);
        if (seed % 34 == 33)
            assert_ok(pvdb_object_remove(txn, name));
    }
    assert_ok(pvdb_txn_commit(txn));
    return db;
}

/* Asks for stored vectors and for others. With a `rank`, the radius is the distance of that match.
 * Returns how many queries the cells answered, as their counts show. */
static uint32_t compare_with_scan(pvdb *db, cloud form, pvdb_query_options options, uint64_t rank)
{
    pvdb_txn *const txn = begin_reading(db);
    uint32_t by_cells = 0;
    for (uint64_t turn = 0; turn < QUESTIONS; turn++) {
        pvdb_description *const asked = describe(db, form, turn / 2 + turn % 2 * 100000);
        pvdb_results *found, *by_blocks, *scanned;
        pvdb_query_options how = options;
        if (rank) {
            how.k = rank;
            assert_ok(pvdb_search(&found, txn, asked, &how));
            how = options;
            how.has_radius = true;
            how.radius = found->matches[rank - 1].distance;
            pvdb_results_free(found);
        }
        assert_ok(pvdb_search(&found, txn, asked, &how));
        how.pruning = PVDB_NO_PIVOTS;
        assert_ok(pvdb_search(&by_blocks, txn, asked, &how));
        how.pruning = PVDB_SCAN;
        assert_ok(pvdb_search(&scanned, txn, asked, &how));
        assert_same_matches(found, scanned);
        by_cells += found->stats.sketched != by_blocks->stats.sketched &&
                    found->stats.sketched < form.objects / 2;
        pvdb_results_free(found);
        pvdb_results_free(by_blocks);
        pvdb_results_free(scanned);
        pvdb_description_free(asked);
    }
    pvdb_txn_end(txn);
    return by_cells;
}

static void a_radius_misses_nothing_at_any_scale(void **state)
{
    static const cloud forms[] = {{24, 5600, "l2", 1, 0},
                                  {37, 5600, "cosine", 1, 0.5},
                                  {3, 5600, "l2", 1e-12, 0},
                                  {1, 5600, "l2", 1e12, 2},
                                  {100, 5600, "l2", 255, 1.5}};
    for (const cloud *form = forms; form < forms + COUNT_OF(forms); form++) {
        pvdb *const db = fill(*form);
        assert_sound(db->shared->path);
        assert_true(compare_with_scan(db, *form, (pvdb_query_options){0}, 1) > 0);
        compare_with_scan(db, *form, (pvdb_query_options){.by_view = true}, 30);
        compare_with_scan(db, *form, (pvdb_query_options){.where = "name like '%1'", .k = 3}, 5);
        pvdb_close(db);
    }
}

static uint64_t sketched_for(pvdb_txn *txn, const pvdb_description *asked, double recall)
{
    pvdb_results *found;
    assert_ok(pvdb_search(&found, txn, asked, &(pvdb_query_options){.recall = recall}));
    const uint64_t sketched = found->stats.sketched;
    pvdb_results_free(found);
    return sketched;
}

/* The cells take over once a commit has been searched often, which changes a search's counts. */
static void the_nearest_of_many_are_exact(void **state)
{
    const cloud form = {16, 312000, "l2", 1, 0};
    pvdb *const db = fill(form);
    pvdb_description *const asked = describe(db, form, 0);
    pvdb_txn *const txn = begin_reading(db);
    const uint64_t by_blocks = sketched_for(txn, asked, 1);
    while (!directory_set_is_busy(txn->base.directories))
        sketched_for(txn, asked, 0.9);
    assert_int_not_equal(sketched_for(txn, asked, 1), by_blocks);
    pvdb_txn_end(txn);
    pvdb_description_free(asked);
    compare_with_scan(db, form, (pvdb_query_options){0}, 0);
    compare_with_scan(db, form, (pvdb_query_options){.k = 700, .measure = PVDB_MEASURE_HAUSDORFF},
                      0);
    pvdb_close(db);
}

/* Any of them could hide an object from an exact search. The cells' table has its counts, one sheet
 * and one cell. */
static void check_finds_a_wrong_point_code_or_centroid(void **state)
{
    static const record_change changes[] = {{TABLE_POINTS, 3, 20, 0x40, true},
                                            {TABLE_CELLS, 2, 2, 0x10, true},
                                            {TABLE_CELLS, 1, 2, 0x10, true}};
    for (size_t index = 0; index < COUNT_OF(changes); index++) {
        pvdb *const db = fill((cloud){24, 20, "cosine", 1, 0});
        store_change_record(db, changes[index]);
        assert_problem(db->shared->path, "wrong code");
        assert_ok(pvdb_reindex(db, NULL, NULL));
        assert_sound(db->shared->path);
        pvdb_close(db);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_radius_misses_nothing_at_any_scale),
        cmocka_unit_test(the_nearest_of_many_are_exact),
        cmocka_unit_test(check_finds_a_wrong_point_code_or_centroid)};
    return cmocka_run_group_tests_name("range_vectors", tests, NULL, NULL);
}
