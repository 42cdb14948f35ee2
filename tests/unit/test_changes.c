/* Renaming, removing a view, appending to a large object, listing in steps, and compressed sources.
 */
#include "tests/support/stores.h"

#include "db/objects/folders.h"

#include <stdio.h>
#include <unistd.h>

static const pvdb_settings plain = {.descriptors = "csd,scd,cld,ehd", .frame = PVDB_FRAME_NONE};

static void add_alone(pvdb *db, const char *name, thing which, pvdb_add_mode mode)
{
    pvdb_txn *const txn = begin_writing(db);
    thing_add(txn, db, name, which, &(pvdb_add_options){.mode = mode});
    assert_ok(pvdb_txn_commit(txn));
}

static void a_renamed_object_is_as_if_added_under_its_new_name(void **state)
{
    pvdb *const db = thing_database("renamed.db", NULL), *const same = thing_database("b.db", NULL);
    add_alone(db, "a", (thing){1, 0, 3}, PVDB_ADD_NEW);
    add_alone(db, "other", (thing){2, 0, 3}, PVDB_ADD_NEW);
    add_alone(same, "z", (thing){1, 0, 3}, PVDB_ADD_NEW);
    add_alone(same, "other", (thing){2, 0, 3}, PVDB_ADD_NEW);
    pvdb_txn *const txn = begin_writing(db);
    assert_fails(pvdb_object_rename(txn, "a", "other"), PVDB_EXISTS, "'other' is taken");
    assert_fails(pvdb_object_rename(txn, "none", "z"), PVDB_NOT_FOUND, "'none'");
    assert_fails(pvdb_object_rename(txn, "a", ""), PVDB_INVALID, "empty");
    assert_ok(pvdb_object_rename(txn, "a", "a"));
    assert_ok(pvdb_object_rename(txn, "a", "z"));
    assert_ok(pvdb_txn_commit(txn));
    assert_int_equal(store_digest(db), store_digest(same));
    assert_sound(scratch_path("renamed.db"));
    pvdb_close(db);
    pvdb_close(same);
}

static void an_object_that_loses_views_is_as_if_added_without_them(void **state)
{
    pvdb *const db = thing_database("fewer.db", NULL), *const same = thing_database("c.db", NULL);
    add_alone(db, "a", (thing){1, 0, 9}, PVDB_ADD_NEW);
    add_alone(same, "a", (thing){1, 1, 3}, PVDB_ADD_NEW);
    add_alone(same, "a", (thing){1, 5, 3}, PVDB_ADD_APPEND);
    pvdb_txn *txn = begin_writing(db);
    assert_fails(pvdb_object_remove_view(txn, "a", 9), PVDB_NOT_FOUND, "no view 9");
    assert_ok(pvdb_object_remove_view(txn, "a", 8));
    assert_ok(pvdb_object_remove_view(txn, "a", 4));
    assert_ok(pvdb_object_remove_view(txn, "a", 0));
    assert_ok(pvdb_txn_commit(txn));
    assert_int_equal(store_digest(db), store_digest(same));
    assert_sound(scratch_path("fewer.db"));

    pvdb_description *const mesh = thing_describe_mesh(db, 1);
    txn = begin_writing(db);
    thing_add(txn, db, "single", (thing){2, 0, 1}, NULL);
    assert_ok(pvdb_object_add(NULL, txn, "mesh", mesh, NULL));
    assert_fails(pvdb_object_remove_view(txn, "single", 0), PVDB_INVALID, "no other view");
    assert_fails(pvdb_object_remove_view(txn, "mesh", 0), PVDB_INVALID, "is a mesh");
    pvdb_txn_end(txn);
    pvdb_description_free(mesh);
    pvdb_close(db);
    pvdb_close(same);
}

