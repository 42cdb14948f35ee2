/* Records in tables. Each value ends with a checksum of its key and itself, which these functions
 * add, test and strip. They fail with STATUS_DAMAGED rather than give a changed record or miss one.
 * A value with pages of its own is tested once, not at each reading.
 *
 * What they return is valid until the transaction changes or ends. Threads may share a snapshot. */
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

/* Records whose keys are the integers from `first` on, and the directory that lists them. */
typedef struct {
    const pvdb_txn *txn;
    table which;
    uint64_t first;
    directory places;
} numbered_records;

/* One of the snapshot's directories. A writer's finds nothing. */
static inline directory table_directory(const pvdb_txn *txn, uint32_t which, uint64_t count)
{
    const page_file *const file = &txn->base.pages;
    return directory_open(txn->base.directories, which, count,
                          (span){file->bytes, file->count * file->size});
}

/* table_require for several of them, in a fraction of the time for each. After a failure, `*failed`
 * is the index of its number. */
status table_require_numbers(span *out, size_t *failed, const numbered_records *from,
                             const uint64_t *numbers, size_t count);

/* table_require without the checksum's test, for a caller that verifies what it reads. */
status table_require_unverified(span *out, const pvdb_txn *txn, table which, span key);

/* And for up to BTREE_IDS_MAX ids at once. After a failure, `*failed` is the index of its id. */
status table_require_ids_unverified(span *out, size_t *failed, const pvdb_txn *txn, table which,
                                    const uint64_t *ids, size_t count);

/* table_require for a value that is needed once, in a map that is new. One with pages of its own is
 * read into `memory`, which takes a fraction of the time of a page fault. */
status table_require_once(span *out, buffer *memory, const pvdb_txn *txn, table which, span key);

/* table_put or table_append. */
typedef status table_writer(pvdb_txn *txn, table which, span key, span value);

status table_put(pvdb_txn *txn, table which, span key, span value);

/* For a key above all others. It leaves the pages before it full, not half full. */
status table_append(pvdb_txn *txn, table which, span key, span value);

/* table_put for a record, in one of PATCHABLE_TABLES, that differs little from what it was and may
 * soon change again. A large one gets a patch. */
status table_revise(pvdb_txn *txn, table which, uint64_t id, span value);

/* A record as it is stored, without its patch. */
status table_get_unpatched(span *out, const pvdb_txn *txn, table which, span key);

/* A record that is not there is no failure. */
status table_delete(pvdb_txn *txn, table which, span key);

status table_clear(pvdb_txn *txn, table which);

/* Has the transaction's changed pages written to their places in the file, to free their memory.
 * They are no more committed than before. */
status table_spill(pvdb_txn *txn);

/* Spills if some megabytes have been stored since the last time. */
status table_bound_memory(pvdb_txn *txn);

status table_count(uint64_t *out, const pvdb_txn *txn, table which);

/* The size of the pages that all tables use. */
status table_used_bytes(uint64_t *out, const pvdb_txn *txn);

/* Return TABLE_STOP to end the walk early without failure. */
enum { TABLE_STOP = -1 };
typedef status table_visitor(void *context, span key, span value);

/* Visits the records from the key `first` on, or all if it is empty. */
status table_walk(const pvdb_txn *txn, table which, span first, table_visitor *visit,
                  void *context);

/* Visits all records without testing their checksums. */
status table_walk_unverified(const pvdb_txn *txn, table which, table_visitor *visit, void *context);

/* Tests the checksum of what one of the two unverified functions gave. */
status table_verify(const pvdb_txn *txn, table which, span key, span value);

/* Whether the process has read so little of the file that nearly every page it touches is a fault.
 * The caller is about to read `values` more. */
bool table_map_is_new(const pvdb_txn *txn, uint32_t values);

/* Where it is remembered which parts of this value have been verified: in the lower half of the
 * word, if its upper half is `tag`. NULL for a value that has no pages of its own in the file, and
 * for a new map's first values. */
_Atomic uint64_t *table_verified_word(uint32_t *tag, const pvdb_txn *txn, table which, span key,
                                      span value);

static inline status table_damaged(const pvdb_txn *txn, table which)
{
    return FAIL(STATUS_DAMAGED, "%s: a record in the table '%s' is damaged or missing",
                txn->shared->path, table_name(which));
}

#endif
