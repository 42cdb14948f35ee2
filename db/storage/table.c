/* Reading and changing records, with checksums.
 *
 * A table is read by btree.c, from the commit that the transaction began with. Once a writer has
 * changed it, LMDB reads it, but only after btree.c has checked the old pages on the way. */
#include "db/storage/table.h"

#include "db/storage/checksum.h"
#include "index/read_ahead.h"

#define XXH_INLINE_ALL
#include <unistd.h>
#include <xxhash.h>

/* Bytes of values after which LMDB is made to write its changed pages out. */
enum { SPILL_BYTES = 16 << 20 };

/* A value that takes long enough to verify for a system call not to count. */
enum { LONG_VALUE = 16 << 10 };

/* The values that a new map verifies without noting it. Each note may cost page faults, which take
 * longer than verifying a few pages again, and a process that asks one query never would. */
enum { UNNOTED_VALUES = 4096, UNNOTED_SIZE = 128 << 10 };

static MDB_val to_lmdb(span bytes)
{
    return (MDB_val){bytes.size, unconst(bytes.data)};
}

static span from_lmdb(MDB_val bytes)
{
    return (span){bytes.mv_data, bytes.mv_size};
}

static uint64_t checksum(span key, span value)
{
    return checksum_kernels()->of(value, XXH3_64bits(key.data, key.size));
}

static bool is_changed(const pvdb_txn *txn, table which)
{
    return txn->changed & TABLE_BIT(which);
}

static status page_status(status result, const pvdb_txn *txn, table which)
{
    if (result == STATUS_OK)
        return result;
    return FAIL(STATUS_DAMAGED, "%s: LMDB's own pages are damaged, in the table '%s'",
                txn->shared->path, table_name(which));
}

bool table_map_is_new(const pvdb_txn *txn, uint32_t values)
{
    atomic_uint *const read = &txn->base.map->first_values;
    return atomic_load(read) < UNNOTED_VALUES &&
           atomic_fetch_add(read, values) + values < UNNOTED_VALUES;
}

static bool has_own_pages(const page_file *file, span value)
{
    const uintptr_t offset = (uintptr_t)value.data - (uintptr_t)file->bytes;
    return offset < file->count * file->size && (offset & (file->size - 1)) == PAGE_HEAD;
}

_Atomic uint64_t *table_verified_word(uint32_t *tag, const pvdb_txn *txn, table which, span key,
                                      span value)
{
    const page_file *const file = &txn->base.pages;
    if (!has_own_pages(file, value) || (value.size <= UNNOTED_SIZE && table_map_is_new(txn, 1)))
        return NULL;
    const uint64_t seed = (uint64_t)file->generation << 40 ^ value.size << 5 ^ which;
    *tag = (uint32_t)XXH3_64bits_withSeed(key.data, key.size, seed);
    return &file->verified[(size_t)(value.data - file->bytes) >> __builtin_ctz(file->size)];
}

static status verify_stored(const pvdb_txn *txn, table which, span key, span value)
{
    uint32_t tag = 0;
    _Atomic uint64_t *const word = table_verified_word(&tag, txn, which, key, value);
    const uint64_t all_parts = (uint64_t)tag << 32 | UINT32_MAX;
    if (word && atomic_load_explicit(word, memory_order_relaxed) == all_parts)
        return STATUS_OK;
    if (value.size >= LONG_VALUE && has_own_pages(&txn->base.pages, value))
        read_ahead(&value, 1);
    if (load_u64(value.data + value.size) != checksum(key, value))
        return table_damaged(txn, which);
    if (word)
        atomic_store_explicit(word, all_parts, memory_order_relaxed);
    return STATUS_OK;
}

static bool is_patched(const pvdb_txn *txn, table which, span key)
{
    return patch_find(&txn->patches, which, key) < txn->patches.count;
}

static status true_value(span *out, const pvdb_txn *txn, table which, span key)
{
    return patch_apply(out, txn, patch_find(&txn->patches, which, key));
}

status table_verify(const pvdb_txn *txn, table which, span key, span value)
{
    return is_patched(txn, which, key) ? true_value(&value, txn, which, key)
                                       : verify_stored(txn, which, key, value);
}

static status strip(span *out, const pvdb_txn *txn, table which, span stored)
{
    if (stored.size < CHECKSUM_SIZE)
        return table_damaged(txn, which);
    *out = (span){stored.data, stored.size - CHECKSUM_SIZE};
    return STATUS_OK;
}

