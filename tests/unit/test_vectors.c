/* The caller's own vectors: what is refused, what is kept, and that their codes prune. */
#include "tests/support/points.h"
#include "tests/support/stores.h"

#include <math.h>
#include <unistd.h>

static const pvdb_settings two_vectors = {.descriptors = "cld,ehd", .vectors = "b:2:l2, A:3"};
static const float a_rows[] = {1, 2, 3, -4e-30f, 5e30f, 0}, b_row[] = {7, 0.1f};
static const pvdb_input array_a = {.name = "a.npy", .vectors = &(pvdb_vectors){a_rows, 2, 3}};
static const pvdb_input array_b = {.name = "b", .vectors = &(pvdb_vectors){b_row, 1, 2}};

static status create_with(const char *vectors)
{
    pvdb *db;
    return pvdb_open(&db, scratch_path("never.db"), PVDB_OPEN_NEW,
                     &(pvdb_settings){.vectors = vectors});
}

static void wrong_specifications_are_named(void **state)
{
    assert_fails(create_with("e"), PVDB_INVALID, "NAME:DIMENSIONS");
    assert_fails(create_with("e:3x"), PVDB_INVALID, "NAME:DIMENSIONS");
    assert_fails(create_with("e:0"), PVDB_INVALID, "1 to 4096");
    assert_fails(create_with("e:4097"), PVDB_LIMIT, "1 to 4096");
    assert_fails(create_with("e:3:dot"), PVDB_INVALID, "cosine or l2");
    assert_fails(create_with("e=f:3"), PVDB_INVALID, "letters");
    assert_fails(create_with("depth:3"), PVDB_INVALID, "built-in");
    assert_fails(create_with("e:3,E:4"), PVDB_INVALID, "two descriptors");
    assert_fails(create_with("a:1,b:1,c:1,d:1,e:1,f:1,g:1,h:1,i:1"), PVDB_LIMIT, "at most 8");
}

static status describe_a(const char *name, pvdb_vectors array)
{
    pvdb_description *made;
    const status result = pvdb_describe_with(
        &made, &two_vectors, &(pvdb_input){.name = name, .vectors = &array}, 1, NULL);
    pvdb_description_free(made);
    return result;
}

static void wrong_arrays_are_named(void **state)
{
    assert_ok(describe_a("b", (pvdb_vectors){(float[]){0, 0}, 1, 2}));
    assert_fails(describe_a("a", (pvdb_vectors){(float[]){1, 1, 1, 0, 0, 0}, 2, 3}), PVDB_INVALID,
                 "row 2 of the vector 'A': all its values are zero");
    assert_fails(describe_a("a", (pvdb_vectors){(float[]){1, NAN, 1}, 1, 3}), PVDB_INVALID,
                 "value 2 is NaN");
    assert_fails(describe_a("b", (pvdb_vectors){(float[]){-INFINITY, 1}, 1, 2}), PVDB_INVALID,
                 "value 1 is infinite");
    assert_fails(describe_a("b", (pvdb_vectors){(float[]){2e35f, 1}, 1, 2}), PVDB_LIMIT, "1e+35");
    assert_fails(describe_a("a", (pvdb_vectors){a_rows, 3, 2}), PVDB_INVALID, "3 dimensions");
    assert_fails(describe_a("a", (pvdb_vectors){a_rows, 0, 3}), PVDB_INVALID, "no rows");
    assert_fails(describe_a("c", (pvdb_vectors){a_rows, 1, 3}), PVDB_NOT_FOUND,
                 "A:3:cosine,b:2:l2");
}

static status add_inputs(pvdb *db, const char *name, const pvdb_input *inputs, size_t count)
{
    return pvdb_add_many(db, &(pvdb_addition){name, inputs, .input_count = count}, 1, NULL);
}

static void assert_rows(const pvdb_description *object, const char *name, const float *rows,
                        uint32_t row_count)
{
    pvdb_vectors *kept;
    assert_ok(pvdb_description_vectors(&kept, object, name));
    assert_int_equal(kept->rows, pvdb_description_views(object));
    for (size_t row = 0; row < kept->rows; row++)
        assert_memory_equal(kept->values + row * kept->dimensions,
                            rows + row % row_count * kept->dimensions,
                            kept->dimensions * sizeof(float));
    pvdb_vectors_free(kept);
}

