/* The language of filters on cases that people type, and the columns' upkeep. SQLite is the oracle
 * for random expressions, in tests/python/test_where.py. */
#include "db/filter/column_table.h"
#include "db/filter/expression.h"
#include "tests/support/stores.h"

#include <stdio.h>

static const struct {
    const char *name, *label, *tag, *metadata;
} objects[] = {
    {"a", "cup", "new",
     "{\"price\": 9.5, \"sku\": \"007\", \"stock\": true, \"colours\": [\"red\", \"blue\"], "
     "\"id\": 18446744073709551615, \"size\": {\"depth\": 3}, \"title\": \"Caf\\u00e9 \\\"1\\\"\", "
     "\"unit price\": 2, \"width\": 4, \"Maker\": \"O'Brien\"}"},
    {"b", "mug", "old",
     "{\"price\": \"15.50\", \"sku\": \"7\", \"stock\": \"FALSE\", \"colours\": [], "
     "\"id\": 18446744073709551614, \"parts\": [{\"n\": 1}, {\"n\": 9}], \"title\": "
     "\"CAFE\u0301\", "
     "\"date\": \"2024-03-01\", \"cost\": 20, \"code\": \"x\\u0002y\"}"},
    {"c", NULL, NULL,
     "{\"price\": \"n/a\", \"sku\": 7, \"stock\": null, \"title\": \"\u039f\u0394\u039f\u03a3 "
     "50%\", "
     "\"id\": -9007199254740993, \"date\": \"2023-12-31\"}"},
    {"d\xff", NULL, NULL, NULL},
};

static bool append_initial(void *context, const pvdb_object *object)
{
    strncat(context, object->name, 1);
    return true;
}

/* The first letters of the names of the objects that pass, or the message. */
static const char *passing(pvdb_txn *txn, const char *where)
{
    static char found[4096];
    *found = 0;
    return pvdb_object_select(txn, NULL, &(pvdb_query_options){.where = where}, append_initial,
                              found) == PVDB_OK
               ? found
               : error_message();
}

static void add(pvdb_txn *txn, pvdb *db, const char *name, pvdb_attributes attributes)
{
    thing_add(txn, db, name, (thing){1, 0, 1}, &(pvdb_add_options){.attributes = attributes});
}

/* Enough adds and removals to have every object indexed. */
static void index_all(pvdb_txn *txn, pvdb *db)
{
    for (uint32_t index = 0; index < 16; index++) {
        add(txn, db, "filler", (pvdb_attributes){0});
        assert_ok(pvdb_object_remove(txn, "filler"));
    }
}

static pvdb_txn *begin_with_objects(pvdb *db)
{
    pvdb_txn *const txn = begin_writing(db);
    for (size_t at = 0; at < COUNT_OF(objects); at++)
        add(txn, db, objects[at].name,
            (pvdb_attributes){.label = objects[at].label,
                              .tags = &objects[at].tag,
                              .tag_count = objects[at].tag != NULL,
                              .metadata = objects[at].metadata});
    return txn;
}