static status verify_at(const pvdb_txn *txn, table which, const btree_cursor *at)
{
    span value;
    if (!at->key.data ||
        (which == TABLE_META &&
         span_equal(at->key, (span){(const uint8_t *)FORMAT_KEY, sizeof FORMAT_KEY - 1})))
        return STATUS_OK;
    TRY(strip(&value, txn, which, at->value));
    return verify_stored(txn, which, at->key, value);
}

/* A record whose key has been damaged still lies in its place, beside where it is looked for. */
static status confirm_absence(const pvdb_txn *txn, table which, span key)
{
    btree_cursor after, before;
    TRY(page_status(btree_seek(&after, &before, &txn->base.tables[which], key), txn, which));
    TRY(verify_at(txn, which, &before));
    return verify_at(txn, which, &after);
}

static status check_path(const pvdb_txn *txn, table which, span key, bool deleting)
{
    return page_status(btree_check_path(&txn->base.tables[which], key, deleting), txn, which);
}

static status look_up(span *out, const pvdb_txn *txn, table which, span key)
{
    *out = (span){0};
    if (!is_changed(txn, which)) {
        const span found = btree_find(&txn->base.tables[which], key);
        return found.data ? strip(out, txn, which, found) : STATUS_OK;
    }
    MDB_val wanted = to_lmdb(key), value;
    TRY(check_path(txn, which, key, false));
    const int code = mdb_get(txn->lmdb, txn->tables[which], &wanted, &value);
    if (code == MDB_NOTFOUND)
        return STATUS_OK;
    TRY(lmdb_status(code, txn->shared));
    return strip(out, txn, which, from_lmdb(value));
}

status table_get_unpatched(span *out, const pvdb_txn *txn, table which, span key)
{
    TRY(look_up(out, txn, which, key));
    return out->data ? verify_stored(txn, which, key, *out) : confirm_absence(txn, which, key);
}

status table_get(span *out, const pvdb_txn *txn, table which, span key)
{
    return (is_patched(txn, which, key) ? true_value : table_get_unpatched)(out, txn, which, key);
}

status table_require_unverified(span *out, const pvdb_txn *txn, table which, span key)
{
    TRY((is_patched(txn, which, key) ? true_value : look_up)(out, txn, which, key));
    return out->data ? STATUS_OK : table_damaged(txn, which);
}

status table_require(span *out, const pvdb_txn *txn, table which, span key)
{
    TRY(table_require_unverified(out, txn, which, key));
    return table_verify(txn, which, key, *out);
}

status table_require_once(span *out, buffer *memory, const pvdb_txn *txn, table which, span key)
{
    TRY(table_require_unverified(out, txn, which, key));
    const size_t size = out->size + CHECKSUM_SIZE;
    if (has_own_pages(&txn->base.pages, *out)) {
        if (!buffer_reserve(memory, size))
            return FAIL_MEMORY();
        if (pread(environment_file(txn->shared), memory->data, size,
                  out->data - txn->base.pages.bytes) != (ssize_t)size)
            return table_damaged(txn, which);
        out->data = memory->data;
    }
    return table_verify(txn, which, key, *out);
}

static status drop_patch(pvdb_txn *txn, table which, span key)
{
    const uint32_t place = patch_find(&txn->patches, which, key);
    return place < txn->patches.count ? patch_drop(txn, place) : STATUS_OK;
}

static void note_change(pvdb_txn *txn, table which)
{
    txn->changed |= TABLE_BIT(which);
    txn->block_list.size = 0;
}

status table_require_ids_unverified(span *out, size_t *failed, const pvdb_txn *txn, table which,
                                    const uint64_t *ids, size_t count)
{
    const page_file *const file = &txn->base.pages;
    btree_find_ids(out, &txn->base.tables[which], ids, count);
    for (size_t at = 0; at < count; at++) {
        /* A writer mostly adds ids. What lies below those is as it was, or is not referred to. */
        if (~ids[at] <= txn->lowest_stored[which])
            out[at].data = NULL;
        if (out[at].data) {
            __builtin_prefetch(&file->verified[(size_t)(out[at].data - file->bytes) / file->size]);
            __builtin_prefetch(out[at].data);
        }
    }
    for (*failed = 0; *failed < count; ++*failed) {
        span *const value = &out[*failed];
        const span key = id_key(&ids[*failed]);
        TRY(value->data && !is_patched(txn, which, key)
                ? strip(value, txn, which, *value)
                : table_require_unverified(value, txn, which, key));
    }
    return STATUS_OK;
}

