/* What pvdb_sync remembers of each folder: bytes that only it reads, under the folder's path. They
 * are kept by backup, compaction and reindexing, and are not exported. */
#ifndef PIVOTDB_FOLDERS_H
#define PIVOTDB_FOLDERS_H

#include "db/storage/txn.h"

/* Empty if there is none. */
status folder_state_get(span *out, const pvdb_txn *txn, const char *folder);

/* An empty state deletes the record. */
status folder_state_put(pvdb_txn *txn, const char *folder, span state);

#endif
