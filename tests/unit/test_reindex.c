/* Reindexing. The oracle is a database that was made with the new settings from the start. */
#include "tests/support/stores.h"

#include <stdio.h>
#include <unistd.h>

enum { PHOTOS = 5, MESHES = 2 };

static pvdb *make(const pvdb_settings *settings)
{
    static uint32_t made;
    char name[32];
    snprintf(name, sizeof name, "%u.db", made++);
    return store_make(name, settings, PHOTOS, MESHES);
}

static uint64_t digest_of_new(const pvdb_settings *settings)
{
    pvdb *const db = make(settings);
    const uint64_t digest = store_digest(db);
    pvdb_close(db);
    return digest;
}

static void each_change_gives_what_a_new_database_has(void **state)
{
    static const pvdb_settings chain[] = {
        {.pivots = 2},
        {.pivots = 2, .select = PVDB_SELECT_KMEANS},
        {.select = PVDB_SELECT_CSS},
        {.descriptors = "ehd,gradient,depth"},
        {.descriptors = "ehd,gradient,depth,d2"},
        {.descriptors = "gradient,d2"},
        {.descriptors = "gradient,d2", .frame = PVDB_FRAME_NONE},
        {.descriptors = "csd,scd,cld,ehd,depth"},
    };
    pvdb *const db = make(NULL);
    uint64_t before = store_digest(db);
    for (uint32_t step = 0; step < COUNT_OF(chain); step++) {
        assert_ok(
            pvdb_reindex(db, &chain[step], &(pvdb_reindex_options){.work.threads = step % 3}));
        assert_int_not_equal(store_digest(db), before);
        before = store_digest(db);
        assert_int_equal(before, digest_of_new(&chain[step]));
        assert_sound(db->shared->path);
    }
    pvdb_close(db);
}

static void many_batches_keep_everything(void **state)
{
    pvdb *const db = store_make("many.db", &(pvdb_settings){.frame = PVDB_FRAME_NONE}, 200, 0);
    const uint64_t before = store_digest(db);
    assert_ok(pvdb_reindex(db, NULL, &(pvdb_reindex_options){.work.threads = 1}));
    assert_int_equal(store_digest(db), before);
    pvdb_txn *const txn = begin_writing(db);
    thing_add(txn, db, "later", (thing){999, 0, 3}, NULL);
    assert_ok(pvdb_object_remove(txn, "photo-7"));
    assert_ok(pvdb_txn_commit(txn));
    assert_sound(db->shared->path);
    pvdb_close(db);
}