static status require_ids(span *out, size_t *failed, const pvdb_txn *txn, table which,
                          const uint64_t *ids, size_t count)
{
    TRY(table_require_ids_unverified(out, failed, txn, which, ids, count));
    for (*failed = 0; *failed < count; ++*failed)
        TRY(table_verify(txn, which, id_key(&ids[*failed]), out[*failed]));
    return STATUS_OK;
}

status table_require_numbers(span *out, size_t *failed, const numbered_records *from,
                             const uint64_t *numbers, size_t count)
{
    for (size_t at = 0; at < count; at++)
        out[at] = directory_find(&from->places, numbers[at]);
    for (size_t next = 0; next < count;) {
        uint64_t keys[BTREE_IDS_MAX] = {0};
        size_t indexes[BTREE_IDS_MAX] = {0}, missing = 0, fault = 0;
        for (; next < count && missing < BTREE_IDS_MAX; next++) {
            indexes[missing] = next;
            keys[missing] = from->first + numbers[next];
            missing += !out[next].data;
        }
        if (missing == 0)
            break;
        span found[BTREE_IDS_MAX];
        const status result = require_ids(found, &fault, from->txn, from->which, keys, missing);
        if (result != STATUS_OK) {
            *failed = indexes[fault];
            return result;
        }
        for (size_t at = 0; at < missing; at++)
            directory_note(&from->places, numbers[indexes[at]], out[indexes[at]] = found[at]);
    }
    return STATUS_OK;
}

static status store(pvdb_txn *txn, table which, span key, span value, unsigned flags)
{
    const uint64_t sum = checksum(key, value);
    MDB_val wanted = to_lmdb(key), space = {value.size + CHECKSUM_SIZE, NULL};
    TRY(check_path(txn, which, key, false));
    note_change(txn, which);
    TRY(lmdb_status(mdb_put(txn->lmdb, txn->tables[which], &wanted, &space, MDB_RESERVE | flags),
                    txn->shared));
    if (value.size)
        memcpy(space.mv_data, value.data, value.size);
    memcpy((uint8_t *)space.mv_data + value.size, &sum, sizeof sum);
    txn->unspilled += value.size;
    if (table_has_integer_keys(which))
        txn->lowest_stored[which] = MAX(txn->lowest_stored[which], ~load_u64(key.data));
    return drop_patch(txn, which, key);
}

status table_put(pvdb_txn *txn, table which, span key, span value)
{
    return store(txn, which, key, value, 0);
}

status table_append(pvdb_txn *txn, table which, span key, span value)
{
    return store(txn, which, key, value, MDB_APPEND);
}

status table_delete(pvdb_txn *txn, table which, span key)
{
    MDB_val wanted = to_lmdb(key);
    TRY(check_path(txn, which, key, true));
    const int code = mdb_del(txn->lmdb, txn->tables[which], &wanted, NULL);
    if (code == MDB_NOTFOUND)
        return confirm_absence(txn, which, key);
    note_change(txn, which);
    TRY(lmdb_status(code, txn->shared));
    return drop_patch(txn, which, key);
}

/* The keys may be damaged, so that a reindex can repair that. None of the old pages is read again.
 */
status table_clear(pvdb_txn *txn, table which)
{
    btree *const old = &txn->base.tables[which];
    for (uint32_t place = txn->patches.count; place-- > 0;)
        if (txn->patches.keys[place].table == which)
            TRY(patch_drop(txn, place));
    TRY(page_status(btree_check_pages(old, NULL), txn, which));
    *old = (btree){.file = old->file, .integer_keys = old->integer_keys};
    note_change(txn, which);
    return lmdb_status(mdb_drop(txn->lmdb, txn->tables[which], 0), txn->shared);
}

/* LMDB does this by itself only at 131,072 pages and values, however large, or when a value is
 * about to be stored that might take it there. So it is offered a huge one, under the name of a
 * table, which it refuses after it has made room. */
status table_spill(pvdb_txn *txn)
{
    const char *const name = table_name(TABLE_META);
    MDB_val key = {strlen(name), unconst(name)}, huge = {INT32_MAX, NULL};
    MDB_dbi list_of_tables;
    txn->block_list.size = txn->unspilled = 0;
    TRY(lmdb_status(mdb_dbi_open(txn->lmdb, NULL, 0, &list_of_tables), txn->shared));
    const int code = mdb_put(txn->lmdb, list_of_tables, &key, &huge, MDB_RESERVE);
    if (code == MDB_SUCCESS)
        return FAIL(STATUS_UNSUPPORTED, "this version of LMDB lets a table's name be overwritten");
    return lmdb_status(code == MDB_INCOMPATIBLE ? MDB_SUCCESS : code, txn->shared);
}

