/* Search at a stated recall, and the upkeep of the cells that it reads. */
#include "tests/support/points.h"
#include "tests/support/stores.h"

#include <stdio.h>
#include <stdlib.h>

enum { OBJECTS = 16800, QUESTIONS = 60, FIRST_QUESTION = 1000000 };

typedef struct {
    double recall;
    double read, compared; /* shares of the collection */
} outcome;

static uint32_t rows_of(uint64_t seed)
{
    return seed % 4 ? 1 : 3;
}

/* Each distance must be the one that an exact search gives that object. */
static uint32_t count_true_matches(const pvdb_results *found, const pvdb_results *exact)
{
    uint32_t count = 0;
    assert_int_equal(found->count, exact->count);
    for (size_t rank = 0; rank < found->count; rank++) {
        const pvdb_match *const match = &found->matches[rank];
        assert_true(match->distance >= exact->matches[rank].distance);
        for (const pvdb_match *known = exact->matches; known < exact->matches + exact->count;
             known++) {
            if (strcmp(known->name, match->name) == 0 && known->view == match->view) {
                assert_true(known->distance == match->distance);
                count++;
            }
        }
    }
    return count;
}

static outcome ask(pvdb_txn *txn, pvdb_query_options options, double recall)
{
    outcome total = {0};
    for (uint64_t seed = FIRST_QUESTION; seed < FIRST_QUESTION + QUESTIONS; seed++) {
        pvdb_description *const asked = points_describe(seed, rows_of(seed));
        pvdb_results *exact, *found;
        options.recall = 1;
        assert_ok(pvdb_search(&exact, txn, asked, &options));
        options.recall = recall;
        assert_ok(pvdb_search(&found, txn, asked, &options));
        assert_true(exact->exact && !found->exact);
        total.recall += (double)count_true_matches(found, exact) / (double)exact->count / QUESTIONS;
        total.read += (double)found->stats.sketched / (double)exact->stats.objects / QUESTIONS;
        total.compared += (double)found->stats.compared / (double)exact->stats.objects / QUESTIONS;
        pvdb_results_free(exact);
        pvdb_results_free(found);
        pvdb_description_free(asked);
    }
    if (total.recall < recall - 0.01)
        FAIL_TEST("a recall of %g was asked for, and %g given", recall, total.recall);
    return total;
}

/* A search that gave way to the exact one would have read its codes, and few points. */
static void assert_cells_serve(pvdb *db)
{
    pvdb_txn *const txn = begin_reading(db);
    const outcome rough = ask(txn, (pvdb_query_options){0}, 0.5);
    const outcome fine = ask(txn, (pvdb_query_options){0}, 0.95);
    assert_true(rough.recall < 1 && rough.recall < fine.recall);
    assert_true(rough.compared < fine.compared && fine.compared < 0.01 && fine.read < 0.15);
    pvdb_txn_end(txn);
}

static pvdb *fill(const char *name, bool sorted)
{
    pvdb *const db = thing_database(name, &point_settings);
    const uint64_t share = OBJECTS / POINT_CLUSTERS;
    for (uint64_t first = 0; first < OBJECTS; first += OBJECTS / 4) {
        pvdb_txn *const txn = begin_writing(db);
        for (uint64_t index = first; index < first + OBJECTS / 4; index++) {
            const uint64_t seed = sorted ? index % share * POINT_CLUSTERS + index / share : index;
            points_add(txn, seed, rows_of(seed));
        }
        assert_ok(pvdb_txn_commit(txn));
    }
    return db;
}

