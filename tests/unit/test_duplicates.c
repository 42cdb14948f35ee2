/* The self-join against groups that are formed here, from a scan for every object. */
#include "tests/support/things.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PHOTOS = 300, MESHES = 12, OBJECTS = PHOTOS + MESHES };

typedef struct {
    char text[16];
} object_name;

static object_name name_of(size_t index)
{
    object_name name;
    snprintf(name.text, sizeof name.text, "%05zu", index);
    return name;
}

/* The order of adding is not that of the names. Every tenth object or so has a twin. */
static pvdb *make_database(const char *path)
{
    pvdb *db = thing_database(path, NULL);
    pvdb_txn *txn = begin_writing(db);
    for (size_t step = 0; step < OBJECTS; step++) {
        const size_t index = step * 7 % OBJECTS;
        const pvdb_add_options options = {.attributes.label = index % 3 ? "common" : "rare"};
        pvdb_description *description =
            index < PHOTOS ? thing_describe(db, (thing){index % 270, 0, 1 + index % 2})
                           : thing_describe_mesh(db, index % 10);
        assert_int_equal(pvdb_object_add(NULL, txn, name_of(index).text, description, &options), 0);
        pvdb_description_free(description);
    }
    assert_int_equal(pvdb_txn_commit(txn), PVDB_OK);
    return db;
}

static bool takes_part(size_t index, const pvdb_query_options *options)
{
    const pvdb_kind kind = index < PHOTOS ? PVDB_KIND_PHOTO : PVDB_KIND_MESH;
    return (!options->label || index % 3 == 0) &&
           (options->kind == PVDB_KIND_DEFAULT || options->kind == PVDB_KIND_ANY ||
            options->kind == kind);
}

static double distances[OBJECTS][OBJECTS];

static void scan_all(pvdb_txn *txn, pvdb_query_options options)
{
    options.k = OBJECTS;
    options.brief = true;
    options.pruning = PVDB_SCAN;
    for (size_t index = 0; index < OBJECTS; index++) {
        for (size_t other = 0; other < OBJECTS; other++)
            distances[index][other] = index == other ? 0 : 1e9;
        if (!takes_part(index, &options))
            continue;
        pvdb_description *query;
        pvdb_results *results;
        assert_int_equal(pvdb_description_load(&query, txn, name_of(index).text), PVDB_OK);
        assert_int_equal(pvdb_search(&results, txn, query, &options), PVDB_OK);
        for (size_t place = 0; place < results->count; place++)
            distances[index][atoi(results->matches[place].name)] = results->matches[place].distance;
        pvdb_results_free(results);
        pvdb_description_free(query);
    }
}

static size_t flood(size_t *firsts, size_t from, size_t first, double radius)
{
    size_t reached = 1;
    firsts[from] = first;
    for (size_t other = 0; other < OBJECTS; other++)
        if (firsts[other] == OBJECTS && distances[from][other] <= radius)
            reached += flood(firsts, other, first, radius);
    return reached;
}

/* Returns the size of the largest group. */
static size_t assert_groups(pvdb_txn *txn, pvdb_query_options options, double radius)
{
    options.has_radius = true;
    options.radius = radius;
    pvdb_duplicates *found;
    assert_int_equal(pvdb_duplicates_find(&found, txn, &options), PVDB_OK);
    size_t firsts[OBJECTS], groups = 0, largest = 0;
    for (size_t index = 0; index < OBJECTS; index++)
        firsts[index] = OBJECTS;
    for (size_t first = 0; first < OBJECTS; first++) {
        const size_t size = firsts[first] == OBJECTS ? flood(firsts, first, first, radius) : 0;
        if (size < 2)
            continue;
        assert_true(groups < found->count);
        const pvdb_duplicate_group *group = &found->groups[groups++];
        assert_int_equal(group->count, size);
        largest = size > largest ? size : largest;
        for (size_t index = first, place = 0; index < OBJECTS; index++) {
            if (firsts[index] != first)
                continue;
            assert_string_equal(group->members[place].name, name_of(index).text);
            assert_true(group->members[place].distance == distances[first][index]);
            const size_t period = index < PHOTOS ? 270 : 10;
            const bool copy = index >= (index < PHOTOS ? 0 : PHOTOS) + period &&
                              takes_part(index - period, &options);
            assert_string_equal(group->members[group->members[place].same_as].name,
                                name_of(copy ? index - period : index).text);
            place++;
        }
    }
    assert_int_equal(found->count, groups);
    pvdb_duplicates_free(found);
    return largest;
}

static void assert_radii(pvdb_txn *txn, pvdb_query_options options)
{
    static const double radii[] = {0, 0.2, 0.5, 0.8, 1.2, 1.8, 2.5, 3.5, 5, 9};
    scan_all(txn, options);
    size_t sizes = 0, before = 0;
    for (size_t index = 0; index < COUNT_OF(radii); index++) {
        const size_t largest = assert_groups(txn, options, radii[index]);
        sizes += largest != before;
        before = largest;
    }
    assert_true(sizes >= 2);
}

