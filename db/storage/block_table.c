/* Adding, changing and removing objects' rows in the blocks of the index, and listing the blocks
 * for a search. Changes go to the transaction's one open block, which is packed when it is written.
 */
#include "db/storage/block_table.h"

#include "db/storage/block_checksums.h"
#include "db/storage/table.h"

/* A full block fills 32 of LMDB's pages, after their header. */
enum { BLOCK_SIZE = 32 * 4096 - 16 - CHECKSUM_SIZE, WORTH_FILLING = BLOCK_SIZE / 8 };

static const feature_layout *layout_of(const pvdb_txn *txn, uint64_t key)
{
    return schema_layout(&txn->schema, block_key_kind(key));
}

status block_table_read(block *out, const pvdb_txn *txn, uint64_t key, span bytes)
{
    span tombstones;
    TRY(table_get(&tombstones, txn, TABLE_TOMBSTONES, id_key(&key)));
    return block_read(out, layout_of(txn, key), bytes, tombstones);
}

/* Whether the open block can hold this many more bytes of rows. */
static bool has_space_for(const pvdb_txn *txn, size_t size)
{
    const feature_layout *const layout = layout_of(txn, txn->open.key);
    const span rows = buffer_span(&txn->open.rows);
    return block_overhead(layout) + rows.size + size <= BLOCK_SIZE &&
           block_row_count(rows, layout) < BLOCK_MAX_OBJECTS;
}

static status write_open_block(pvdb_txn *txn, buffer *packed)
{
    const open_block *const open = &txn->open;
    const span key = id_key(&open->key);
    TRY(table_delete(txn, TABLE_TOMBSTONES, key));
    if (open->rows.size == 0) {
        TRY(table_delete(txn, TABLE_BLOCKS, key));
        TRY(table_delete(txn, TABLE_BLOCK_CHECKSUMS, key));
    } else {
        TRY(block_pack(packed, buffer_span(&open->rows), layout_of(txn, open->key)));
        TRY(open->growing ? table_revise(txn, TABLE_BLOCKS, open->key, buffer_span(packed))
                          : table_put(txn, TABLE_BLOCKS, key, buffer_span(packed)));
        TRY(block_checksums_put(txn, open->key, buffer_span(packed)));
    }
    if (open->rows.size > 0 && has_space_for(txn, WORTH_FILLING))
        return table_put(txn, TABLE_FREE_BLOCKS, key, (span){0});
    return table_delete(txn, TABLE_FREE_BLOCKS, key);
}

status block_table_flush(pvdb_txn *txn)
{
    if (!txn->open.changed)
        return STATUS_OK;
    buffer packed = {0};
    const status result = write_open_block(txn, &packed);
    buffer_free(&packed);
    txn->open.changed = txn->open.growing = false;
    return txn_note(txn, result);
}

static status open_block_at(pvdb_txn *txn, uint64_t key, bool fresh)
{
    if (txn->open.key == key)
        return STATUS_OK;
    TRY(block_table_flush(txn));
    txn->open.key = key;
    txn->open.rows.size = 0;
    if (fresh)
        return STATUS_OK;
    span bytes;
    block stored;
    TRY(table_require(&bytes, txn, TABLE_BLOCKS, id_key(&key)));
    TRY(block_table_read(&stored, txn, key, bytes));
    return block_unpack(&txn->open.rows, &stored);
}

static bool open_block_takes(const pvdb_txn *txn, pvdb_kind kind, span row)
{
    return txn->open.key && block_key_kind(txn->open.key) == kind &&
           (has_space_for(txn, row.size) || txn->open.rows.size == 0);
}

static status take_key(void *context, span key, span value)
{
    (void)value;
    memcpy(context, key.data, MIN(key.size, sizeof(uint64_t)));
    return TABLE_STOP;
}

/* The open block, else the first that has free space, else a new one. A row that is larger than a
 * block gets one to itself. */
static status choose_block(pvdb_txn *txn, pvdb_kind kind, span row)
{
    if (open_block_takes(txn, kind, row))
        return STATUS_OK;
    TRY(block_table_flush(txn));
    const uint64_t first = block_key_of_kind(kind);
    uint64_t unfilled = 0;
    TRY(table_walk(txn, TABLE_FREE_BLOCKS, id_key(&first), take_key, &unfilled));
    if (unfilled && block_key_kind(unfilled) == kind)
        TRY(open_block_at(txn, unfilled, false));
    if (open_block_takes(txn, kind, row))
        return STATUS_OK;
    return open_block_at(txn, first | ++txn->totals.last_block, true);
}

