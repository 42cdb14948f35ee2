/* Finding what a search reads of stored objects by their ids, through the snapshot's directories.
 */
#ifndef PIVOTDB_LOOKUP_H
#define PIVOTDB_LOOKUP_H

#include "db/objects/record.h"
#include "db/storage/txn.h"
#include "index/search.h"

/* As a collection's methods `locate`, `locate_sketches` and `blame`. */
status lookup_features(span *out, const pvdb_txn *txn, const uint64_t *ids, size_t count,
                       bool shape);
status lookup_sketches(object_sketches *out, const pvdb_txn *txn, const query *asked,
                       const uint64_t *ids, size_t count);
status lookup_blame(const pvdb_txn *txn, status result, uint64_t id);

/* As catalogue_get. */
status lookup_record(record *out, const pvdb_txn *txn, uint64_t id);

/* Asks for the memory that lookup_record will read. */
void lookup_prefetch_records(const pvdb_txn *txn, const hit *hits, size_t count);

#endif
