/* Making, applying and dropping patches. A patch is a Zstandard frame with the record as its base.
 */
#include "db/storage/patches.h"

#include "db/storage/compression.h"
#include "db/storage/table.h"

static const span list_key = {(const uint8_t *)"patched", 7};

static span key_of(const patch_key *key)
{
    return (span){(const uint8_t *)key, sizeof *key};
}

status patches_load(pvdb_txn *txn)
{
    patch_list *const list = &txn->patches;
    const uint64_t count = txn->base.tables[TABLE_PATCHES].entries;
    span keys;
    pthread_mutex_init(&list->lock, NULL);
    if (count == 0)
        return STATUS_OK;
    TRY(table_require(&keys, txn, TABLE_META, list_key));
    if (count > MAX_PATCHES || keys.size != count * sizeof(patch_key))
        return table_damaged(txn, TABLE_PATCHES);
    memcpy(list->keys, keys.data, keys.size);
    for (; list->count < count; list->count++)
        if (!(TABLE_BIT(list->keys[list->count].table % 32) & PATCHABLE_TABLES) ||
            list->keys[list->count].table >= TABLE_COUNT)
            return table_damaged(txn, TABLE_PATCHES);
    return STATUS_OK;
}

void patches_free(patch_list *list)
{
    for (uint32_t place = 0; place < list->count; place++)
        buffer_free(&list->values[place]);
}

static status rebuild(buffer *out, const pvdb_txn *txn, const patch_key *key)
{
    span base, patch;
    TRY(table_get_unpatched(&base, txn, (table)key->table, id_key(&key->id)));
    TRY(table_require(&patch, txn, TABLE_PATCHES, key_of(key)));
    const status result = frame_expand(out, patch, base);
    return result == STATUS_DAMAGED ? table_damaged(txn, TABLE_PATCHES) : result;
}

status patch_apply(span *out, const pvdb_txn *txn, uint32_t place)
{
    patch_list *const list = unconst(&txn->patches);
    buffer *const value = &list->values[place];
    pthread_mutex_lock(&list->lock);
    const status result = value->size ? STATUS_OK : rebuild(value, txn, &list->keys[place]);
    if (result != STATUS_OK)
        buffer_free(value);
    *out = buffer_span(value);
    pthread_mutex_unlock(&list->lock);
    return result;
}

static status store_list(pvdb_txn *txn)
{
    const patch_list *const list = &txn->patches;
    const span keys = {(const uint8_t *)list->keys, list->count * sizeof *list->keys};
    return list->count ? table_put(txn, TABLE_META, list_key, keys)
                       : table_delete(txn, TABLE_META, list_key);
}

status patch_drop(pvdb_txn *txn, uint32_t place)
{
    patch_list *const list = &txn->patches;
    const patch_key key = list->keys[place];
    buffer_free(&list->values[place]);
    for (list->count--; place < list->count; place++) {
        list->keys[place] = list->keys[place + 1];
        list->values[place] = buffer_move(&list->values[place + 1]);
    }
    TRY(table_delete(txn, TABLE_PATCHES, key_of(&key)));
    return store_list(txn);
}

/* Storing the oldest patched record whole drops its patch. */
static status make_space(pvdb_txn *txn)
{
    span value;
    if (txn->patches.count < MAX_PATCHES)
        return STATUS_OK;
    const patch_key oldest = txn->patches.keys[0];
    TRY(patch_apply(&value, txn, 0));
    return table_put(txn, (table)oldest.table, id_key(&oldest.id), value);
}

static status store_patch(pvdb_txn *txn, const patch_key *key, span patch)
{
    patch_list *const list = &txn->patches;
    const uint32_t place = patch_find(list, (table)key->table, id_key(&key->id));
    if (place < list->count) {
        buffer_free(&list->values[place]);
    } else {
        TRY(make_space(txn));
        list->keys[list->count++] = *key;
        TRY(store_list(txn));
    }
    return table_put(txn, TABLE_PATCHES, key_of(key), patch);
}

/* Each change writes the whole patch, so the least is written in all if the record is stored anew
 * once the patch is about the geometric mean of the record's size and a few kilobytes. */
status table_revise(pvdb_txn *txn, table which, uint64_t id, span value)
{
    enum { LEAST_RECORD = 16 << 10, BALANCE = 1 << 10 };
    span base = {0};
    buffer patch = {0};
    if (value.size >= LEAST_RECORD)
        TRY(table_get_unpatched(&base, txn, which, id_key(&id)));
    status result = base.data ? frame_compress(&patch, value, base) : STATUS_OK;
    if (result == STATUS_OK)
        result = base.data && patch.size * patch.size <= BALANCE * value.size
                     ? store_patch(txn, &(patch_key){which, id}, buffer_span(&patch))
                     : table_put(txn, which, id_key(&id), value);
    buffer_free(&patch);
    return result;
}
