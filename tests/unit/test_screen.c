/* The screens of a batch: their bounds against those of all views, and the answers. */
#include "index/screen.h"
#include "tests/support/stores.h"

#include <stdio.h>

static uint64_t seed = 1;

/* Values lie close together, where the rounding of a run's mean matters most. */
static void the_screen_of_a_mean_never_raises_a_bound(void **state)
{
    enum { WORDS = 3, ITEMS = 64, MOST_VIEWS = 40 };
    uint32_t tight = 0;
    for (uint32_t round = 0; round < 2000; round++) {
        const uint32_t count = 5 + round % (MOST_VIEWS - 4), spread = 2U << round % 7;
        uint64_t words[WORDS * MOST_VIEWS];
        uint8_t centres[WORDS * ITEMS * WORD_BYTES], radii[ITEMS * WORD_BYTES] = {0};
        query_sketches screen = {0}, views = {.word_count = WORDS,
                                              .view_count = count,
                                              .positions = {0, 1, 2},
                                              .weights = {INT16_MAX, 900, 7},
                                              .shift = round % 3,
                                              .reciprocal = UINT32_MAX / count,
                                              .words = words};
        for (size_t at = 0; at < sizeof words; at++)
            ((uint8_t *)words)[at] = (uint8_t)(64 + random_below(&seed, spread));
        for (size_t at = 0; at < sizeof centres; at++)
            centres[at] = (uint8_t)(random_below(&seed, 2) ? random_below(&seed, 256) : 64);
        assert_ok(screen_make(&screen, &views, MEASURE_MEAN, NULL));
        assert_true(screen.view_count > 0 && screen.view_count < count);
        uint32_t full[ITEMS], screened[ITEMS];
        const word_columns points = {centres, ITEMS}, none = {radii, ITEMS};
        bound_kernels()->balls(full, &views, points, none, MEASURE_MEAN, (span){0});
        bound_kernels()->balls(screened, &screen, points, none, MEASURE_MEAN, (span){0});
        for (size_t item = 0; item < ITEMS; item++) {
            assert_true(screened[item] <= full[item]);
            tight += screened[item] > 0.95 * full[item];
        }
        free(screen.words);
    }
    assert_true(tight > 0.9 * 2000 * ITEMS);
}

static void a_batch_gives_the_answers_of_the_scan(void **state)
{
    enum { OBJECTS = 10400, QUESTIONS = 24 };
    const pvdb_settings plain = {.descriptors = "csd,scd,cld,ehd", .no_sources = true};
    pvdb *const db = thing_database("batch.db", &plain);
    pvdb_txn *txn = begin_writing(db);
    for (uint32_t number = 0; number < OBJECTS; number++) {
        char name[24];
        snprintf(name, sizeof name, "%u", number);
        const uint32_t views = number % 100 == 0 ? 11 : number < OBJECTS / 2 ? 2 : 1 + number % 3;
        thing_add(txn, db, name, (thing){number, number % 5, views}, NULL);
        if (number % 50 == 7)
            assert_ok(pvdb_object_remove(txn, name));
    }
    assert_ok(pvdb_txn_commit(txn));
    pvdb_description *queries[QUESTIONS];
    for (uint32_t index = 0; index < QUESTIONS; index++)
        queries[index] = thing_describe(db, (thing){OBJECTS + index, 0, 1 + index % 12});
    const pvdb_query_options ways[] = {
        {.measure = PVDB_MEASURE_HAUSDORFF},
        {.measure = PVDB_MEASURE_HAUSDORFF, .weights = "ehd=3,scd=1", .pivots_only = true},
        {.measure = PVDB_MEASURE_DIRECTED, .where = "name like '%1'"},
        {.measure = PVDB_MEASURE_MEAN, .work.threads = 1},
        {.by_view = true}};
    txn = begin_reading(db);
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        pvdb_results *batch[QUESTIONS], *scanned;
        pvdb_query_options how = ways[way];
        assert_ok(pvdb_search_batch(batch, txn, (const pvdb_description *const *)queries, QUESTIONS,
                                    &how));
        how.pruning = PVDB_SCAN;
        for (size_t index = 0; index < QUESTIONS; index++) {
            assert_ok(pvdb_search(&scanned, txn, queries[index], &how));
            assert_same_matches(batch[index], scanned);
            pvdb_results_free(scanned);
            pvdb_results_free(batch[index]);
        }
    }
    pvdb_txn_end(txn);
    for (size_t index = 0; index < QUESTIONS; index++)
        pvdb_description_free(queries[index]);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_screen_of_a_mean_never_raises_a_bound),
                                       cmocka_unit_test(a_batch_gives_the_answers_of_the_scan)};
    return cmocka_run_group_tests_name("screen", tests, NULL, NULL);
}