static pvdb_change add_pictures(pvdb *db, thing_pictures *pictures, pvdb_add_options options)
{
    pvdb_description *description;
    pvdb_outcome outcome;
    assert_ok(pvdb_describe(&description, db, pictures->inputs, 2, NULL));
    pvdb_txn *const txn = begin_writing(db);
    assert_ok(pvdb_object_add(&outcome, txn, "a", description, &options));
    assert_ok(pvdb_txn_commit(txn));
    pvdb_description_free(description);
    return outcome.change;
}

static void assert_object(pvdb *db, const char *view, const char *source, const char *folder)
{
    pvdb_txn *const txn = begin_reading(db);
    pvdb_object *object;
    assert_ok(pvdb_object_get(&object, txn, "a"));
    assert_string_equal(object->views[1].name, view);
    assert_string_equal(object->source ? object->source : "-", source);
    assert_string_equal(object->folder ? object->folder : "-", folder);
    pvdb_object_free(object);
    pvdb_txn_end(txn);
}

static void names_of_views_and_the_origin_follow_the_content(void **state)
{
    static thing_pictures pictures;
    pvdb *const db = thing_database("names.db", &plain);
    const pvdb_attributes here = {.source = "/here/a", .folder = "/here"};
    thing_paint(&pictures, (thing){1, 0, 2});
    pictures.inputs[1].name = "old";
    assert_int_equal(add_pictures(db, &pictures, (pvdb_add_options){0}), PVDB_ADDED);
    pictures.inputs[1].name = "new";
    assert_int_equal(add_pictures(db, &pictures, (pvdb_add_options){.mode = PVDB_ADD_NEW, here}),
                     PVDB_UNCHANGED);
    assert_object(db, "old", "/here/a", "/here");
    assert_int_equal(add_pictures(db, &pictures, (pvdb_add_options){.mode = PVDB_ADD_REPLACE}),
                     PVDB_REPLACED);
    assert_object(db, "new", "-", "-");
    assert_int_equal(
        add_pictures(db, &pictures, (pvdb_add_options){.mode = PVDB_ADD_REPLACE, here}),
        PVDB_UNCHANGED);
    thing_paint(&pictures, (thing){1, 2, 2});
    add_pictures(db, &pictures, (pvdb_add_options){.mode = PVDB_ADD_APPEND, here});
    assert_object(db, "new", "/here/a", "/here");
    thing_paint(&pictures, (thing){1, 4, 2});
    add_pictures(db, &pictures, (pvdb_add_options){.mode = PVDB_ADD_APPEND, {.folder = "/there"}});
    assert_object(db, "new", "/here/a", "-");
    pvdb_close(db);
}

