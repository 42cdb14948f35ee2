/* The table of index blocks: which block an object's row goes to, and keeping blocks full.
 *
 * LMDB copies a changed value whole, so a transaction keeps one block unpacked and writes it when
 * it turns to another or commits. Removals are scattered over many blocks, so each only marks a
 * tombstone, in a small record beside the block. Blocks with free space are listed in a table, and
 * are packed again and filled before a new one is begun. There is nothing to rebuild. */
#ifndef PIVOTDB_BLOCK_TABLE_H
#define PIVOTDB_BLOCK_TABLE_H

#include "db/storage/txn.h"
#include "index/search.h"

/* A block's key is its number, with its kind in the top bits. The blocks of photographed objects
 * thus come first, then those of meshes, then those of vectors alone. */
static inline uint64_t block_key_of_kind(pvdb_kind kind)
{
    return (uint64_t)(kind == PVDB_KIND_VECTORS ? 3 : kind == PVDB_KIND_MESH ? 2 : 0) << 62;
}

static inline pvdb_kind block_key_kind(uint64_t key)
{
    return key >> 62 == 3 ? PVDB_KIND_VECTORS : key >> 63 ? PVDB_KIND_MESH : PVDB_KIND_PHOTO;
}

/* Reads a block's record, with its tombstones. */
status block_table_read(block *out, const pvdb_txn *txn, uint64_t key, span bytes);

/* Finds and verifies the fine sketches and codes of up to BTREE_IDS_MAX objects, in the blocks with
 * these keys. The open block has been flushed. After a failure, `*failed` is its object's index. */
status block_table_find_sketches(object_sketches *out, size_t *failed, const pvdb_txn *txn,
                                 const uint64_t *keys, const uint64_t *ids, size_t count);

/* Stores a row from block_row_write, and gives the key of the block that it went to. */
status block_table_insert(uint64_t *key, pvdb_txn *txn, pvdb_kind kind, span row);
status block_table_remove(pvdb_txn *txn, uint64_t key, uint64_t id);

/* The row is valid until the next call of these functions. */
status block_table_find_row(span *out, pvdb_txn *txn, uint64_t key, uint64_t id);

/* Replaces the row of a large object that is being appended to, in its block if it still fits. */
status block_table_grow(uint64_t *key, pvdb_txn *txn, uint64_t id, span row);

status block_table_sign(pvdb_txn *txn, uint64_t key, uint64_t id, uint64_t signature);
status block_table_flush(pvdb_txn *txn);

/* Stores a block of another database under the same key, without its removed objects. */
status block_table_copy(pvdb_txn *to, const pvdb_txn *from, uint64_t key, span bytes);

/* Sets the collection's blocks to those of one kind, or of PVDB_KIND_ANY. */
status block_table_list(collection *out, pvdb_txn *txn, pvdb_kind kind);

#endif
