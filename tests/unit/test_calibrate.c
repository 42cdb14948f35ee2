/* Calibrating and setting scales. The oracle is the distances that searches report. */
#include "tests/support/stores.h"

#include <math.h>
#include <stdio.h>

static const pvdb_settings unframed = {.frame = PVDB_FRAME_NONE, .no_sources = true};

static pvdb_info *calibrated(pvdb *db, uint32_t threads)
{
    pvdb_txn *txn = begin_writing(db);
    assert_ok(pvdb_calibrate(txn, &(pvdb_work){.threads = threads}));
    assert_ok(pvdb_txn_commit(txn));
    pvdb_info *info;
    txn = begin_reading(db);
    assert_ok(pvdb_info_get(&info, txn));
    pvdb_txn_end(txn);
    return info;
}

typedef struct {
    pvdb_txn *txn;
    const pvdb_descriptor_info *descriptor;
    double count, sum, squares;
} survey;

static void add_distances(survey *self, const char *name, pvdb_description *query)
{
    pvdb_results *results;
    assert_ok(pvdb_search(&results, self->txn, query,
                          &(pvdb_query_options){.k = 1000,
                                                .weights = self->descriptor->name,
                                                .by_view = !self->descriptor->shape}));
    for (const pvdb_match *match = results->matches; match < results->matches + results->count;
         match++) {
        if (strcmp(match->name, name) == 0)
            continue;
        self->count++;
        self->sum += match->distance;
        self->squares += match->distance * match->distance;
    }
    pvdb_results_free(results);
    pvdb_description_free(query);
}

static bool compare_object(void *context, const pvdb_object *object)
{
    survey *const self = context;
    for (uint32_t view = 0; view < (self->descriptor->shape ? 1 : object->view_count); view++) {
        pvdb_description *query;
        assert_ok(self->descriptor->shape
                      ? pvdb_description_load(&query, self->txn, object->name)
                      : pvdb_description_load_view(&query, self->txn, object->name, view));
        add_distances(self, object->name, query);
    }
    return true;
}

/* A small collection is sampled whole. */
static void assert_unit_deviation(pvdb *db, bool of_shapes)
{
    pvdb_info *const info = calibrated(db, 0);
    pvdb_txn *const txn = begin_reading(db);
    for (size_t index = 0; index < info->descriptor_count; index++) {
        const pvdb_descriptor_info *const one = &info->descriptors[index];
        survey all = {txn, one, 0, 0, 0};
        if (one->shape != of_shapes)
            continue;
        assert_ok(pvdb_object_list(txn, NULL, compare_object, &all));
        const double mean = all.sum / all.count;
        assert_true(fabs(sqrt(all.squares / all.count - mean * mean) - 1) < 1e-6);
        assert_true(fabs(mean * one->scales[0] / one->means[0] - 1) < 1e-6);
    }
    pvdb_txn_end(txn);
    pvdb_info_free(info);
    pvdb_close(db);
}

static void distances_then_have_a_deviation_of_one(void **state)
{
    assert_unit_deviation(store_make("photos.db", &unframed, 9, 0), false);
    assert_unit_deviation(store_make("meshes.db", &unframed, 0, 6), true);
}

/* More objects than the sample holds, so that it matters which are chosen. */
static void neither_order_nor_threads_matter(void **state)
{
    enum { COUNT = 2300, DIFFERENT = 97 };
    pvdb *const dbs[2] = {thing_database("up.db", &unframed), thing_database("down.db", &unframed)};
    pvdb_description *pool[DIFFERENT];
    pvdb_info *infos[2];
    for (uint32_t index = 0; index < DIFFERENT; index++)
        pool[index] = thing_describe(dbs[0], (thing){index, 0, 1});
    for (uint32_t way = 0; way < 2; way++) {
        pvdb_txn *const txn = begin_writing(dbs[way]);
        for (uint32_t step = 0; step < COUNT; step++) {
            const uint32_t number = way ? COUNT - 1 - step : step;
            char name[16];
            snprintf(name, sizeof name, "%u", number);
            assert_ok(pvdb_object_add(NULL, txn, name, pool[number % DIFFERENT], NULL));
        }
        assert_ok(pvdb_txn_commit(txn));
        infos[way] = calibrated(dbs[way], 1 + 3 * way);
        pvdb_close(dbs[way]);
    }
    assert_true(infos[0]->descriptors[0].means[0] > 0);
    assert_int_equal(infos[0]->fingerprint, infos[1]->fingerprint);
    pvdb_info_free(infos[0]);
    pvdb_info_free(infos[1]);
    for (uint32_t index = 0; index < DIFFERENT; index++)
        pvdb_description_free(pool[index]);
}

static void what_cannot_be_measured_keeps_its_scale(void **state)
{
    pvdb *db = store_make("one.db", &unframed, 1, 0);
    pvdb_txn *const txn = begin_writing(db);
    pvdb_info *before;
    assert_fails(pvdb_calibrate(txn, NULL), PVDB_INVALID, "too few");
    assert_ok(pvdb_info_get(&before, txn));
    assert_ok(pvdb_txn_commit(txn));
    pvdb_close(db);
    db = store_make("one-mesh.db", &unframed, 3, 1);
    pvdb_info *const after = calibrated(db, 0);
    for (size_t index = 0; index < after->descriptor_count; index++)
        assert_int_equal(after->descriptors[index].scales[0] ==
                             before->descriptors[index].scales[0],
                         after->descriptors[index].shape);
    pvdb_info_free(before);
    pvdb_info_free(after);
    pvdb_close(db);
}

static void a_shard_takes_anothers_scales(void **state)
{
    pvdb *const first = store_make("first.db", &unframed, 6, 0);
    pvdb *const second = thing_database("second.db", &unframed);
    pvdb_info *const given = calibrated(first, 0), *taken;
    pvdb_txn *const txn = begin_writing(second);
    assert_ok(pvdb_scales_set(txn, given->descriptors, given->descriptor_count));
    pvdb_descriptor_info pair[2] = {given->descriptors[0], given->descriptors[1]};
    pair[0].scales = &(double){1};
    pair[1].scales = &(double){NAN};
    assert_fails(pvdb_scales_set(txn, pair, 2), PVDB_INVALID, "scd cannot have the scale");
    pair[1].version++;
    assert_fails(pvdb_scales_set(txn, pair, 2), PVDB_INCOMPATIBLE, "version");
    pair[1].name = "gradient";
    assert_fails(pvdb_scales_set(txn, pair, 2), PVDB_INCOMPATIBLE, "no descriptor gradient");
    assert_ok(pvdb_info_get(&taken, txn));
    assert_int_equal(taken->fingerprint, given->fingerprint);
    assert_ok(pvdb_txn_commit(txn));
    pvdb_info_free(given);
    pvdb_info_free(taken);
    pvdb_close(first);
    pvdb_close(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_then_have_a_deviation_of_one),
        cmocka_unit_test(neither_order_nor_threads_matter),
        cmocka_unit_test(what_cannot_be_measured_keeps_its_scale),
        cmocka_unit_test(a_shard_takes_anothers_scales),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
