/* A transaction: LMDB's, with the schema as that sees it and the changes not yet handed to it. */
#ifndef PIVOTDB_TXN_H
#define PIVOTDB_TXN_H

#include "db/storage/environment.h"
#include "db/storage/patches.h"
#include "db/storage/schema.h"

/* The one block that a write transaction has unpacked; see block_table.h. */
typedef struct {
    uint64_t key; /* 0 if there is none */
    buffer rows;
    bool changed;
    bool growing; /* its last change was to a large object that is being appended to */
} open_block;

/* Memory that lasts as long as a transaction. */
typedef struct held_bytes {
    buffer bytes;
    struct held_bytes *next;
} held_bytes;

enum { MAX_SECONDARY_INDEXES = 4 };

struct pvdb_txn {
    environment *shared;
    MDB_txn *lmdb;
    snapshot base;               /* the commit that it began with */
    MDB_dbi tables[TABLE_COUNT]; /* a writer's */
    table_set changed;
    /* For tables with integer keys: the complement of the lowest that has been stored, or 0. */
    uint64_t lowest_stored[TABLE_COUNT];
    size_t unspilled; /* bytes stored since table_spill */
    bool streaming;
    uint32_t format; /* of the file as the transaction sees it; a writer has migrated it */
    bool writing;
    status failure; /* of a change that stopped half way, after which there is no commit */
    schema schema;
    totals totals;
    bool totals_damaged;
    open_block open;
    patch_list patches;
    held_bytes *_Atomic held;
    buffer block_list; /* every stored_block, kept from one search to the next */
    buffer same_as;    /* what the last outcome points to */
    void *secondary[MAX_SECONDARY_INDEXES]; /* the state of each secondary index */
};

/* TXN_SALVAGE takes damaged totals for zero, where others fail, and leaves the tables that format
 * 1 lacks to the caller. `work` may be NULL, or cancels the wait for a lock. */
enum { TXN_WRITE = 1, TXN_SALVAGE = 2 };
status txn_begin(pvdb_txn **out, pvdb *db, uint32_t flags, const pvdb_work *work);

/* For a new file that is to be a copy of what `from` sees: begins a write transaction with its
 * format, schema and totals. */
status txn_begin_copy(pvdb_txn **out, environment *fresh, const pvdb_txn *from);

/* Takes the buffer, and frees it when the transaction ends, or at once after a failure. */
status txn_hold(const pvdb_txn *txn, buffer *bytes);

/* Says that the transaction will read most of the file, so that reading ahead pays. */
void txn_stream(pvdb_txn *txn);

/* Gives a new file its schema. */
status txn_initialise(environment *fresh, const schema *first);

/* Marks the file as one of the current format, and stores txn->schema in that. */
status txn_write_format(pvdb_txn *txn);

/* Stores txn->schema. */
status txn_write_schema(pvdb_txn *txn);

/* Each public function starts with one of these. */
status txn_check_readable(const pvdb_txn *txn);
status txn_check_writable(const pvdb_txn *txn);

/* Every change passes the result of its writing part through here. */
static inline status txn_note(pvdb_txn *txn, status result)
{
    if (result != STATUS_OK)
        txn->failure = result;
    return result;
}

#endif