status block_table_insert(uint64_t *key, pvdb_txn *txn, pvdb_kind kind, span row)
{
    TRY(choose_block(txn, kind, row));
    *key = txn->open.key;
    txn->open.changed = true;
    buffer_put(&txn->open.rows, row.data, row.size);
    return buffer_status(&txn->open.rows);
}

status block_table_find_row(span *out, pvdb_txn *txn, uint64_t key, uint64_t id)
{
    TRY(open_block_at(txn, key, false));
    *out = block_row_find(buffer_span(&txn->open.rows), layout_of(txn, key), id);
    return out->data ? STATUS_OK : table_damaged(txn, TABLE_BLOCKS);
}

/* Opens the block and gives the object's row in it, to be changed. */
static status edit_row(uint8_t **row, size_t *size, pvdb_txn *txn, uint64_t key, uint64_t id)
{
    buffer *const rows = &txn->open.rows;
    span found;
    TRY(block_table_find_row(&found, txn, key, id));
    *row = rows->data + (found.data - rows->data);
    *size = found.size;
    txn->open.changed = true;
    return STATUS_OK;
}

static status remove_row(pvdb_txn *txn, uint64_t key, uint64_t id)
{
    uint8_t *row;
    size_t size;
    TRY(edit_row(&row, &size, txn, key, id));
    buffer *const rows = &txn->open.rows;
    rows->size -= size;
    memmove(row, row + size, (size_t)(rows->data + rows->size - row));
    return STATUS_OK;
}

status block_table_grow(uint64_t *key, pvdb_txn *txn, uint64_t id, span row)
{
    TRY(remove_row(txn, *key, id));
    TRY(block_table_insert(key, txn, block_key_kind(*key), row));
    txn->open.growing = true;
    return STATUS_OK;
}

/* A block is packed again before it gains a row, so it has an id once at most. Its ids mostly count
 * up from the first. Gives the block's count as the slot if it lacks the id. */
static status find_slot(uint32_t *slot, block *out, stored_block *found, const pvdb_txn *txn,
                        uint64_t id)
{
    found->layout = layout_of(txn, found->key);
    block_checksums_attach(found, txn);
    TRY(block_open(out, found));
    *slot = (uint32_t)MIN(id - block_id(out, 0), out->count - 1);
    if (block_id(out, *slot) != id)
        for (*slot = 0; *slot < out->count && block_id(out, *slot) != id;)
            ++*slot;
    return STATUS_OK;
}

static status find_sketches(object_sketches *out, stored_block *found, const pvdb_txn *txn,
                            uint64_t id)
{
    block stored;
    uint32_t slot;
    TRY(find_slot(&slot, &stored, found, txn, id));
    if (slot == stored.count || stored.layout != out->layout)
        return table_damaged(txn, TABLE_BLOCKS);
    TRY(block_sketches(out, (block_slot){&stored, slot}));
    TRY(block_verify(&stored, (span){out->shape, stored.layout->shape_sketch_size}));
    return block_verify_views(&stored, &out->views);
}

status block_table_find_sketches(object_sketches *out, size_t *failed, const pvdb_txn *txn,
                                 const uint64_t *keys, const uint64_t *ids, size_t count)
{
    span bytes[BTREE_IDS_MAX];
    TRY(table_require_ids_unverified(bytes, failed, txn, TABLE_BLOCKS, keys, count));
    for (*failed = 0; *failed < count; ++*failed)
        TRY(find_sketches(&out[*failed],
                          &(stored_block){.key = keys[*failed], .bytes = bytes[*failed]}, txn,
                          ids[*failed]));
    return STATUS_OK;
}

/* A block that would be three quarters tombstones is packed again, which bounds the space that they
 * hold. */
status block_table_remove(pvdb_txn *txn, uint64_t key, uint64_t id)
{
    if (txn->open.key == key)
        return remove_row(txn, key, id);
    stored_block found = {.key = key};
    block stored;
    uint32_t slot;
    TRY(table_require_unverified(&found.bytes, txn, TABLE_BLOCKS, id_key(&key)));
    TRY(table_get(&found.tombstones, txn, TABLE_TOMBSTONES, id_key(&key)));
    TRY(find_slot(&slot, &stored, &found, txn, id));
    const size_t left = block_population(&stored) - 1;
    if (slot == stored.count || block_has_tombstone(&stored, slot) || left <= stored.count / 4)
        return remove_row(txn, key, id);
    uint8_t tombstones[BLOCK_MAX_OBJECTS / 8] = {0};
    if (stored.tombstones.size)
        memcpy(tombstones, stored.tombstones.data, stored.tombstones.size);
    tombstones[slot / 8] |= (uint8_t)(1U << slot % 8);
    TRY(table_put(txn, TABLE_TOMBSTONES, id_key(&key), (span){tombstones, (stored.count + 7) / 8}));
    if (found.bytes.size * left / stored.count + WORTH_FILLING > BLOCK_SIZE)
        return STATUS_OK;
    return table_put(txn, TABLE_FREE_BLOCKS, id_key(&key), (span){0});
}

