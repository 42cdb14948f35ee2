/* Records in LMDB tables. Each value ends with a checksum of its key and itself, which these
 * functions add and strip. What they return is valid until the transaction changes or ends. */
#ifndef PIVOTDB_TABLE_H
#define PIVOTDB_TABLE_H

#include "db/storage/txn.h"

enum { CHECKSUM_SIZE = 8 };

/* The key of an id, in the tables that LMDB orders by integer. */
static inline span id_key(const uint64_t *id)
{
    return (span){(const uint8_t *)id, sizeof *id};
}

/* Gives a span whose data is NULL if there is no such record. */
status table_get(span *out, const pvdb_txn *txn, table which, span key);

/* For a record that another refers to, so that its absence is damage. */
status table_require(span *out, const pvdb_txn *txn, table which, span key);

/* The same without the checksum's test, for a search that reads a small part of many records. */
status table_peek(span *out, const pvdb_txn *txn, table which, span key);

status table_put(pvdb_txn *txn, table which, span key, span value);

/* For a key above all others. It leaves the pages before it full, not half full. */
status table_append(pvdb_txn *txn, table which, span key, span value);

/* A record that is not there is no failure. */
status table_delete(pvdb_txn *txn, table which, span key);

status table_clear(pvdb_txn *txn, table which);

/* Has the transaction's changed pages written to their places in the file, to free their memory.
 * They are no more committed than before. */
status table_spill(pvdb_txn *txn);

status table_count(uint64_t *out, const pvdb_txn *txn, table which);

/* The size of the pages that all tables use. */
status table_used_bytes(uint64_t *out, const pvdb_txn *txn);

/* Return TABLE_STOP to end the walk early without failure. */
enum { TABLE_STOP = -1 };
typedef status table_visitor(void *context, span key, span value);

/* Visits the records from the key `first` on, or all if it is empty. Checksums are not tested. */
status table_walk(const pvdb_txn *txn, table which, span first, table_visitor *visit,
                  void *context);

/* Tests the checksum of what table_peek or table_walk gave. */
status table_verify(const pvdb_txn *txn, table which, span key, span value);

/* Looks at a table before threads share the transaction: LMDB updates it on the first look. */
status table_share(const pvdb_txn *txn, table which);

static inline status table_damaged(const pvdb_txn *txn, table which)
{
    return FAIL(STATUS_DAMAGED, "%s: a record in the table '%s' is damaged or missing",
                txn->shared->path, table_name(which));
}

#endif
