/* The files that objects were made from, stored once for each content and counted by reference.
 * The counts have a table of their own, so that changing one does not copy the file. */
#ifndef PIVOTDB_SOURCES_H
#define PIVOTDB_SOURCES_H

#include "db/objects/manifest.h"
#include "db/storage/txn.h"

/* Fails with STATUS_NOT_FOUND in a database that keeps no sources. */
status sources_get(span *out, const pvdb_txn *txn, const manifest_entry *entry);

/* Refuses a source that is neither given (`bytes` is NULL) nor stored, and one whose id is that of
 * other bytes: the hash is not cryptographic, so it alone must not make two sources one. */
status sources_check(const pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes);

/* These do nothing in a database that keeps no sources. Retaining follows sources_check. */
status sources_retain(pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes);
status sources_release_all(pvdb_txn *txn, const manifest *from);

/* Retaining while the counts are rebuilt: the source is stored already, unless `bytes` has it. */
status sources_claim(pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes);

#endif
