/* The table `checksums`, which has one for each part of each block. A search reads a few pages of
 * most blocks, and verifies only those. A block of format 1 has none, and is verified whole. */
#ifndef PIVOTDB_BLOCK_CHECKSUMS_H
#define PIVOTDB_BLOCK_CHECKSUMS_H

#include "db/storage/txn.h"
#include "index/block.h"

status block_checksums_put(pvdb_txn *txn, uint64_t key, span bytes);

/* Sets how a block whose key and bytes are set is verified. It must then stay in place. */
void block_checksums_attach(stored_block *stored, const pvdb_txn *txn);

/* Fails unless the block has checksums, and all are right. */
status block_checksums_check(const pvdb_txn *txn, uint64_t key, span bytes);

#endif
