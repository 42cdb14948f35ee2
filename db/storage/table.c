/* LMDB's get, put, delete and cursor, with checksums. */
#include "db/storage/table.h"

#include <xxhash.h>

static MDB_val to_lmdb(span bytes)
{
    return (MDB_val){bytes.size, unconst(bytes.data)};
}

static uint64_t checksum(span key, span value)
{
    return XXH3_64bits_withSeed(value.data, value.size, XXH3_64bits(key.data, key.size));
}

static status strip(span *out, const pvdb_txn *txn, table which, MDB_val value)
{
    if (value.mv_size < CHECKSUM_SIZE)
        return table_damaged(txn, which);
    *out = (span){value.mv_data, value.mv_size - CHECKSUM_SIZE};
    return STATUS_OK;
}

static status look_up(span *out, const pvdb_txn *txn, table which, span key)
{
    MDB_val wanted = to_lmdb(key), value;
    const int code =
        txn->tables[which] ? mdb_get(txn->lmdb, txn->tables[which], &wanted, &value) : MDB_NOTFOUND;
    *out = (span){0};
    if (code == MDB_NOTFOUND)
        return STATUS_OK;
    TRY(lmdb_status(code, txn->shared));
    return strip(out, txn, which, value);
}

status table_verify(const pvdb_txn *txn, table which, span key, span value)
{
    return load_u64(value.data + value.size) == checksum(key, value) ? STATUS_OK
                                                                     : table_damaged(txn, which);
}

status table_get(span *out, const pvdb_txn *txn, table which, span key)
{
    TRY(look_up(out, txn, which, key));
    return out->data ? table_verify(txn, which, key, *out) : STATUS_OK;
}

status table_peek(span *out, const pvdb_txn *txn, table which, span key)
{
    TRY(look_up(out, txn, which, key));
    return out->data ? STATUS_OK : table_damaged(txn, which);
}

status table_require(span *out, const pvdb_txn *txn, table which, span key)
{
    TRY(table_peek(out, txn, which, key));
    return table_verify(txn, which, key, *out);
}

static status store(pvdb_txn *txn, table which, span key, span value, unsigned flags)
{
    const uint64_t sum = checksum(key, value);
    MDB_val wanted = to_lmdb(key), room = {value.size + CHECKSUM_SIZE, NULL};
    txn->block_list.size = 0;
    TRY(lmdb_status(mdb_put(txn->lmdb, txn->tables[which], &wanted, &room, MDB_RESERVE | flags),
                    txn->shared));
    if (value.size)
        memcpy(room.mv_data, value.data, value.size);
    memcpy((uint8_t *)room.mv_data + value.size, &sum, sizeof sum);
    return STATUS_OK;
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
    txn->block_list.size = 0;
    const int code = mdb_del(txn->lmdb, txn->tables[which], &wanted, NULL);
    return lmdb_status(code == MDB_NOTFOUND ? MDB_SUCCESS : code, txn->shared);
}

status table_clear(pvdb_txn *txn, table which)
{
    txn->block_list.size = 0;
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
    txn->block_list.size = 0;
    TRY(lmdb_status(mdb_dbi_open(txn->lmdb, NULL, 0, &list_of_tables), txn->shared));
    const int code = mdb_put(txn->lmdb, list_of_tables, &key, &huge, MDB_RESERVE);
    if (code == MDB_SUCCESS)
        return FAIL(STATUS_UNSUPPORTED, "this version of LMDB lets a table's name be overwritten");
    return lmdb_status(code == MDB_INCOMPATIBLE ? MDB_SUCCESS : code, txn->shared);
}

status table_count(uint64_t *out, const pvdb_txn *txn, table which)
{
    MDB_stat facts;
    *out = 0;
    if (!txn->tables[which])
        return STATUS_OK;
    TRY(lmdb_status(mdb_stat(txn->lmdb, txn->tables[which], &facts), txn->shared));
    *out = facts.ms_entries;
    return STATUS_OK;
}

status table_used_bytes(uint64_t *out, const pvdb_txn *txn)
{
    *out = 0;
    for (table which = TABLE_META; which < TABLE_COUNT && txn->tables[which]; which++) {
        MDB_stat pages;
        TRY(lmdb_status(mdb_stat(txn->lmdb, txn->tables[which], &pages), txn->shared));
        *out += (pages.ms_branch_pages + pages.ms_leaf_pages + pages.ms_overflow_pages) *
                pages.ms_psize;
    }
    return STATUS_OK;
}

status table_share(const pvdb_txn *txn, table which)
{
    uint64_t count;
    return table_count(&count, txn, which);
}

status table_walk(const pvdb_txn *txn, table which, span first, table_visitor *visit, void *context)
{
    MDB_cursor *cursor;
    if (!txn->tables[which])
        return STATUS_OK;
    TRY(lmdb_status(mdb_cursor_open(txn->lmdb, txn->tables[which], &cursor), txn->shared));
    MDB_val key = to_lmdb(first), value;
    status result = STATUS_OK;
    for (MDB_cursor_op move = first.size ? MDB_SET_RANGE : MDB_FIRST; result == STATUS_OK;
         move = MDB_NEXT) {
        const int code = mdb_cursor_get(cursor, &key, &value, move);
        span record;
        result = code == MDB_NOTFOUND ? TABLE_STOP : lmdb_status(code, txn->shared);
        if (result == STATUS_OK)
            result = strip(&record, txn, which, value);
        if (result == STATUS_OK)
            result = visit(context, (span){key.mv_data, key.mv_size}, record);
    }
    mdb_cursor_close(cursor);
    return result == TABLE_STOP ? STATUS_OK : result;
}