status block_table_sign(pvdb_txn *txn, uint64_t key, uint64_t id, uint64_t signature)
{
    uint8_t *row;
    size_t size;
    TRY(edit_row(&row, &size, txn, key, id));
    block_row_sign(row, signature);
    return STATUS_OK;
}

/* For a block with the sketches of another version, which only a reindex can take apart. */
static status copy_as_it_is(pvdb_txn *to, const pvdb_txn *from, uint64_t key, span bytes)
{
    span tombstones;
    TRY(table_get(&tombstones, from, TABLE_TOMBSTONES, id_key(&key)));
    if (tombstones.data)
        TRY(table_put(to, TABLE_TOMBSTONES, id_key(&key), tombstones));
    TRY(table_put(to, TABLE_BLOCKS, id_key(&key), bytes));
    return block_checksums_put(to, key, bytes);
}

status block_table_copy(pvdb_txn *to, const pvdb_txn *from, uint64_t key, span bytes)
{
    block stored;
    const status result = block_table_read(&stored, from, key, bytes);
    if (result != STATUS_OK && settings_check_current(&from->schema.settings) != STATUS_OK)
        return copy_as_it_is(to, from, key, bytes);
    TRY(result);
    TRY(open_block_at(to, key, true));
    TRY(block_unpack(&to->open.rows, &stored));
    to->open.changed = true;
    return block_table_flush(to);
}

static status list_block(void *context, span key, span value)
{
    pvdb_txn *const txn = context;
    if (key.size != sizeof(uint64_t))
        return table_damaged(txn, TABLE_BLOCKS);
    const uint64_t number = load_u64(key.data);
    const stored_block found = {.key = number, .bytes = value, .layout = layout_of(txn, number)};
    buffer_put(&txn->block_list, &found, sizeof found);
    return buffer_status(&txn->block_list);
}

/* Both tables are in the order of their keys. */
typedef struct {
    const pvdb_txn *txn;
    stored_block *next, *end;
} tombstone_merge;

static status attach_tombstones(void *context, span key, span value)
{
    tombstone_merge *const self = context;
    while (self->next < self->end && !span_equal(id_key(&self->next->key), key))
        self->next++;
    if (self->next == self->end)
        return table_damaged(self->txn, TABLE_TOMBSTONES);
    self->next->tombstones = value;
    return STATUS_OK;
}

static status list_blocks(pvdb_txn *txn)
{
    TRY(table_walk_unverified(txn, TABLE_BLOCKS, list_block, txn));
    if (txn->block_list.size == 0)
        return STATUS_OK;
    stored_block *const all = (stored_block *)txn->block_list.data;
    tombstone_merge merge = {txn, all, all + txn->block_list.size / sizeof *all};
    for (stored_block *one = all; one < merge.end; one++)
        block_checksums_attach(one, txn);
    return table_walk(txn, TABLE_TOMBSTONES, (span){0}, attach_tombstones, &merge);
}

static size_t blocks_below(const stored_block *all, size_t count, uint64_t key)
{
    size_t first = 0;
    while (first < count) {
        const size_t middle = first + (count - first) / 2;
        if (all[middle].key < key)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}

status block_table_list(collection *out, pvdb_txn *txn, pvdb_kind kind)
{
    TRY(block_table_flush(txn));
    if (txn->block_list.size == 0) {
        const status result = list_blocks(txn);
        if (result != STATUS_OK) {
            buffer_free(&txn->block_list);
            return result;
        }
    }
    const stored_block *const all = (const stored_block *)txn->block_list.data;
    const size_t count = txn->block_list.size / sizeof *all;
    const bool any = kind == PVDB_KIND_ANY;
    const size_t first = any ? 0 : blocks_below(all, count, block_key_of_kind(kind));
    const size_t end =
        any ? count : blocks_below(all, count, block_key_of_kind(kind) | UINT64_MAX >> 2);
    out->block_count = end - first;
    out->blocks = out->block_count ? all + first : NULL;
    return STATUS_OK;
}