static void the_state_of_a_folder_outlives_upkeep(void **state)
{
    const span kept = {(const uint8_t *)"kept", 4};
    pvdb *db = store_make("folders.db", &plain, 2, 0);
    pvdb_txn *txn = begin_writing(db);
    assert_ok(folder_state_put(txn, "/a", kept));
    assert_ok(folder_state_put(txn, "/b", kept));
    assert_ok(folder_state_put(txn, "/b", (span){0}));
    assert_ok(pvdb_txn_commit(txn));
    assert_ok(pvdb_reindex(db, NULL, NULL));
    pvdb_close(db);
    assert_ok(pvdb_compact(scratch_path("folders.db")));
    txn = begin_reading(db = store_open(scratch_path("folders.db"), PVDB_OPEN_READ));
    span found;
    assert_ok(folder_state_get(&found, txn, "/a"));
    assert_true(span_equal(found, kept));
    assert_ok(folder_state_get(&found, txn, "/b"));
    assert_int_equal(found.size, 0);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static uint64_t bytes_written(void)
{
    unsigned long long count = 0;
    FILE *const io = fopen("/proc/self/io", "r");
    if (!io)
        skip();
    assert_int_equal(fscanf(io, "rchar: %*u wchar: %llu", &count), 1);
    fclose(io);
    return count;
}

/* The bytes that each of a few single appends writes. */
static uint64_t cost_of_appending(pvdb *db, const char *name, uint64_t seed)
{
    enum { APPENDS = 12 };
    const uint64_t before = bytes_written();
    for (uint32_t view = 0; view < APPENDS; view++)
        add_alone(db, name, (thing){seed, view, 1}, PVDB_ADD_APPEND);
    return (bytes_written() - before) / APPENDS;
}

static void assert_searches_are_exact(pvdb *db, pvdb_txn *txn, thing asked)
{
    pvdb_description *const query = thing_describe(db, asked);
    pvdb_results *found, *scanned;
    assert_ok(pvdb_search(&found, txn, query, &(pvdb_query_options){.k = 3}));
    assert_ok(
        pvdb_search(&scanned, txn, query, &(pvdb_query_options){.k = 3, .pruning = PVDB_SCAN}));
    assert_same_matches(found, scanned);
    assert_true(found->matches[0].distance == 0);
    pvdb_results_free(found);
    pvdb_results_free(scanned);
    pvdb_description_free(query);
}

static void grow(pvdb *db, const char *name, uint64_t first_seed, uint32_t batches)
{
    for (uint32_t batch = 0; batch < batches; batch++)
        add_alone(db, name, (thing){first_seed + batch, 0, THING_MAX_VIEWS}, PVDB_ADD_APPEND);
}

static void an_append_writes_little_however_large_the_object(void **state)
{
    pvdb *const db = thing_database("appended.db", &plain);
    grow(db, "a", 100, 4);
    const uint64_t to_few = cost_of_appending(db, "a", 1);
    grow(db, "a", 200, 28);
    const uint64_t to_many = cost_of_appending(db, "a", 2);
    assert_in_range(to_many, 0, 2 * to_few);

    /* More objects than can have patches, changed by turns within and across transactions. */
    for (char name[2] = "b"; *name <= 'f'; ++*name)
        grow(db, name, 10 * (uint64_t)*name, 3);
    pvdb_txn *txn = begin_writing(db);
    for (uint32_t turn = 0; turn < 12; turn++) {
        const thing one = {50 + turn, 0, 1};
        thing_add(txn, db, (char[2]){(char)('a' + turn % 6)}, one,
                  &(pvdb_add_options){.mode = PVDB_ADD_APPEND});
        assert_searches_are_exact(db, txn, one);
    }
    assert_in_range(txn->patches.count, MAX_PATCHES / 2, MAX_PATCHES);
    assert_ok(pvdb_object_remove(txn, "e"));
    assert_ok(pvdb_object_update(txn, "d", &(pvdb_attributes){.label = "changed"}));
    assert_ok(pvdb_txn_commit(txn));
    txn = begin_reading(db);
    assert_searches_are_exact(db, txn, (thing){2, 11, 1});
    assert_searches_are_exact(db, txn, (thing){61, 0, 1});
    pvdb_txn_end(txn);
    assert_sound(scratch_path("appended.db"));

    const uint64_t digest = store_digest(db);
    assert_ok(pvdb_backup(db, scratch_path("whole.db")));
    assert_sound(scratch_path("whole.db"));
    assert_int_equal(store_digest_at(scratch_path("whole.db")), digest);
    store_change_record(db, (record_change){TABLE_PATCHES, 0, 20, 1, false});
    assert_problem(scratch_path("appended.db"), "'patches'");
    store_change_record(db, (record_change){TABLE_PATCHES, 0, 20, 1, false});
    assert_ok(pvdb_reindex(db, NULL, NULL));
    assert_sound(scratch_path("appended.db"));
    assert_int_equal(store_digest(db), digest);
    pvdb_close(db);
}

static bool take_name(void *context, const pvdb_object *object)
{
    snprintf(context, PVDB_MAX_NAME, "%s", object->name);
    return false;
}

static void a_list_resumes_after_any_name(void **state)
{
    static const struct {
        const char *prefix, *after, *next;
    } cases[] = {{NULL, NULL, "photo-0"},
                 {NULL, "photo-1", "photo-10"},
                 {NULL, "photo-15", "photo-2"},
                 {"photo-1", "a", "photo-1"},
                 {"photo-1", "photo-1", "photo-10"},
                 {"photo-1", "photo-10", ""},
                 {NULL, "photo-9", ""}};
    pvdb *const db = store_make("listed.db", &plain, 11, 0);
    pvdb_txn *const txn = begin_reading(db);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char next[PVDB_MAX_NAME] = "";
        assert_ok(
            pvdb_object_list_after(txn, cases[index].prefix, cases[index].after, take_name, next));
        assert_string_equal(next, cases[index].next);
    }
    pvdb_txn_end(txn);
    pvdb_close(db);
}

