/* The files that objects were made from, stored once for each content and counted by reference.
 * The counts have a table of their own, so that changing one does not copy the file. */
#ifndef PIVOTDB_SOURCES_H
#define PIVOTDB_SOURCES_H

#include "db/objects/manifest.h"
#include "db/storage/txn.h"

/* A source's bytes, which are in `space` if they were stored compressed. Fails with
 * STATUS_NOT_FOUND in a database that keeps no sources. */
status sources_load(span *out, buffer *space, const pvdb_txn *txn, const manifest_entry *entry);

/* The same in memory that lasts as long as the transaction, so not for every mesh in turn. */
status sources_get(span *out, const pvdb_txn *txn, const manifest_entry *entry);

/* Refuses a source that is neither given (`bytes` is NULL) nor stored, and one whose id is that of
 * other bytes: the hash is not cryptographic, so it alone must not make two sources one. */
status sources_check(const pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes);

/* These do nothing in a database that keeps no sources. Retaining follows sources_check.
 * `packed` is what source_pack made of the bytes, or NULL if that is yet to be done. */
status sources_retain(pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes,
                      const buffer *packed);
status sources_release(pvdb_txn *txn, const manifest_entry *entry);
status sources_release_all(pvdb_txn *txn, const manifest *from);

/* Stores a source, whose key is above all others, without counting a reference. */
status sources_append(pvdb_txn *txn, span key, span bytes);

/* Retaining while the counts are rebuilt: the source is stored already, unless `bytes` has it. */
status sources_claim(pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes);

#endif