static const char *const answers[][2] = {
    {"price < 20", "ab"},
    {"not price < 10", "b"},
    {"price != 9.5", "bc"},
    {"price = 15.5", "b"},
    {"price between 9.5 and 1.55e1", "ab"},
    {"price > \u22121 and price \u2264 +10", "a"},
    {"sku = 7", "abc"},
    {"sku = '7'", "bc"},
    {"sku = '007'", "ac"},
    {"sku like '7'", "bc"},
    {"id = 18446744073709551615", "a"},
    {"id < 18446744073709551615", "bc"},
    {"id < -9007199254740992 and id > -9007199254740994", "c"},
    {"stock", "a"},
    {"not stock", "b"},
    {"stock = false", "b"},
    {"stock = 'true'", "a"},
    {"stock is not true", "bcd"},
    {"colours = 'red' and 'blue' in colours", "a"},
    {"colours != 'red'", "b"},
    {"colours is null", "cd"},
    {"size.depth = 3 and meta.size.\"depth\" = 3 and size is not null", "a"},
    {"parts.n > 8", "b"},
    {"parts.n between 2 and 8", ""},
    {"title like 'caf\u00c9%'", "ab"},
    {"title like 'caf_'", "b"},
    {"title like '\u03bf\u03b4\u03bf\u03c2%'", "c"},
    {"title like '%!%' escape '!'", "c"},
    {"title = 'Caf\u00e9 \"1\"'", "a"},
    {"code like 'x_y' and code not like 'x' and code not like 'y'", "b"},
    {"title = 'CAF\u00c9' or title in ('Cafe\u0301 \"1\"')", "ab"},
    {"name like 'D_'", "d"},
    {"date >= '2024-01-01'", "b"},
    {"\"unit price\" = 2 and \u201cunit price\u201d = 2 and `unit price` = 2", "a"},
    {"Maker = 'O''Brien' and maker = \u2018O'Brien\u2019", "a"},
    {"\ufeffLABEL\u00a0IN\r\n(\u2018cup\u2019, 'mug',)", "ab"},
    {"label = 'CUP'", ""},
    {"label <> 'cup'", "b"},
    {"tag != 'new'", "bcd"},
    {"tag is null", "cd"},
    {"width = 4", ""},
    {"meta.width = 4", "a"},
    {"meta is null", "d"},
    {"price < cost", "b"},
    {"1 = 1 and not false and kind = 'photo' and views == 1", "abcd"},
    {"discontinued is null and meta.prise is null", "abcd"},
    {"discontinued = 1 or not discontinued = 1", ""},
};

