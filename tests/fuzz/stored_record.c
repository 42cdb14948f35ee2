/* A record of any table, with a right checksum, under everything that reads or changes it. An input
 * is a table, a place in it, and the value to put there. Nothing is committed. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/stores.h"

static pvdb *db;
static pvdb_description *queries[2];

void fuzz_seeds(void)
{
    db = store_make("fuzz.db", &(pvdb_settings){.pivots = 2}, 2, 1);
    store_leave_gap(db);
    queries[0] = thing_describe(db, (thing){5, 0, 2});
    queries[1] = thing_describe_mesh(db, 1);
    pvdb_txn *const txn = begin_reading(db);
    for (table which = TABLE_META; which < TABLE_COUNT; which++) {
        uint64_t count;
        assert_ok(table_count(&count, txn, which));
        for (uint64_t place = which == TABLE_META; place < MIN(count, 3); place++) {
            buffer key = {0}, seed = {0};
            buffer_put(&seed, (uint8_t[]){(uint8_t)which, (uint8_t)place}, 2);
            store_record_at(&key, &seed, txn, which, place);
            fuzz_add_seed((span){seed.data, seed.size - CHECKSUM_SIZE});
            buffer_free(&key);
            buffer_free(&seed);
        }
    }
    pvdb_txn_end(txn);
}

static bool read_texts(void *context, const pvdb_object *object)
{
    size_t *const length = context;
    for (size_t tag = 0; tag < object->tag_count; tag++)
        *length += strlen(object->tags[tag]);
    for (uint32_t view = 0; view < object->view_count; view++)
        *length += strlen(object->views[view].name);
    return true;
}

static void use_object(pvdb_txn *txn, const char *name)
{
    pvdb_description *loaded;
    pvdb_results *results = NULL;
    if (pvdb_description_load(&loaded, txn, name) == PVDB_OK)
        pvdb_search(&results, txn, loaded, &(pvdb_query_options){.work.threads = 1});
    pvdb_results_free(results);
    pvdb_description_free(loaded);
    pvdb_description_load_view(&loaded, txn, name, 1);
    pvdb_description_free(loaded);
    pvdb_object_source(&(pvdb_bytes){0}, txn, name, 1);
    pvdb_object_pruning_power(&(double){0}, txn, name);
}

static void use_database(pvdb_txn *txn)
{
    pvdb_object_list(txn, NULL, read_texts, &(size_t){0});
    store_search_all_ways(txn, queries[0]);
    store_search_all_ways(txn, queries[1]);
    use_object(txn, "photo-0");
    use_object(txn, "mesh-0");
    pvdb_object_add(&(pvdb_outcome){0}, txn, "photo-0", queries[0],
                    &(pvdb_add_options){.mode = PVDB_ADD_APPEND, .attributes.label = "new"});
    pvdb_object_update(txn, "photo-1", &(pvdb_attributes){.label = "other"});
    pvdb_object_remove(txn, "photo-1");
    pvdb_object_remove(txn, "mesh-0");
}

void fuzz_one(span input)
{
    reader in = {.rest = input};
    const table which = reader_u8(&in) % TABLE_COUNT;
    const uint8_t place = reader_u8(&in);
    pvdb_txn *const txn = begin_writing(db);
    buffer key = {0}, old = {0};
    uint64_t count;
    assert_ok(table_count(&count, txn, which));
    if (count > 0) {
        store_record_at(&key, &old, txn, which, place % count);
        assert_ok(table_put(txn, which, buffer_span(&key), in.rest));
        if (which != TABLE_META || schema_read(&txn->schema, in.rest) == STATUS_OK)
            use_database(txn);
    }
    pvdb_txn_end(txn);
    buffer_free(&key);
    buffer_free(&old);
}
