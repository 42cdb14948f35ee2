/* Secondary indexes: tables that are derived from the objects and kept in step with them.
 *
 * Each is a row in the list in secondary.c. Its methods run inside the transaction that changes the
 * object, on that transaction's thread, and a failure leaves the transaction unable to commit. Any
 * method may be NULL. `state` is the index's own for one transaction, and starts as NULL.
 *
 * Reindexing, importing and the migration from format 1 start from empty tables and insert every
 * object, by rising id. Until a file has been migrated (txn->format is 1), the tables are empty. */
#ifndef PIVOTDB_SECONDARY_H
#define PIVOTDB_SECONDARY_H

#include "db/objects/record.h"
#include "db/storage/txn.h"

/* An object that has just been stored. Its record, descriptors and sources can be read. */
typedef struct {
    const record *object; /* does not point into the database */
    /* What the caller added, which after an append is only some of the views: match them by content
     * id. When reindexing or importing, the renewed description. Otherwise NULL. */
    const pvdb_description *given;
    /* When reindexing, a snapshot with the tables as they were, under the same ids. Else NULL. */
    const pvdb_txn *previous;
} secondary_entry;

typedef struct {
    table_set tables;

    status (*insert)(pvdb_txn *txn, void **state, const secondary_entry *entry);
    /* Called while the object is still stored. */
    status (*remove)(pvdb_txn *txn, void **state, const record *object);
    /* The object has other views, and perhaps other attributes, under the same id. Without this
     * method, `before` is removed and the entry inserted. */
    status (*replace)(pvdb_txn *txn, void **state, const record *before,
                      const secondary_entry *entry);
    /* Only the name, the attributes or the names of the views have changed. */
    status (*update)(pvdb_txn *txn, void **state, const record *before, const record *after);
    /* Writes what `state` holds back: before the commit, and now and then to bound memory. */
    status (*flush)(pvdb_txn *txn, void **state);
    /* At the end of any transaction in which `state` was set, a snapshot too. */
    void (*free)(void *state);

    /* For pvdb_check: STATUS_DAMAGED unless the tables agree with the objects. Checksums and
     * objects have been found sound. A long audit calls child_pulse now and then. */
    status (*audit)(pvdb_txn *txn, void **state);
    /* For compaction and backup: fills the empty tables of `to`, with nothing left of removed or
     * replaced objects. Without this method, the records are copied as they are. */
    status (*copy)(pvdb_txn *to, pvdb_txn *from);
} secondary_index;

/* The state of an index in the list, for its own searches. These flush it first if they need to. */
void **secondary_state(pvdb_txn *txn, const secondary_index *index);

/* The tables that the indexes copy by themselves. */
table_set secondary_copied_tables(void);

/* Each calls that method of every index. */
status secondary_insert(pvdb_txn *txn, const secondary_entry *entry);
status secondary_remove(pvdb_txn *txn, const record *object);
/* The first while the old views are still stored, and the second once the new ones are. */
status secondary_begin_replace(pvdb_txn *txn, const record *before);
status secondary_replace(pvdb_txn *txn, const record *before, const secondary_entry *entry);
status secondary_update(pvdb_txn *txn, const record *before, const record *after);
status secondary_flush(pvdb_txn *txn);
void secondary_free(pvdb_txn *txn);
status secondary_audit(pvdb_txn *txn);
status secondary_copy(pvdb_txn *to, pvdb_txn *from);

#endif
