/* Reading the directories of objects, and filling them from the tables where they are empty. */
#include "db/query/lookup.h"

#include "db/objects/catalogue.h"
#include "db/storage/block_table.h"
#include "db/storage/table.h"

static directory by_id(const pvdb_txn *txn, uint32_t which)
{
    return table_directory(txn, which, txn->totals.last_id + 1);
}

status lookup_blame(const pvdb_txn *txn, status result, uint64_t id)
{
    record object;
    return catalogue_get(&object, txn, id) == STATUS_OK ? catalogue_blame(result, object.name)
                                                        : result;
}

status lookup_features(span *out, const pvdb_txn *txn, const uint64_t *ids, size_t count,
                       bool shape)
{
    const numbered_records from = {txn, shape ? TABLE_SHAPES : TABLE_VIEWS, 0,
                                   by_id(txn, shape ? DIRECTORY_SHAPES : DIRECTORY_VIEWS)};
    size_t failed;
    const status result = table_require_numbers(out, &failed, &from, ids, count);
    return result == STATUS_DAMAGED ? lookup_blame(txn, result, ids[failed]) : result;
}

status lookup_record(record *out, const pvdb_txn *txn, uint64_t id)
{
    const numbered_records from = {txn, TABLE_OBJECTS, 0, by_id(txn, DIRECTORY_OBJECTS)};
    span bytes;
    TRY(table_require_numbers(&bytes, &(size_t){0}, &from, &id, 1));
    return record_read(out, id, bytes);
}

void lookup_prefetch_records(const pvdb_txn *txn, const hit *hits, size_t count)
{
    const directory records = by_id(txn, DIRECTORY_OBJECTS);
    for (size_t index = 0; index < count; index++) {
        const span bytes = directory_find(&records, hits[index].id);
        __builtin_prefetch(bytes.data);
        __builtin_prefetch(bytes.data ? bytes.data + MIN(bytes.size, CACHE_LINE) : NULL);
    }
}

/* The parts of an object's sketches. In place of a size, their entries hold views << 8 | pivots. */
enum { VIEW_SKETCHES, CODES, SHAPE_SKETCH, PARTS };

typedef struct {
    bool needed[PARTS];
    directory of[PARTS];
} sketch_directories;

/* Objects that the directories lack, and where in the caller's list they are. */
typedef struct {
    uint64_t ids[BTREE_IDS_MAX];
    object_sketches *places[BTREE_IDS_MAX];
    size_t count;
} unlisted;

static status find_in_blocks(unlisted *wanted, const sketch_directories *known, const pvdb_txn *txn)
{
    const numbered_records objects = {txn, TABLE_OBJECTS, 0, {0}};
    const size_t count = wanted->count;
    span records[BTREE_IDS_MAX];
    uint64_t keys[BTREE_IDS_MAX] = {0};
    object_sketches found[BTREE_IDS_MAX];
    size_t failed;
    wanted->count = 0;
    TRY(table_require_numbers(records, &failed, &objects, wanted->ids, count));
    for (size_t at = 0; at < count; at++) {
        record object;
        TRY(record_read(&object, wanted->ids[at], records[at]));
        keys[at] = object.block;
        found[at].layout = wanted->places[at]->layout;
    }
    const status result = block_table_find_sketches(found, &failed, txn, keys, wanted->ids, count);
    if (result != STATUS_OK)
        return lookup_blame(txn, result, wanted->ids[failed]);
    for (size_t at = 0; at < count; at++) {
        const view_sketches *const views = &found[at].views;
        const uint8_t *const starts[] = {views->sketches.data, views->codes, found[at].shape};
        for (size_t part = 0; part < PARTS; part++)
            directory_note(&known->of[part], wanted->ids[at],
                           (span){starts[part], views->sketches.count << 8 | views->pivot_count});
        *wanted->places[at] = found[at];
    }
    return STATUS_OK;
}

static bool find_in_directories(object_sketches *out, const sketch_directories *known, uint64_t id)
{
    span found[PARTS];
    size_t extent = 0;
    for (size_t part = 0; part < PARTS; part++) {
        found[part] = directory_find(&known->of[part], id);
        extent |= found[part].size;
        if (known->needed[part] && !found[part].data)
            return false;
    }
    const bool views = known->needed[VIEW_SKETCHES] || known->needed[CODES];
    out->views = views ? (view_sketches){{found[VIEW_SKETCHES].data, extent >> 8},
                                         extent & 0xff,
                                         found[CODES].data}
                       : (view_sketches){0};
    out->shape = found[SHAPE_SKETCH].data;
    return true;
}

static status sketch_record(object_sketches *out, buffer *memory, const pvdb_txn *txn, uint64_t id)
{
    span record_bytes;
    features object = {.layout = out->layout};
    status result = table_require_once(&record_bytes, memory, txn, TABLE_VIEWS, id_key(&id));
    if (result == STATUS_OK)
        result = features_read_views(&object, record_bytes);
    if (result != STATUS_OK)
        return lookup_blame(txn, result, id);
    const size_t words = (size_t)object.view_count * out->layout->view_words[FINE] + WORD_LANES;
    buffer made = {0};
    if (!buffer_extend(&made, words * WORD_BYTES))
        return FAIL_MEMORY();
    out->views = block_sketch_views(memset(made.data, 0, made.size), &object);
    out->shape = NULL;
    return txn_hold(txn, &made);
}

/* The way to an object's block leads through twice as many pages as that to its views. While each
 * page is a fault, a few views are quicker to sketch again. */
static bool records_are_quicker(const pvdb_txn *txn, const query *asked, size_t count)
{
    enum { FEW_VIEWS = 16 };
    return !query_has_codes(asked) && !query_has_shape(asked) &&
           txn->totals.views <= FEW_VIEWS * totals_objects(&txn->totals) &&
           table_map_is_new(txn, (uint32_t)count);
}

status lookup_sketches(object_sketches *out, const pvdb_txn *txn, const query *asked,
                       const uint64_t *ids, size_t count)
{
    if (records_are_quicker(txn, asked, count)) {
        buffer memory = {0};
        status result = STATUS_OK;
        for (size_t index = 0; result == STATUS_OK && index < count; index++)
            result = sketch_record(&out[index], &memory, txn, ids[index]);
        buffer_free(&memory);
        return result;
    }
    sketch_directories known = {
        .needed = {query_has_view_sketches(asked), query_has_codes(asked), query_has_shape(asked)}};
    for (uint32_t part = 0; part < PARTS; part++) {
        if (known.needed[part])
            known.of[part] = by_id(txn, DIRECTORY_VIEW_SKETCHES + part);
        for (size_t index = 0; known.needed[part] && index < count; index++)
            directory_prefetch(&known.of[part], ids[index]);
    }
    unlisted wanted = {0};
    for (size_t index = 0; index < count; index++) {
        if (find_in_directories(&out[index], &known, ids[index]))
            continue;
        wanted.ids[wanted.count] = ids[index];
        wanted.places[wanted.count++] = &out[index];
        if (wanted.count == BTREE_IDS_MAX)
            TRY(find_in_blocks(&wanted, &known, txn));
    }
    return wanted.count ? find_in_blocks(&wanted, &known, txn) : STATUS_OK;
}