static void a_kind_that_is_not_named_stays_with_its_scales(void **state)
{
    pvdb *const db = make(&(pvdb_settings){.descriptors = "ehd,d2"});
    pvdb_txn *txn = begin_writing(db);
    pvdb_info *before, *after;
    assert_ok(pvdb_calibrate(txn, NULL));
    assert_ok(pvdb_info_get(&before, txn));
    assert_ok(pvdb_txn_commit(txn));
    assert_ok(pvdb_reindex(db, &(pvdb_settings){.descriptors = "csd,ehd"}, NULL));
    txn = begin_reading(db);
    assert_ok(pvdb_info_get(&after, txn));
    assert_string_equal(after->settings.descriptors, "csd,ehd,d2");
    assert_true(after->descriptors[0].means[0] == 0 && before->descriptors[0].means[0] > 0);
    assert_true(after->descriptors[1].means[0] == before->descriptors[0].means[0]);
    assert_true(after->descriptors[1].scales[0] == before->descriptors[0].scales[0]);
    pvdb_info_free(before);
    pvdb_info_free(after);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void without_sources_it_does_what_needs_none(void **state)
{
    const pvdb_settings fewer = {.descriptors = "scd,ehd", .pivots = 3, .no_sources = true};
    pvdb *const db = make(&(pvdb_settings){.no_sources = true});
    assert_fails(pvdb_reindex(db, &fewer, NULL), PVDB_INCOMPATIBLE, "csd have no sources");
    const pvdb_reindex_options dropping = {.drop_descriptors = true};
    assert_ok(pvdb_reindex(db, &fewer, &dropping));
    const uint64_t before = store_digest(db);
    assert_int_equal(before, digest_of_new(&fewer));
    assert_fails(pvdb_reindex(db, &(pvdb_settings){.descriptors = "csd,ehd"}, &dropping),
                 PVDB_INCOMPATIBLE, "csd must be computed from its sources");
    assert_fails(pvdb_reindex(db, &(pvdb_settings){.descriptors = "d2"}, &dropping),
                 PVDB_INCOMPATIBLE, "'mesh-0': its values of d2");
    assert_fails(pvdb_reindex(db, &(pvdb_settings){.frame = PVDB_FRAME_NONE}, NULL),
                 PVDB_INCOMPATIBLE, "keeps none");
    assert_fails(pvdb_reindex(db, &(pvdb_settings){.select = PVDB_SELECT_CSS}, NULL), PVDB_INVALID,
                 "needs the sources");
    assert_int_equal(store_digest(db), before);
    pvdb_close(db);
}

static void assert_nothing_is_compared(pvdb *db, const pvdb_description *query)
{
    pvdb_txn *const txn = begin_writing(db);
    pvdb_results *results;
    pvdb_description *loaded;
    pvdb_object *object;
    double power;
    assert_fails(pvdb_search(&results, txn, query, NULL), PVDB_INCOMPATIBLE, "reindex");
    assert_fails(pvdb_object_add(NULL, txn, "new", query, NULL), PVDB_INCOMPATIBLE, "reindex");
    assert_fails(pvdb_description_load(&loaded, txn, "photo-0"), PVDB_INCOMPATIBLE, "reindex");
    assert_fails(pvdb_object_pruning_power(&power, txn, "photo-0"), PVDB_INCOMPATIBLE, "reindex");
    assert_fails(pvdb_calibrate(txn, NULL), PVDB_INCOMPATIBLE, "reindex");
    assert_ok(pvdb_object_get(&object, txn, "photo-0"));
    pvdb_object_free(object);
    pvdb_txn_end(txn);
    pvdb_check_summary summary;
    assert_ok(pvdb_check(&summary, db->shared->path, NULL));
    assert_true(summary.outdated);
}

/* The old values are made to differ too, so keeping them would show. */
static void another_extractors_values_are_renewed_and_never_compared(void **state)
{
    static const char *const outdated[] = {"csd", "depth", NULL};
    pvdb *const db = make(NULL);
    pvdb_description *const query = thing_describe(db, (thing){1, 0, 2});
    const uint64_t current = store_digest(db);
    for (size_t index = 0; index < COUNT_OF(outdated); index++) {
        const table where = index == 1 ? TABLE_SHAPES : TABLE_VIEWS;
        store_change_record(db, (record_change){where, 1, 100, 0x55, true});
        store_outdate(db, outdated[index]);
        assert_nothing_is_compared(db, query);

        buffer exported = store_export(db);
        const int file = file_of_bytes(buffer_span(&exported));
        const char *const imported = scratch_path("imported-%zu.db", index);
        assert_ok(pvdb_import(imported, file, NULL));
        assert_int_equal(store_digest_at(imported), current);
        close(file);
        buffer_free(&exported);

        assert_ok(pvdb_reindex(db, NULL, NULL));
        assert_int_equal(store_digest(db), current);
    }
    pvdb_description_free(query);
    pvdb_close(db);
}

static void a_stale_descriptor_does_not_take_its_neighbours_with_it(void **state)
{
    const pvdb_settings others = {.descriptors = "csd,cld,ehd", .no_sources = true};
    pvdb *const db = make(&(pvdb_settings){.descriptors = "csd,scd,cld,ehd", .no_sources = true});
    store_outdate(db, "scd");
    assert_fails(pvdb_reindex(db, NULL, NULL), PVDB_INCOMPATIBLE, "values of scd");
    assert_ok(pvdb_reindex(db, &others, &(pvdb_reindex_options){.drop_descriptors = true}));
    assert_int_equal(store_digest(db), digest_of_new(&others));
    pvdb_close(db);
}

static void a_description_from_another_extractor_is_refused(void **state)
{
    pvdb *const db = make(NULL);
    pvdb_description *const query = thing_describe(db, (thing){1, 0, 2}), *decoded;
    pvdb_bytes encoded;
    assert_ok(pvdb_description_encode(&encoded, query, false));
    uint8_t *const name = memmem(encoded.data, encoded.size, "ehd", 4);
    name[4]++;
    assert_fails(pvdb_description_decode(&decoded, encoded), PVDB_INCOMPATIBLE, "ehd");
    pvdb_bytes_free(&encoded);
    pvdb_description_free(query);
    pvdb_close(db);
}

static bool stop_at_the_end(void *context, uint64_t done, uint64_t total)
{
    assert_int_equal(total, PHOTOS + MESHES);
    return done < total;
}

static void it_is_atomic_for_readers_and_when_cancelled(void **state)
{
    const pvdb_settings other = {.descriptors = "ehd", .pivots = 1};
    pvdb *const db = make(NULL);
    const uint64_t before = store_digest(db);
    assert_fails(
        pvdb_reindex(db, &other, &(pvdb_reindex_options){.work.progress = stop_at_the_end}),
        PVDB_CANCELLED, "cancelled");
    assert_int_equal(store_digest(db), before);
    pvdb_txn *const old = begin_reading(db);
    assert_ok(pvdb_reindex(db, &other, NULL));
    pvdb_description *query;
    assert_ok(pvdb_description_load(&query, old, "photo-1"));
    assert_ok(store_search_all_ways(old, query));
    pvdb_description_free(query);
    pvdb_txn_end(old);
    pvdb *const reader = store_open(db->shared->path, PVDB_OPEN_READ);
    assert_fails(pvdb_reindex(reader, NULL, NULL), PVDB_INVALID, "opened for reading");
    pvdb_close(reader);
    pvdb_close(db);
}

typedef struct {
    const char *path;
    off_t length; /* at the last report, which is before the commit */
    bool go_on;
} observer;

static bool watch_length(void *context, uint64_t done, uint64_t total)
{
    observer *const self = context;
    self->length = file_length(self->path);
    return done < total || self->go_on;
}

static void a_large_one_does_not_wait_in_memory_for_its_commit(void **state)
{
    enum { SIZE = 3 << 20, COUNT = 7 };
    static char metadata[SIZE];
    memset(metadata, ' ', SIZE - 1);
    *metadata = '1';
    pvdb *const db = store_make("large.db", NULL, COUNT, 0);
    pvdb_txn *const txn = begin_writing(db);
    for (char name[] = "photo-0"; name[6] < '0' + COUNT; name[6]++)
        assert_ok(pvdb_object_update(txn, name, &(pvdb_attributes){.metadata = metadata}));
    assert_ok(pvdb_txn_commit(txn));
    const uint64_t digest = store_digest(db);
    const off_t before = file_length(db->shared->path);
    for (uint32_t go_on = 0; go_on < 2; go_on++) {
        observer seen = {db->shared->path, 0, go_on};
        assert_int_equal(
            pvdb_reindex(db, NULL, &(pvdb_reindex_options){.work = {1, watch_length, &seen}}),
            go_on ? PVDB_OK : PVDB_CANCELLED);
        assert_true(seen.length > before + (off_t)SIZE * COUNT / 2);
        assert_int_equal(store_digest(db), digest);
        assert_sound(seen.path);
    }
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_gives_what_a_new_database_has),
        cmocka_unit_test(many_batches_keep_everything),
        cmocka_unit_test(a_kind_that_is_not_named_stays_with_its_scales),
        cmocka_unit_test(without_sources_it_does_what_needs_none),
        cmocka_unit_test(another_extractors_values_are_renewed_and_never_compared),
        cmocka_unit_test(a_stale_descriptor_does_not_take_its_neighbours_with_it),
        cmocka_unit_test(a_description_from_another_extractor_is_refused),
        cmocka_unit_test(it_is_atomic_for_readers_and_when_cancelled),
        cmocka_unit_test(a_large_one_does_not_wait_in_memory_for_its_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