static void groups_are_those_of_a_scan(void **state)
{
    pvdb *db = make_database("join.db");
    pvdb_txn *txn = begin_reading(db);
    assert_radii(txn, (pvdb_query_options){.work.threads = 3});
    assert_radii(txn, (pvdb_query_options){.label = "rare", .work.threads = 1});
    assert_radii(txn, (pvdb_query_options){.kind = PVDB_KIND_ANY, .pivots_only = true});
    assert_radii(txn, (pvdb_query_options){.kind = PVDB_KIND_PHOTO, .weights = "cld=1,ehd=2"});
    assert_radii(txn, (pvdb_query_options){.kind = PVDB_KIND_MESH});
    pvdb_txn_end(txn);
    pvdb_close(db);
}

/* Two crowds, in which pictures differ by a few bits that no descriptor need notice. */
static void crowds_cost_no_square(void **state)
{
    enum { CROWDS = 2000 };
    static thing_pictures pictures[2];
    thing_paint(&pictures[0], (thing){1, 0, 1});
    thing_paint(&pictures[1], (thing){2, 0, 1});
    pvdb *db = thing_database(
        "crowds.db", &(pvdb_settings){.frame = PVDB_FRAME_NONE, .descriptors = "csd,scd,cld,ehd"});
    pvdb_txn *txn = begin_writing(db);
    for (size_t index = 0; index < CROWDS; index++) {
        thing_pictures *own = &pictures[index % 2];
        for (size_t bit = 0; bit < 12; bit++)
            own->bytes[0][bit] = (own->bytes[0][bit] & ~1) | (index >> bit & 1);
        pvdb_description *description;
        assert_ok(pvdb_describe(&description, db, own->inputs, 1, NULL));
        assert_ok(pvdb_object_add(NULL, txn, name_of(index).text, description, NULL));
        pvdb_description_free(description);
    }
    pvdb_duplicates *found;
    for (int by_radius = 0; by_radius < 2; by_radius++) {
        const pvdb_query_options options = {.has_radius = by_radius,
                                            .radius = by_radius * PVDB_PHOTO_RADIUS};
        assert_ok(pvdb_duplicates_find(&found, txn, &options));
        assert_int_equal(found->confirmed, !by_radius);
        assert_int_equal(found->count, 2);
        assert_int_equal(found->groups[1].count, CROWDS / 2);
        assert_int_equal(found->groups[1].members[7].same_as, 7);
        assert_in_range(found->distances, 2, CROWDS * 50);
        pvdb_duplicates_free(found);
    }
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static bool refuse(void *context, uint64_t done, uint64_t total)
{
    return false;
}

static void assert_refused(pvdb_txn *txn, pvdb_query_options options, pvdb_status expected)
{
    pvdb_duplicates *found;
    assert_int_equal(pvdb_duplicates_find(&found, txn, &options), expected);
    assert_null(found);
}

static void wrong_options_and_cancelling(void **state)
{
    pvdb *db = thing_database("wrong.db", NULL);
    pvdb_txn *txn = begin_writing(db);
    thing_add(txn, db, "a", (thing){1, 0, 2}, NULL);
    thing_add(txn, db, "b", (thing){1, 0, 2}, NULL);
    pvdb_duplicates *found;
    assert_refused(txn, (pvdb_query_options){.k = 3}, PVDB_INVALID);
    assert_refused(txn, (pvdb_query_options){.by_view = true}, PVDB_INVALID);
    assert_refused(txn, (pvdb_query_options){.rerank = true}, PVDB_INVALID);
    assert_refused(txn, (pvdb_query_options){.adaptive = PVDB_ADAPTIVE_PURITY}, PVDB_INVALID);
    assert_refused(txn, (pvdb_query_options){.measure = PVDB_MEASURE_MEAN}, PVDB_INVALID);
    assert_refused(txn, (pvdb_query_options){.has_radius = true, .radius = -1}, PVDB_INVALID);
    assert_refused(txn, (pvdb_query_options){.weights = "none"}, PVDB_INVALID);
    assert_refused(txn, (pvdb_query_options){.work.progress = refuse}, PVDB_CANCELLED);
    assert_int_equal(pvdb_duplicates_find(&found, txn, NULL), PVDB_OK);
    pvdb_txn_end(txn);
    pvdb_close(db);
    assert_int_equal(found->count, 1);
    assert_string_equal(found->groups->members[1].name, "b");
    pvdb_duplicates_free(found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(groups_are_those_of_a_scan),
                                       cmocka_unit_test(crowds_cost_no_square),
                                       cmocka_unit_test(wrong_options_and_cancelling)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
