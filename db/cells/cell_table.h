/* The table `cells`: for each space of a database, its cells and their centroids. They change in
 * each object's own transaction, as a secondary index. */
#ifndef PIVOTDB_CELL_TABLE_H
#define PIVOTDB_CELL_TABLE_H

#include "db/cells/point_table.h"
#include "db/objects/secondary.h"
#include "index/cells/partition.h"
#include "index/cells/visit.h"

extern const secondary_index cell_secondary_index;

/* One space's part of the table. */
typedef struct {
    const pvdb_txn *txn;
    cell_space space;
    uint64_t point_count;
    uint32_t cell_count;
} stored_cells;

/* Reads the counts of the space that `out` names, which are 0 if nothing is stored. `sheets` gets a
 * span for each sheet of centroids. */
status cell_table_open(stored_cells *out, buffer *sheets);

/* The same, into a partition that is to be freed whatever this returns. `stored` must outlive it.
 */
status cell_table_open_partition(partition *out, stored_cells *stored);

/* Gets cells from `from`, which must outlive it. */
cell_store cell_table_store(const stored_cells *from);

/* Writes what the transaction has changed in memory. */
status cell_table_flush(pvdb_txn *txn);

#endif
