/* Answering searches from cells, when they ask for a recall below 1 or have a small radius, and
 * giving large exact searches their radii. */
#ifndef PIVOTDB_CELL_SEARCH_H
#define PIVOTDB_CELL_SEARCH_H

#include "db/storage/txn.h"
#include "index/search.h"

/* Runs prepared searches for objects of one kind, or of any. Those that cells cannot answer sooner
 * than an exact search are left at the front of `searches`, and `*count` becomes their number.
 * The collection needs no blocks. */
status cells_search(search **searches, size_t *count, pvdb_txn *txn, pvdb_kind kind,
                    const collection *objects, const pvdb_query_options *options);

#endif