static void assert_all_kept(pvdb *db)
{
    static const char *const names[] = {"alone", "photo", "mesh"};
    static const pvdb_kind kinds[] = {PVDB_KIND_VECTORS, PVDB_KIND_PHOTO, PVDB_KIND_MESH};
    pvdb_txn *const txn = begin_reading(db);
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        pvdb_description *object, *travelled;
        pvdb_bytes encoded;
        pvdb_results *found;
        assert_ok(pvdb_description_load(&object, txn, names[index]));
        assert_ok(pvdb_description_encode(&encoded, object, false));
        assert_ok(pvdb_description_decode(&travelled, encoded));
        assert_int_equal(pvdb_description_kind(travelled), kinds[index]);
        assert_rows(travelled, "a", a_rows, kinds[index] == PVDB_KIND_MESH ? 1 : 2);
        assert_rows(travelled, "b", b_row, 1);
        assert_ok(pvdb_search(&found, txn, travelled,
                              &(pvdb_query_options){.weights = "b", .kind = PVDB_KIND_ANY}));
        assert_true(found->count == 2 && found->matches[1].distance == 0);
        pvdb_results_free(found);
        pvdb_bytes_free(&encoded);
        pvdb_description_free(object);
        pvdb_description_free(travelled);
    }
    pvdb_txn_end(txn);
    assert_sound(db->shared->path);
}

static void what_was_given_is_kept_through_every_change(void **state)
{
    static thing_pictures pictures;
    static const float corners[] = {0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3};
    const pvdb_triangles solid = {corners, NULL, (uint32_t[]){0, 1, 2, 0, 1, 3, 0, 2, 3}, 4, 3};
    const pvdb_input first_row = {.name = "a", .vectors = &(pvdb_vectors){a_rows, 1, 3}};
    thing_paint(&pictures, (thing){1, 0, 3});
    const pvdb_input *const views = pictures.inputs;
    pvdb *const db = thing_database("kept.db", &two_vectors);
    assert_ok(add_inputs(db, "alone", (pvdb_input[]){array_b, array_a}, 2));
    assert_ok(add_inputs(db, "photo", (pvdb_input[]){views[0], array_a, views[1], array_b}, 4));
    assert_ok(add_inputs(db, "mesh", (pvdb_input[]){{.triangles = &solid}, first_row, array_b}, 3));
    assert_fails(add_inputs(db, "part", &array_a, 1), PVDB_INCOMPATIBLE, "'b' of 2 dimensions");
    assert_fails(add_inputs(db, "three", (pvdb_input[]){views[0], views[1], views[2], array_a}, 4),
                 PVDB_INVALID, "2 rows for 3 views");
    assert_fails(add_inputs(db, "photo", (pvdb_input[]){views[0], views[1], first_row, array_b}, 4),
                 PVDB_EXISTS, "other content");
    assert_all_kept(db);

    assert_ok(pvdb_reindex(db, &(pvdb_settings){"csd,d2", PVDB_FRAME_NONE, .pivots = 1}, NULL));
    assert_all_kept(db);
    assert_fails(pvdb_reindex(db, &(pvdb_settings){.vectors = "b:2:l2"}, NULL), PVDB_INCOMPATIBLE,
                 "keeps the vectors");
    store_outdate(db, "csd");
    buffer exported = store_export(db);
    const int file = file_of_bytes(buffer_span(&exported));
    assert_ok(pvdb_import(scratch_path("imported.db"), file, NULL));
    pvdb *const imported = store_open(scratch_path("imported.db"), PVDB_OPEN_READ);
    assert_all_kept(imported);
    close(file);
    buffer_free(&exported);
    pvdb_close(imported);
    pvdb_close(db);
}

static void codes_rule_out_most_objects(void **state)
{
    enum { OBJECTS = 3000 };
    pvdb *const db = thing_database("pruned.db", &point_settings);
    pvdb_txn *const txn = begin_writing(db);
    for (uint64_t seed = 0; seed < OBJECTS; seed++)
        points_add(txn, seed, 4);
    pvdb_description *const asked = points_describe(OBJECTS, 3);
    for (pvdb_measure measure = PVDB_MEASURE_HAUSDORFF; measure <= PVDB_MEASURE_MEAN; measure++) {
        pvdb_results *found;
        assert_ok(pvdb_search(&found, txn, asked, &(pvdb_query_options){.measure = measure}));
        assert_in_range(found->stats.sketched, 10, OBJECTS / 10);
        assert_in_range(found->stats.compared, 10, 30);
        pvdb_results_free(found);
    }
    pvdb_description_free(asked);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_specifications_are_named), cmocka_unit_test(wrong_arrays_are_named),
        cmocka_unit_test(what_was_given_is_kept_through_every_change),
        cmocka_unit_test(codes_rule_out_most_objects)};
    return cmocka_run_group_tests_name("vectors", tests, NULL, NULL);
}