status table_bound_memory(pvdb_txn *txn)
{
    return txn->unspilled < SPILL_BYTES ? STATUS_OK : table_spill(txn);
}

static status measure(uint64_t *entries, uint64_t *pages, const pvdb_txn *txn, table which)
{
    MDB_stat facts;
    *entries = txn->base.tables[which].entries;
    *pages = txn->base.tables[which].pages;
    if (!is_changed(txn, which))
        return STATUS_OK;
    TRY(lmdb_status(mdb_stat(txn->lmdb, txn->tables[which], &facts), txn->shared));
    *entries = facts.ms_entries;
    *pages = facts.ms_branch_pages + facts.ms_leaf_pages + facts.ms_overflow_pages;
    return STATUS_OK;
}

status table_count(uint64_t *out, const pvdb_txn *txn, table which)
{
    uint64_t pages;
    return measure(out, &pages, txn, which);
}

status table_used_bytes(uint64_t *out, const pvdb_txn *txn)
{
    *out = 0;
    for (table which = TABLE_META; which < TABLE_COUNT; which++) {
        uint64_t entries, pages;
        TRY(measure(&entries, &pages, txn, which));
        *out += pages * txn->base.pages.size;
    }
    return STATUS_OK;
}

typedef struct {
    const pvdb_txn *txn;
    table which;
    bool verifying;
    table_visitor *visit;
    void *context;
    btree_cursor old; /* in the commit that the transaction began with */
} walk;

static status visit_record(const walk *self, span key, span stored)
{
    span value;
    TRY(strip(&value, self->txn, self->which, stored));
    if (is_patched(self->txn, self->which, key)) {
        /* Without verifying, a damaged patch gives an empty value, which table_verify refuses. */
        const status result = true_value(&value, self->txn, self->which, key);
        TRY(result == STATUS_DAMAGED && !self->verifying ? STATUS_OK : result);
    } else if (self->verifying) {
        TRY(verify_stored(self->txn, self->which, key, value));
    }
    return self->visit(self->context, key, value);
}

static status walk_unchanged(walk *self, span first)
{
    uint64_t count = 0;
    for (; self->old.key.data; count++) {
        TRY(visit_record(self, self->old.key, self->old.value));
        TRY(page_status(btree_next(&self->old), self->txn, self->which));
    }
    const bool complete = first.size || count == self->old.tree->entries;
    return page_status(complete ? STATUS_OK : STATUS_DAMAGED, self->txn, self->which);
}

/* The cursor in the old pages keeps ahead of LMDB's. */
static status walk_changed(walk *self, MDB_cursor *cursor, span first)
{
    MDB_val key = to_lmdb(first), value;
    for (MDB_cursor_op move = first.size ? MDB_SET_RANGE : MDB_FIRST;; move = MDB_NEXT) {
        const int code = mdb_cursor_get(cursor, &key, &value, move);
        if (code == MDB_NOTFOUND)
            return STATUS_OK;
        TRY(lmdb_status(code, self->txn->shared));
        while (self->old.key.data &&
               btree_compare(self->old.tree, self->old.key, from_lmdb(key)) <= 0)
            TRY(page_status(btree_next(&self->old), self->txn, self->which));
        TRY(visit_record(self, from_lmdb(key), from_lmdb(value)));
    }
}

static status run_walk(walk *self, span first)
{
    const pvdb_txn *const txn = self->txn;
    btree_cursor before;
    TRY(page_status(btree_seek(&self->old, &before, &txn->base.tables[self->which], first), txn,
                    self->which));
    TRY(verify_at(txn, self->which, &before));
    status result;
    if (is_changed(txn, self->which)) {
        MDB_cursor *cursor;
        TRY(lmdb_status(mdb_cursor_open(txn->lmdb, txn->tables[self->which], &cursor),
                        txn->shared));
        result = walk_changed(self, cursor, first);
        mdb_cursor_close(cursor);
    } else {
        result = walk_unchanged(self, first);
    }
    return result == TABLE_STOP ? STATUS_OK : result;
}

status table_walk(const pvdb_txn *txn, table which, span first, table_visitor *visit, void *context)
{
    walk self = {.txn = txn, .which = which, .verifying = true, .visit = visit, .context = context};
    return run_walk(&self, first);
}

status table_walk_unverified(const pvdb_txn *txn, table which, table_visitor *visit, void *context)
{
    walk self = {.txn = txn, .which = which, .visit = visit, .context = context};
    return run_walk(&self, (span){0});
}
