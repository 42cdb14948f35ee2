/* Beginning, committing and ending transactions. Each reads the schema and the totals when it
 * begins, and a writer then migrates a file of format 1. A commit first writes what has been held
 * back: the open block, the secondary indexes' state, and the totals. */
#include "db/storage/txn.h"

#include "db/objects/secondary.h"
#include "db/storage/block_table.h"
#include "db/storage/table.h"
#include "db/upkeep/migrate.h"

#include <stdlib.h>
#include <unistd.h>

static const span format_1_schema_key = {(const uint8_t *)"schema", 6};
static const span schema_key = {(const uint8_t *)"settings", 8};
static const span totals_key = {(const uint8_t *)"totals", 6};

status txn_check_readable(const pvdb_txn *txn)
{
    TRY(environment_check_process(txn->shared));
    if (txn->failure != STATUS_OK)
        return FAIL(txn->failure, "%s: a change in this transaction has failed, so it can only end",
                    txn->shared->path);
    return STATUS_OK;
}

static status check_thread(const pvdb_txn *txn)
{
    if (txn->shared->writer != gettid())
        return FAIL(STATUS_INVALID, "a write transaction belongs to the thread that began it");
    return STATUS_OK;
}

status txn_check_writable(const pvdb_txn *txn)
{
    TRY(txn_check_readable(txn));
    if (!txn->writing)
        return FAIL(STATUS_INVALID, "a snapshot cannot change the database");
    return check_thread(txn);
}

/* Makes those that the format has and the file lacks. */
static status open_tables(pvdb_txn *txn, uint32_t format)
{
    const table end = format == 1 ? (table)FORMAT_1_TABLES : TABLE_COUNT;
    for (table which = TABLE_META; which < end; which++) {
        const unsigned flags = MDB_CREATE | (table_has_integer_keys(which) ? MDB_INTEGERKEY : 0);
        TRY(lmdb_status(mdb_dbi_open(txn->lmdb, table_name(which), flags, &txn->tables[which]),
                        txn->shared));
    }
    return STATUS_OK;
}

static status read_schema(pvdb_txn *txn)
{
    span bytes;
    TRY(table_require(&bytes, txn, TABLE_META,
                      txn->format == 1 ? format_1_schema_key : schema_key));
    const status result = schema_read(&txn->schema, bytes);
    return result == STATUS_OK ? result : FAIL_WITHIN(result, "%s", txn->shared->path);
}

static status read_totals(pvdb_txn *txn)
{
    span bytes;
    TRY(table_require(&bytes, txn, TABLE_META, totals_key));
    if (bytes.size != sizeof txn->totals && bytes.size != offsetof(totals, vectors))
        return table_damaged(txn, TABLE_META);
    memcpy(&txn->totals, bytes.data, bytes.size);
    return STATUS_OK;
}

static status start(pvdb_txn **out, environment *shared, bool writing, const pvdb_work *work)
{
    pvdb_txn *const txn = *out = calloc(1, sizeof *txn);
    if (!txn)
        return FAIL_MEMORY();
    txn->shared = shared;
    txn->writing = writing;
    TRY(environment_begin(&txn->lmdb, &txn->base, shared, writing, work));
    txn->format = txn->base.format;
    return patches_load(txn);
}

static status deliver(pvdb_txn **out, status result)
{
    if (result != STATUS_OK) {
        pvdb_txn_end(*out);
        *out = NULL;
    }
    return result;
}

static status load(pvdb_txn *txn, bool salvaging)
{
    if (txn->format == 0)
        return FAIL(STATUS_DAMAGED, "%s: not a pivotdb database, or a damaged one",
                    txn->shared->path);
    TRY(read_schema(txn));
    txn->totals_damaged = read_totals(txn) != STATUS_OK;
    if (txn->totals_damaged && !salvaging)
        return FAIL(STATUS_DAMAGED, "%s: the totals are damaged; `pivotdb reindex` repairs them",
                    txn->shared->path);
    if (!txn->writing)
        return STATUS_OK;
    TRY(open_tables(txn, FORMAT_VERSION));
    if (txn->format == FORMAT_VERSION)
        return STATUS_OK;
    return salvaging ? txn_write_format(txn) : migrate(txn);
}

status txn_begin(pvdb_txn **out, pvdb *db, uint32_t flags, const pvdb_work *work)
{
    *out = NULL;
    if (flags & TXN_WRITE && !db->writable)
        return FAIL(STATUS_INVALID, "%s: the database was opened for reading", db->shared->path);
    const status result = start(out, db->shared, flags & TXN_WRITE, work);
    return deliver(out, result == STATUS_OK ? load(*out, flags & TXN_SALVAGE) : result);
}

pvdb_status pvdb_read_begin_with(pvdb_txn **out, pvdb *db, const pvdb_work *work)
{
    return txn_begin(out, db, 0, work);
}

pvdb_status pvdb_write_begin_with(pvdb_txn **out, pvdb *db, const pvdb_work *work)
{
    return txn_begin(out, db, TXN_WRITE, work);
}