/* A binary STL file of a wavy sheet. */
static buffer sheet_file(uint32_t side)
{
    buffer file = {0};
    buffer_put(&file, (uint8_t[80]){0}, 80);
    buffer_put_u32(&file, 2 * side * side);
    for (uint32_t triangle = 0; triangle < 2 * side * side; triangle++) {
        buffer_put(&file, (float[3]){0}, 12);
        for (uint32_t corner = 0; corner < 3; corner++) {
            const uint32_t step = triangle % 2 + corner;
            const uint32_t x = triangle / 2 % side + step % 2, y = triangle / 2 / side + step / 2;
            buffer_put(&file,
                       (float[3]){(float)x * 0.37F, (float)y * 0.41F,
                                  (float)((x * x + 3 * y * y) % 17) / 10},
                       12);
        }
        buffer_put_u16(&file, 0);
    }
    return file;
}

static void a_mesh_takes_less_space_than_its_file_and_comes_back_whole(void **state)
{
    buffer file = sheet_file(100);
    const pvdb_input input = {.bytes = {file.data, file.size}, .name = "sheet.stl"};
    pvdb *const db = thing_database("sheet.db", NULL);
    assert_ok(pvdb_add_many(db, &(pvdb_addition){.name = "sheet", &input, 1}, 1, NULL));
    assert_in_range(file_length(scratch_path("sheet.db")), 0, file.size * 3 / 4);
    pvdb_txn *const txn = begin_reading(db);
    pvdb_bytes stored;
    pvdb_triangles *triangles;
    assert_ok(pvdb_object_source(&stored, txn, "sheet", PVDB_SOURCE_MESH));
    assert_ok(pvdb_object_triangles(&triangles, txn, "sheet"));
    assert_true(span_equal((span){stored.data, stored.size}, buffer_span(&file)));
    assert_int_equal(triangles->triangle_count, 20000);
    pvdb_triangles_free(triangles);
    pvdb_txn_end(txn);
    assert_sound(scratch_path("sheet.db"));

    /* The database of a private export is private, and as small. */
    buffer exported = store_export(db);
    const int private_file = file_of_bytes(buffer_span(&exported));
    struct stat facts;
    umask(022);
    assert_int_equal(fchmod(private_file, 0600), 0);
    assert_ok(pvdb_import(scratch_path("imported.db"), private_file, NULL));
    assert_int_equal(stat(scratch_path("imported.db"), &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
    assert_in_range(facts.st_size, 0, file.size * 3 / 4);
    assert_int_equal(store_digest_at(scratch_path("imported.db")), store_digest(db));
    close(private_file);
    buffer_free(&exported);
    buffer_free(&file);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_renamed_object_is_as_if_added_under_its_new_name),
        cmocka_unit_test(an_object_that_loses_views_is_as_if_added_without_them),
        cmocka_unit_test(names_of_views_and_the_origin_follow_the_content),
        cmocka_unit_test(the_state_of_a_folder_outlives_upkeep),
        cmocka_unit_test(an_append_writes_little_however_large_the_object),
        cmocka_unit_test(a_list_resumes_after_any_name),
        cmocka_unit_test(a_mesh_takes_less_space_than_its_file_and_comes_back_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
