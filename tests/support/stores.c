/* Filling, comparing and damaging databases. */
#include "tests/support/stores.h"

#include "db/storage/block_checksums.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

static pvdb_add_options attributes_for(uint32_t number)
{
    static const char *const tags[] = {"red", "worn"};
    if (number % 3 == 2)
        return (pvdb_add_options){0};
    return (pvdb_add_options){
        .attributes = {number % 2 ? "odd" : "even", tags, 1 + number % 2, "{\"shelf\": 7}"}};
}

void store_leave_gap(pvdb *db)
{
    pvdb_txn *txn = begin_writing(db);
    thing_add(txn, db, "removed", (thing){99, 0, 2}, NULL);
    assert_ok(pvdb_txn_commit(txn));
    txn = begin_writing(db);
    assert_ok(pvdb_object_remove(txn, "removed"));
    assert_ok(pvdb_txn_commit(txn));
}

pvdb *store_make(const char *name, const pvdb_settings *settings, uint32_t photos, uint32_t meshes)
{
    pvdb *const db = thing_database(name, settings);
    pvdb_txn *const txn = begin_writing(db);
    char object[32];
    for (uint32_t number = 0; number < photos; number++) {
        const pvdb_add_options options = attributes_for(number);
        snprintf(object, sizeof object, "photo-%u", number);
        thing_add(txn, db, object, (thing){number / 2, number % 2, 8 - number % 7}, &options);
    }
    for (uint32_t number = 0; number < meshes; number++) {
        const pvdb_add_options options = attributes_for(number);
        pvdb_description *const mesh = thing_describe_mesh(db, number);
        snprintf(object, sizeof object, "mesh-%u", number);
        assert_ok(pvdb_object_add(NULL, txn, object, mesh, &options));
        pvdb_description_free(mesh);
    }
    assert_ok(pvdb_txn_commit(txn));
    return db;
}

pvdb_description *store_describe(pvdb *db, thing which)
{
    enum { DIMENSIONS = 48 };
    static thing_pictures pictures;
    float values[THING_MAX_VIEWS * DIMENSIONS];
    uint64_t random = which.seed;
    thing_paint(&pictures, which);
    for (size_t index = 0; index < (size_t)which.count * DIMENSIONS; index++)
        values[index] = (float)random_below(&random, 1 << 20) / 3e5F - 1;
    pictures.inputs[which.count] =
        (pvdb_input){.vectors = &(pvdb_vectors){values, which.count, DIMENSIONS}};
    pvdb_description *description;
    assert_ok(pvdb_describe(&description, db, pictures.inputs, which.count + 1, NULL));
    return description;
}

pvdb *store_open(const char *path, pvdb_open_mode mode)
{
    pvdb *db;
    assert_ok(pvdb_open(&db, path, mode, NULL));
    return db;
}

int file_of_bytes(span bytes)
{
    const int file = memfd_create("bytes", MFD_CLOEXEC);
    assert_int_equal(pwrite(file, bytes.size ? bytes.data : (const void *)"", bytes.size, 0),
                     bytes.size);
    return file;
}

buffer store_export(pvdb *db)
{
    const int file = file_of_bytes((span){0});
    pvdb_txn *const txn = begin_reading(db);
    assert_ok(pvdb_export(txn, file, NULL));
    pvdb_txn_end(txn);
    buffer bytes = {0};
    const size_t size = (size_t)lseek(file, 0, SEEK_CUR);
    assert_int_equal(pread(file, buffer_extend(&bytes, size), size, 0), size);
    close(file);
    return bytes;
}

uint64_t store_digest(pvdb *db)
{
    buffer bytes = store_export(db);
    const uint64_t digest = XXH3_64bits(bytes.data, bytes.size);
    buffer_free(&bytes);
    return digest;
}

uint64_t store_digest_at(const char *path)
{
    if (access(path, F_OK) != 0)
        return 0;
    pvdb *const db = store_open(path, PVDB_OPEN_READ);
    const uint64_t digest = store_digest(db);
    pvdb_close(db);
    return digest;
}

static char problems[8192];

static void add_problem(void *context, const char *object, const char *message)
{
    const size_t used = strlen(problems);
    snprintf(problems + used, sizeof problems - used, "%s: %s\n", object ? object : "", message);
}

const char *store_problems(const char *path)
{
    *problems = '\0';
    const status result =
        pvdb_check(NULL, path, &(pvdb_check_options){.work.threads = 1, .report = add_problem});
    if (result != (*problems ? PVDB_DAMAGED : PVDB_OK))
        FAIL_TEST("checking %s: %s", path, error_message());
    return problems;
}

void store_record_at(buffer *key, buffer *value, const pvdb_txn *txn, table which, uint64_t place)
{
    btree_cursor at;
    assert_ok(btree_seek(&at, NULL, &txn->base.tables[which], (span){0}));
    for (uint64_t step = 0; step < place && at.key.data; step++)
        assert_ok(btree_next(&at));
    assert_non_null(at.key.data);
    buffer_put(key, at.key.data, at.key.size);
    buffer_put(value, at.value.data, at.value.size);
}

void store_change_record(pvdb *db, record_change change)
{
    pvdb_txn *txn;
    buffer key = {0}, value = {0};
    assert_ok(txn_begin(&txn, db, TXN_WRITE | TXN_SALVAGE, NULL));
    store_record_at(&key, &value, txn, change.table, change.place);
    value.size -= change.seal ? CHECKSUM_SIZE : 0;
    value.data[change.byte == LAST_BYTE ? value.size - 1 : change.byte % value.size] ^= change.bits;
    if (change.seal && change.table == TABLE_BLOCKS)
        assert_ok(block_checksums_put(txn, load_u64(key.data), buffer_span(&value)));
    if (change.seal)
        assert_ok(table_put(txn, change.table, buffer_span(&key), buffer_span(&value)));
    else
        assert_int_equal(mdb_put(txn->lmdb, txn->tables[change.table],
                                 &(MDB_val){key.size, key.data}, &(MDB_val){value.size, value.data},
                                 0),
                         0);
    /* Past pvdb_txn_commit, which would mend the totals. */
    assert_ok(environment_commit(db->shared, &txn->lmdb));
    environment_forget_verified(db->shared);
    pvdb_txn_end(txn);
    buffer_free(&key);
    buffer_free(&value);
}

void store_outdate(pvdb *db, const char *descriptor_name)
{
    pvdb_txn *const txn = begin_writing(db);
    uint32_t id;
    if (descriptor_name) {
        assert_ok(
            settings_find(&id, &txn->schema.settings, descriptor_name, strlen(descriptor_name)));
        txn->schema.settings.descriptors.at[id].version++;
    } else {
        txn->schema.settings.picture_version++;
    }
    assert_ok(txn_write_schema(txn));
    assert_ok(pvdb_txn_commit(txn));
}

status store_search_all_ways(pvdb_txn *txn, const pvdb_description *query)
{
    static const pvdb_query_options ways[] = {
        {.k = 2},
        {.pruning = PVDB_SCAN},
        {.kind = PVDB_KIND_ANY, .measure = PVDB_MEASURE_MEAN, .pruning = PVDB_NO_SKETCHES},
        {.by_view = true},
        {.pivots_only = true, .label = "even"},
    };
    status first = STATUS_OK;
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        pvdb_query_options options = ways[way];
        pvdb_results *results;
        options.work.threads = 1;
        const status result = pvdb_search(&results, txn, query, &options);
        pvdb_results_free(results);
        first = first == STATUS_OK ? result : first;
    }
    return first;
}

off_t file_length(const char *path)
{
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts.st_size;
}