pvdb_status pvdb_read_begin(pvdb_txn **out, pvdb *db)
{
    return pvdb_read_begin_with(out, db, NULL);
}

pvdb_status pvdb_write_begin(pvdb_txn **out, pvdb *db)
{
    return pvdb_write_begin_with(out, db, NULL);
}

status txn_hold(const pvdb_txn *txn, buffer *bytes)
{
    pvdb_txn *const self = unconst(txn);
    held_bytes *const held = malloc(sizeof *held);
    if (!held) {
        buffer_free(bytes);
        return FAIL_MEMORY();
    }
    held->bytes = buffer_move(bytes);
    held->next = atomic_exchange(&self->held, held);
    return STATUS_OK;
}

void txn_stream(pvdb_txn *txn)
{
    if (!txn->streaming)
        mapping_stream(txn->base.map, true);
    txn->streaming = true;
}

static status put_format(pvdb_txn *txn, uint32_t format)
{
    MDB_val key = {sizeof FORMAT_KEY - 1, unconst(FORMAT_KEY)}, value = {sizeof format, &format};
    txn->format = format;
    TRY(open_tables(txn, format));
    txn->changed |= TABLE_BIT(TABLE_META);
    return lmdb_status(mdb_put(txn->lmdb, txn->tables[TABLE_META], &key, &value, 0), txn->shared);
}

status txn_write_schema(pvdb_txn *txn)
{
    buffer bytes = {0};
    schema_write(&bytes, &txn->schema);
    status result = buffer_status(&bytes);
    if (result == STATUS_OK)
        result = table_put(txn, TABLE_META, schema_key, buffer_span(&bytes));
    buffer_free(&bytes);
    return result;
}

/* A program of format 1 reads the version only when it opens the file, but its schema in each
 * transaction. One that has the file open is stopped by a schema with a descriptor that it lacks.
 */
status txn_write_format(pvdb_txn *txn)
{
    static const uint8_t unreadable[] = "\0\0\0\0\0\0\0\0\1format 2";
    TRY(put_format(txn, FORMAT_VERSION));
    TRY(table_put(txn, TABLE_META, format_1_schema_key, (span){unreadable, sizeof unreadable}));
    return txn_write_schema(txn);
}

/* Totals that have not changed are not written, so that a commit of nothing touches no disk. */
static status commit(pvdb_txn *txn)
{
    TRY(block_table_flush(txn));
    TRY(secondary_flush(txn));
    const span now = {(const uint8_t *)&txn->totals,
                      txn->format == 1 ? offsetof(totals, vectors) : sizeof txn->totals};
    span before;
    if (table_get(&before, txn, TABLE_META, totals_key) != STATUS_OK || !span_equal(before, now))
        TRY(table_put(txn, TABLE_META, totals_key, now));
    const status result = environment_commit(txn->shared, &txn->lmdb);
    return result == STATUS_OK ? result : FAIL_WITHIN(result, "cannot commit");
}

pvdb_status pvdb_txn_commit(pvdb_txn *txn)
{
    /* Only the thread that took the writer's lock can release it. */
    if (txn->writing && txn->shared->process == getpid())
        TRY(check_thread(txn));
    status result = txn->writing ? txn_check_writable(txn) : STATUS_OK;
    if (result == STATUS_OK && txn->writing)
        result = commit(txn);
    pvdb_txn_end(txn);
    return result;
}

void pvdb_txn_end(pvdb_txn *txn)
{
    if (!txn)
        return;
    secondary_free(txn);
    if (txn->streaming)
        mapping_stream(txn->base.map, false);
    environment_end(txn->shared, txn->lmdb, &txn->base, txn->writing);
    for (held_bytes *held = txn->held, *next; held; held = next) {
        next = held->next;
        buffer_free(&held->bytes);
        free(held);
    }
    patches_free(&txn->patches);
    buffer_free(&txn->open.rows);
    buffer_free(&txn->block_list);
    buffer_free(&txn->same_as);
    free(txn);
}

status txn_initialise(environment *fresh, const schema *first)
{
    pvdb_txn *txn;
    status result = start(&txn, fresh, true, NULL);
    if (result == STATUS_OK) {
        txn->schema = *first;
        result = txn_write_format(txn);
    }
    TRY(deliver(&txn, result));
    return pvdb_txn_commit(txn);
}

static status adopt(pvdb_txn *txn, const pvdb_txn *from)
{
    span bytes;
    TRY(put_format(txn, from->format));
    TRY(table_require(&bytes, from, TABLE_META, format_1_schema_key));
    TRY(table_put(txn, TABLE_META, format_1_schema_key, bytes));
    if (from->format > 1) {
        TRY(table_require(&bytes, from, TABLE_META, schema_key));
        TRY(table_put(txn, TABLE_META, schema_key, bytes));
    }
    txn->totals = from->totals;
    return read_schema(txn);
}

status txn_begin_copy(pvdb_txn **out, environment *fresh, const pvdb_txn *from)
{
    const status result = start(out, fresh, true, NULL);
    return deliver(out, result == STATUS_OK ? adopt(*out, from) : result);
}