static void the_recall_holds_for_each_measure_k_and_filter(void **state)
{
    pvdb *const db = fill("fresh.db", false);
    assert_cells_serve(db);
    pvdb_txn *const txn = begin_reading(db);
    const pvdb_query_options ways[] = {{.measure = PVDB_MEASURE_HAUSDORFF},
                                       {.measure = PVDB_MEASURE_DIRECTED, .k = 1},
                                       {.k = 40},
                                       {.by_view = true},
                                       {.where = "n < 9000"},
                                       {.where = "n < 12"}};
    for (size_t way = 0; way < COUNT_OF(ways); way++)
        ask(txn, ways[way], 0.9);
    ask(txn, ways[0], 0.99);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void remove_every(pvdb_txn *txn, uint64_t first, uint64_t end, uint64_t step)
{
    for (uint64_t seed = first; seed < end; seed += step) {
        char name[24];
        snprintf(name, sizeof name, "%zu", (size_t)seed);
        assert_ok(pvdb_object_remove(txn, name));
    }
}

static void cells_stay_good_after_sorted_input_and_churn(void **state)
{
    pvdb *const db = fill("sorted.db", true);
    assert_cells_serve(db);
    pvdb_txn *txn = begin_writing(db);
    remove_every(txn, 1, OBJECTS, 2); /* which empties half of the clusters */
    for (uint64_t seed = OBJECTS + 1; seed < 2 * OBJECTS; seed += 2)
        points_add(txn, seed, rows_of(seed));
    for (uint64_t seed = 0; seed < OBJECTS; seed += 10)
        points_add(txn, seed, 2);
    ask(txn, (pvdb_query_options){0}, 0.9); /* sees the changes before they are committed */
    assert_ok(pvdb_txn_commit(txn));
    assert_cells_serve(db);
    assert_sound(db->shared->path);

    assert_ok(pvdb_backup(db, scratch_path("copy.db")));
    assert_sound(scratch_path("copy.db"));
    pvdb *const copy = store_open(scratch_path("copy.db"), PVDB_OPEN_READ);
    assert_cells_serve(copy);
    pvdb_close(copy);

    txn = begin_writing(db);
    remove_every(txn, 0, OBJECTS, 2);
    remove_every(txn, OBJECTS + 1, 2 * OBJECTS, 2);
    assert_ok(pvdb_txn_commit(txn));
    uint64_t records;
    txn = begin_reading(db);
    assert_ok(table_count(&records, txn, TABLE_CELLS));
    assert_int_equal(records, 0);
    assert_ok(table_count(&records, txn, TABLE_POINTS));
    assert_int_equal(records, 0);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void equal_points_are_split_and_found(void **state)
{
    enum { COPIES = 6000 };
    pvdb *const db = thing_database("copies.db", &point_settings);
    pvdb_description *const same = points_describe(1, 1);
    pvdb_txn *txn = begin_writing(db);
    for (uint32_t index = 0; index < COPIES; index++) {
        char name[24];
        snprintf(name, sizeof name, "%u", index);
        assert_ok(pvdb_object_add(NULL, txn, name, same, NULL));
    }
    remove_every(txn, 0, COPIES, 7);
    assert_ok(pvdb_txn_commit(txn));
    assert_sound(db->shared->path);
    uint64_t records;
    pvdb_results *found;
    txn = begin_reading(db);
    assert_ok(table_count(&records, txn, TABLE_CELLS));
    assert_true(records > COPIES / 100);
    assert_ok(pvdb_search(&found, txn, same, &(pvdb_query_options){.recall = 0.9}));
    assert_true(found->count == 10 && found->matches[9].distance == 0);
    pvdb_results_free(found);
    pvdb_txn_end(txn);
    pvdb_description_free(same);
    pvdb_close(db);
}

/* An object whose rows lie in different clusters: those of the seeds from `first` on. */
static pvdb_description *describe_scattered(uint64_t first, uint32_t rows)
{
    float values[POINT_MAX_ROWS * POINT_DIMENSIONS];
    pvdb_description *made;
    for (uint32_t row = 0; row < rows; row++)
        points_draw(values + (size_t)row * POINT_DIMENSIONS, first + row, 1);
    const pvdb_input input = {.vectors = &(pvdb_vectors){values, rows, POINT_DIMENSIONS}};
    assert_ok(pvdb_describe_with(&made, &point_settings, &input, 1, NULL));
    return made;
}

static void unrelated_vectors_of_one_object_are_each_found(void **state)
{
    enum { ROWS = 3, END = OBJECTS / 2 * ROWS };
    pvdb *const db = thing_database("scattered.db", &point_settings);
    pvdb_txn *txn = begin_writing(db);
    for (uint64_t seed = 0; seed < END; seed += ROWS) {
        char name[24];
        snprintf(name, sizeof name, "%zu", (size_t)seed);
        pvdb_description *const made = describe_scattered(seed, seed % 7 ? ROWS : 1);
        assert_ok(pvdb_object_add(NULL, txn, name, made, NULL));
        pvdb_description_free(made);
    }
    remove_every(txn, 0, END, (uint64_t)5 * ROWS);
    assert_ok(pvdb_txn_commit(txn));
    assert_sound(db->shared->path);
    txn = begin_reading(db);
    const outcome nearest = ask(txn, (pvdb_query_options){0}, 0.95);
    assert_true(nearest.compared < 0.01 && nearest.read < 0.5);
    ask(txn, (pvdb_query_options){.measure = PVDB_MEASURE_HAUSDORFF}, 0.95);
    ask(txn, (pvdb_query_options){.by_view = true}, 0.95);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

/* The mean of each query lies in a cluster that none of its vectors is near. */
static void a_mean_among_other_objects_does_not_mislead(void **state)
{
    enum { FIRST = OBJECTS / 2 };
    pvdb *const db = fill("between.db", false);
    pvdb_description *queries[QUESTIONS];
    pvdb_txn *txn = begin_writing(db);
    for (uint64_t index = 0; index < QUESTIONS; index++) {
        float values[2][POINT_DIMENSIONS], middle[POINT_DIMENSIONS];
        char name[24];
        points_draw(middle, FIRST + index, 1);
        points_draw(values[0], FIRST + index + 1, 1);
        for (size_t at = 0; at < POINT_DIMENSIONS; at++)
            values[1][at] = 2 * middle[at] - values[0][at];
        const pvdb_input input = {.vectors = &(pvdb_vectors){*values, 2, POINT_DIMENSIONS}};
        assert_ok(pvdb_describe_with(&queries[index], &point_settings, &input, 1, NULL));
        snprintf(name, sizeof name, "pair %zu", (size_t)index);
        assert_ok(pvdb_object_add(NULL, txn, name, queries[index], NULL));
    }
    assert_ok(pvdb_txn_commit(txn));
    txn = begin_reading(db);
    uint32_t copies = 0;
    for (size_t index = 0; index < QUESTIONS; index++) {
        pvdb_results *found;
        assert_ok(pvdb_search(&found, txn, queries[index], &(pvdb_query_options){.recall = 0.9}));
        copies += found->matches->distance == 0;
        pvdb_results_free(found);
        pvdb_description_free(queries[index]);
    }
    assert_true(copies >= 0.9 * QUESTIONS);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

/* An appended object keeps its id. Later splits in that transaction need its new points. */
static void splits_see_what_has_just_been_appended(void **state)
{
    enum { FEW = 600 };
    pvdb *const db = thing_database("appended.db", &point_settings);
    pvdb_txn *txn = begin_writing(db);
    for (uint64_t seed = 0; seed < FEW; seed++)
        points_add(txn, seed, 1);
    assert_ok(pvdb_txn_commit(txn));
    txn = begin_writing(db);
    for (uint64_t seed = FEW / 2; seed < FEW; seed += 3) {
        char name[24];
        snprintf(name, sizeof name, "%zu", (size_t)seed);
        pvdb_description *const more = points_describe(seed + FEW + seed % 2, 1);
        assert_ok(
            pvdb_object_add(NULL, txn, name, more, &(pvdb_add_options){.mode = PVDB_ADD_APPEND}));
        pvdb_description_free(more);
    }
    for (uint64_t seed = FEW; seed < (uint64_t)4 * FEW; seed++)
        points_add(txn, seed, 1);
    assert_ok(pvdb_txn_commit(txn));
    assert_sound(db->shared->path);
    pvdb_close(db);
}

static double distance_of_first(pvdb_txn *txn, const pvdb_description *asked, const char *name)
{
    pvdb_results *found = NULL;
    for (uint32_t turn = 0; turn < 200; turn++) { /* enough for the directories to be used */
        pvdb_results_free(found);
        assert_ok(pvdb_search(&found, txn, asked, &(pvdb_query_options){.recall = 0.99}));
    }
    assert_true(found->stats.sketched < OBJECTS / 4);
    assert_string_equal(found->matches->name, name);
    const double distance = found->matches->distance;
    pvdb_results_free(found);
    return distance;
}

/* What one snapshot has noted of where records lie must not mislead that of another commit. */
static void each_snapshot_finds_the_records_of_its_own_commit(void **state)
{
    pvdb *const db = fill("commits.db", false);
    pvdb_description *const asked = points_describe(4, 3), *const part = points_describe(4, 1);
    pvdb_txn *const before = begin_reading(db);
    assert_true(distance_of_first(before, asked, "4") == 0);
    pvdb_txn *const change = begin_writing(db);
    assert_ok(
        pvdb_object_add(NULL, change, "4", part, &(pvdb_add_options){.mode = PVDB_ADD_REPLACE}));
    assert_ok(pvdb_object_rename(change, "4", "four"));
    assert_ok(pvdb_txn_commit(change));
    pvdb_txn *const after = begin_reading(db);
    for (uint32_t turn = 0; turn < 3; turn++) {
        assert_true(distance_of_first(after, part, "four") == 0);
        assert_true(distance_of_first(before, asked, "4") == 0);
    }
    pvdb_txn_end(before);
    pvdb_txn_end(after);
    pvdb_description_free(asked);
    pvdb_description_free(part);
    pvdb_close(db);
}

/* In a new map, searches find sketches by their records, then by their blocks, and at last through
 * the directories. Each match is explained too. */
static void meshes_and_photos_are_found_alike_each_time(void **state)
{
    enum { EACH = 2000, TURNS = 300 };
    const pvdb_settings plain = {.descriptors = "cld", .no_sources = true};
    pvdb_close(store_make("kinds.db", &plain, EACH, EACH));
    pvdb *const db = store_open(scratch_path("kinds.db"), PVDB_OPEN_READ);
    pvdb_description *const queries[] = {thing_describe(db, (thing){EACH, 0, 4}),
                                         thing_describe_mesh(db, EACH)};
    pvdb_txn *const txn = begin_reading(db);
    for (size_t index = 0; index < COUNT_OF(queries); index++) {
        pvdb_results *exact, *first;
        const pvdb_query_options rough = {.recall = 0.5};
        assert_ok(pvdb_search(&first, txn, queries[index], &rough));
        assert_ok(pvdb_search(&exact, txn, queries[index], NULL));
        assert_true(first->stats.compared < exact->stats.compared);
        assert_true(count_true_matches(first, exact) > 0);
        for (uint32_t turn = 0; turn < TURNS; turn++) {
            pvdb_results *again;
            assert_ok(pvdb_search(&again, txn, queries[index], &rough));
            assert_same_matches(first, again);
            assert_int_equal(first->stats.compared, again->stats.compared);
            pvdb_results_free(again);
        }
        pvdb_results_free(exact);
        pvdb_results_free(first);
        pvdb_description_free(queries[index]);
    }
    pvdb_txn_end(txn);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_recall_holds_for_each_measure_k_and_filter),
        cmocka_unit_test(cells_stay_good_after_sorted_input_and_churn),
        cmocka_unit_test(unrelated_vectors_of_one_object_are_each_found),
        cmocka_unit_test(a_mean_among_other_objects_does_not_mislead),
        cmocka_unit_test(splits_see_what_has_just_been_appended),
        cmocka_unit_test(each_snapshot_finds_the_records_of_its_own_commit),
        cmocka_unit_test(meshes_and_photos_are_found_alike_each_time),
        cmocka_unit_test(equal_points_are_split_and_found)};
    return cmocka_run_group_tests_name("cells", tests, NULL, NULL);
}
