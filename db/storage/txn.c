/* Beginning, committing and ending transactions. */
#include "db/storage/txn.h"

#include "db/objects/secondary.h"
#include "db/storage/block_table.h"
#include "db/storage/table.h"
#include "db/upkeep/migrate.h"

#include <stdlib.h>
#include <unistd.h>

static char format_key[] = "format";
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

static status open_tables(pvdb_txn *txn)
{
    MDB_val key = {sizeof format_key - 1, format_key}, value;
    memcpy(txn->tables, txn->shared->tables, sizeof txn->tables);
    TRY(lmdb_status(mdb_get(txn->lmdb, txn->tables[TABLE_META], &key, &value), txn->shared));
    txn->format = load_u32(value.mv_data);
    for (table which = TABLE_META; which < TABLE_COUNT; which++)
        if (!txn->tables[which] && (txn->writing || txn->format > 1))
            TRY(lmdb_status(mdb_dbi_open(txn->lmdb, table_name(which),
                                         (table_has_integer_keys(which) ? MDB_INTEGERKEY : 0) |
                                             (txn->writing ? MDB_CREATE : 0),
                                         &txn->tables[which]),
                            txn->shared));
    return STATUS_OK;
}

static status read_schema(pvdb_txn *txn)
{
    span bytes;
    TRY(open_tables(txn));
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

status txn_begin(pvdb_txn **out, pvdb *db, uint32_t flags)
{
    environment *const shared = db->shared;
    const bool writing = flags & TXN_WRITE;
    *out = NULL;
    if (writing && !db->writable)
        return FAIL(STATUS_INVALID, "%s: the database was opened for reading", shared->path);
    pvdb_txn *const txn = calloc(1, sizeof *txn);
    if (!txn)
        return FAIL_MEMORY();
    txn->shared = shared;
    txn->writing = writing;
    status result = environment_begin(&txn->lmdb, shared, writing);
    if (result == STATUS_OK)
        result = read_schema(txn);
    txn->totals_damaged = result == STATUS_OK && read_totals(txn) != STATUS_OK;
    if (txn->totals_damaged && !(flags & TXN_SALVAGE))
        result = FAIL(STATUS_DAMAGED, "%s: the totals are damaged; `pivotdb reindex` repairs them",
                      shared->path);
    if (result == STATUS_OK && writing && txn->format < FORMAT_VERSION)
        result = flags & TXN_SALVAGE ? txn_write_format(txn) : migrate(txn);
    if (result == STATUS_OK)
        *out = txn;
    else
        pvdb_txn_end(txn);
    return result;
}

pvdb_status pvdb_read_begin(pvdb_txn **out, pvdb *db)
{
    return txn_begin(out, db, 0);
}

pvdb_status pvdb_write_begin(pvdb_txn **out, pvdb *db)
{
    return txn_begin(out, db, TXN_WRITE);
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
    txn->format = FORMAT_VERSION;
    MDB_val key = {sizeof format_key - 1, format_key}, value = {sizeof txn->format, &txn->format};
    TRY(lmdb_status(mdb_put(txn->lmdb, txn->tables[TABLE_META], &key, &value, 0), txn->shared));
    TRY(table_put(txn, TABLE_META, format_1_schema_key, (span){unreadable, sizeof unreadable}));
    return txn_write_schema(txn);
}

/* Totals that have not changed are not written, so that a commit of nothing touches no disk. */
static status commit(pvdb_txn *txn)
{
    TRY(block_table_flush(txn));
    TRY(secondary_flush(txn));
    const span now = {(const uint8_t *)&txn->totals, sizeof txn->totals};
    span before;
    if (table_get(&before, txn, TABLE_META, totals_key) != STATUS_OK || !span_equal(before, now))
        TRY(table_put(txn, TABLE_META, totals_key, now));
    MDB_txn *const lmdb = txn->lmdb;
    txn->lmdb = NULL;
    const status result = environment_commit(txn->shared, lmdb);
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
    environment_abort(txn->shared, txn->lmdb, txn->writing);
    buffer_free(&txn->open.rows);
    buffer_free(&txn->block_list);
    buffer_free(&txn->same_as);
    free(txn);
}

status txn_initialise(environment *fresh, const schema *first)
{
    pvdb_txn txn = {.shared = fresh, .writing = true, .schema = *first};
    TRY(environment_begin(&txn.lmdb, fresh, true));
    memcpy(txn.tables, fresh->tables, sizeof txn.tables);
    status result = txn_write_format(&txn);
    if (result == STATUS_OK)
        result = commit(&txn);
    secondary_free(&txn);
    environment_abort(fresh, txn.lmdb, true);
    return result;
}