static void values_compare_as_documented(void **state)
{
    pvdb *const db = thing_database("values.db", NULL);
    pvdb_txn *const txn = begin_with_objects(db);
    for (uint32_t pass = 0; pass < 2; pass++) {
        FOR_EACH_SIMD_LEVEL (level)
            for (size_t at = 0; at < COUNT_OF(answers); at++)
                if (strcmp(passing(txn, answers[at][0]), answers[at][1]) != 0)
                    FAIL_TEST("%s gives \"%s\"", answers[at][0], passing(txn, answers[at][0]));
        uint64_t indexed;
        assert_ok(column_table_last_indexed(&indexed, txn));
        assert_int_equal(indexed > 0, pass);
        index_all(txn, db);
    }
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void mistakes_are_pointed_at(void **state)
{
    static const char *const mistakes[][2] = {
        {" ", "empty"},
        {"price <", "expected a number or 'text', at character 8: price <>>>"},
        {"'\u00e9' = title andd x", "at character 13: '\u00e9' = title >>>andd x"},
        {"label = 'cup", "never closed, at character 9"},
        {"(price < 2", "never closed, at character 1"},
        {"price < 2)", "never opened"},
        {"price < 1,5", ">>>,5"},
        {"price < 20kg", "no number"},
        {"date > 2024-01-01", "dates go in single quotes"},
        {"price = null", "is null"},
        {"price < 1 && stock", "as words"},
        {"unit price = 2", "double quotes"},
        {"unit-price = 2", "double quotes"},
        {"lower(name) = 'a'", "no functions"},
        {"label in ['cup']", "round brackets"},
        {"label in (cup)", "single quotes"},
        {"label = cup", "no object has the field cup; compare with text in single quotes"},
        {"label = \"cup\"", "single quotes, at character 9"},
        {"stock and prise < 2", "field prise, but some have price, at character 11"},
        {"unit_price < 2", "some have \"unit price\""},
        {"tags = 'new'", "some have tag"},
        {"title like 'a!' escape '!'", "escape character"},
    };
    pvdb *const db = thing_database("mistakes.db", NULL);
    pvdb_txn *const txn = begin_with_objects(db);
    for (size_t at = 0; at < COUNT_OF(mistakes); at++)
        if (!strstr(passing(txn, mistakes[at][0]), mistakes[at][1]))
            FAIL_TEST("%s gives \"%s\"", mistakes[at][0], passing(txn, mistakes[at][0]));
    assert_ok(pvdb_where_check(txn, "price > 1000"));
    assert_fails(pvdb_where_check(txn, "weight > 1"), PVDB_NOT_FOUND, "metadata has price, sku");
    assert_fails(pvdb_where_check(txn, "width > 1"), PVDB_NOT_FOUND, "meta.width");
    pvdb_txn_end(txn);
    pvdb_close(db);
}

/* `count` times `before`, then `middle`, then `count` times `after`. Valid until the next call. */
static const char *repeated(const char *before, const char *middle, const char *after, size_t count)
{
    static buffer text;
    text.size = 0;
    for (size_t at = 0; at <= 2 * count; at++) {
        const char *const part = at < count ? before : at == count ? middle : after;
        buffer_put(&text, part, strlen(part));
    }
    buffer_put_u8(&text, 0);
    return (const char *)text.data;
}

static void long_expressions_run_or_name_their_limit(void **state)
{
    pvdb *const db = thing_database("long.db", NULL);
    pvdb_txn *const txn = begin_with_objects(db);
    assert_string_equal(passing(txn, repeated("not not ", "stock", "", 100000)), "a");
    assert_string_equal(passing(txn, repeated("(false or ", "stock", ")", MAX_NESTING)), "a");
    assert_string_equal(passing(txn, repeated("sku = 1 or ", "stock", "", MAX_TESTS - 1)), "a");
    assert_fails(filter_check_syntax(repeated("(", "a", ")", 100000)), PVDB_LIMIT, "brackets");
    assert_fails(filter_check_syntax(repeated("a or ", "a", "", MAX_TESTS)), PVDB_LIMIT, "10000");
    assert_fails(filter_check_syntax(repeated("a", " = 1", "", 251)), PVDB_INVALID, "250 bytes");
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static status add_size(void *total, span key, span value)
{
    *(size_t *)total += key.size + value.size;
    return STATUS_OK;
}

static size_t column_bytes(const pvdb_txn *txn)
{
    size_t total = 0;
    assert_ok(table_walk(txn, TABLE_COLUMNS, (span){0}, add_size, &total));
    return total;
}

static void large_objects_take_little_and_leave_nothing(void **state)
{
    pvdb *const db = thing_database("large.db", NULL);
    pvdb_txn *txn = begin_writing(db);
    buffer json = {0};
    buffer_put(&json, "{\"text\": \"", 10);
    memset(buffer_extend(&json, 2000000), 'x', 2000000);
    for (uint32_t key = 0; key < 5000; key++) {
        char member[32];
        buffer_put(&json, member, (size_t)sprintf(member, "end\", \"k%u\": \"%u", key, key));
    }
    buffer_put_text(&json, "\"}");
    add(txn, db, "large", (pvdb_attributes){.metadata = (const char *)json.data});
    assert_string_equal(passing(txn, "text like '%XEND' and k1 = '1end' and k4999 = 4999"), "l");
    assert_in_range(column_bytes(txn), 1000, 16384);
    assert_ok(pvdb_txn_commit(txn));
    assert_sound(scratch_path("large.db"));

    txn = begin_writing(db);
    assert_ok(pvdb_object_remove(txn, "large"));
    assert_string_equal(passing(txn, "true"), "");
    assert_int_equal(column_bytes(txn), 1 + sizeof(uint64_t)); /* the last indexed id */
    pvdb_txn_end(txn);
    buffer_free(&json);
    pvdb_close(db);
}

static void check_finds_a_column_that_disagrees(void **state)
{
    pvdb *const db = thing_database("audit.db", NULL);
    pvdb_txn *const txn = begin_with_objects(db);
    index_all(txn, db);
    assert_ok(pvdb_txn_commit(txn));
    assert_sound(scratch_path("audit.db"));
    store_change_record(db, (record_change){TABLE_COLUMNS, 1, LAST_BYTE, 1, true});
    assert_problem(scratch_path("audit.db"), "disagrees");
    pvdb_close(db);
}

static void a_damaged_column_fails_the_filter(void **state)
{
    pvdb *const db = thing_database("damaged.db", NULL);
    pvdb_txn *txn = begin_with_objects(db);
    index_all(txn, db);
    assert_ok(pvdb_txn_commit(txn));
    store_change_record(db, (record_change){TABLE_COLUMNS, 1, LAST_BYTE, 1, false});
    txn = begin_reading(db);
    assert_non_null(strstr(passing(txn, "kind = 'photo'"), "'columns' is damaged"));
    pvdb_txn_end(txn);
    pvdb_close(db);
}

static void format_1_filters_before_and_after_its_first_write(void **state)
{
    buffer file = {0};
    assert_ok(buffer_read_file(&file, "tests/fixtures/format-1.db", SIZE_MAX));
    write_file(scratch_path("old.db"), buffer_span(&file));
    buffer_free(&file);
    for (uint32_t writes = 0; writes < 2; writes++) {
        pvdb *const db =
            store_open(scratch_path("old.db"), writes ? PVDB_OPEN_WRITE : PVDB_OPEN_READ);
        pvdb_txn *const txn = writes ? begin_writing(db) : begin_reading(db);
        if (writes)
            index_all(txn, db);
        assert_int_equal(txn->format, 1 + writes);
        assert_string_equal(passing(txn, "shelf = 7 or meta = 2"), "bm");
        assert_string_equal(passing(txn, "tag = 'blue' and label is null"), "l");
        assert_string_equal(passing(txn, "name like 'TH\u00c9%' or length = 3"), "bt");
        pvdb_txn_end(txn);
        pvdb_close(db);
    }
}

static void meshes_have_dimensions_and_results_metadata(void **state)
{
    pvdb *const db = thing_database("sizes.db", NULL);
    const pvdb_triangles shape = {.positions =
                                      (const float[]){0, 0, 0, 0.1F, 0, 0, 0, 30, 0, 0, 0, 2.3F},
                                  .indices = (const uint32_t[]){0, 1, 2, 0, 2, 3, 0, 3, 1, 1, 3, 2},
                                  .vertex_count = 4,
                                  .triangle_count = 4};
    pvdb_description *description;
    assert_ok(pvdb_describe(&description, db, &(pvdb_input){.triangles = &shape}, 1, NULL));
    pvdb_txn *const txn = begin_with_objects(db);
    assert_ok(pvdb_object_add(NULL, txn, "mesh", description,
                              &(pvdb_add_options){.attributes.metadata = "{\"price\": 1}"}));
    assert_string_equal(passing(txn, "length = 30 and width = 2.3 and height = 0.1"), "m");
    pvdb_results *results;
    assert_ok(pvdb_search(&results, txn, description,
                          &(pvdb_query_options){.kind = PVDB_KIND_ANY, .where = "price < 5"}));
    pvdb_txn_end(txn);
    assert_int_equal(results->count, 1);
    assert_string_equal(results->matches[0].metadata, "{\"price\": 1}");
    assert_memory_equal(results->matches[0].dimensions, ((double[]){30, 2.3, 0.1}), 24);
    pvdb_results_free(results);
    pvdb_description_free(description);
    pvdb_close(db);
}

static void duplicates_and_reranking_see_only_what_passes(void **state)
{
    pvdb *const db = thing_database("calls.db", NULL);
    pvdb_txn *const txn = begin_with_objects(db);
    pvdb_duplicates *found;
    assert_ok(pvdb_duplicates_find(&found, txn, &(pvdb_query_options){.where = "price != 9.5"}));
    assert_int_equal(found->count, 1);
    assert_int_equal(found->groups[0].count, 2);
    assert_string_equal(found->groups[0].members[0].name, "b");
    pvdb_duplicates_free(found);
    pvdb_description *const query = thing_describe(db, (thing){2, 0, 1});
    pvdb_results *results;
    assert_ok(pvdb_search(&results, txn, query,
                          &(pvdb_query_options){.where = "price != 9.5", .rerank = true}));
    assert_int_equal(results->count, 2);
    pvdb_results_free(results);
    pvdb_description_free(query);
    pvdb_txn_end(txn);
    pvdb_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_compare_as_documented),
        cmocka_unit_test(mistakes_are_pointed_at),
        cmocka_unit_test(long_expressions_run_or_name_their_limit),
        cmocka_unit_test(large_objects_take_little_and_leave_nothing),
        cmocka_unit_test(check_finds_a_column_that_disagrees),
        cmocka_unit_test(a_damaged_column_fails_the_filter),
        cmocka_unit_test(format_1_filters_before_and_after_its_first_write),
        cmocka_unit_test(meshes_have_dimensions_and_results_metadata),
        cmocka_unit_test(duplicates_and_reranking_see_only_what_passes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
