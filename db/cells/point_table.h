/* The table `points`: the points of each object's vectors. Cells have only residual codes of them,
 * which are made again whenever a centroid moves. An exact search also takes them as fine codes. */
#ifndef PIVOTDB_POINT_TABLE_H
#define PIVOTDB_POINT_TABLE_H

#include "db/objects/record.h"
#include "db/storage/txn.h"
#include "index/cells/cell.h"

/* An object's points in all spaces of its database. Starts zeroed. */
typedef struct {
    cell_space spaces[MAX_SPACES];
    uint32_t space_count;
    buffer vectors, others; /* the record of the table, and the other spaces' points */
    span of[MAX_SPACES];    /* a vector's, of any role, are under each of its three spaces */
} object_points;

/* Makes the points from the object's descriptors. With `stored`, those of vectors are read. */
status object_points_get(object_points *out, const pvdb_txn *txn, const record *object,
                         bool stored);
void object_points_free(object_points *self);

/* Calls `visit` for each point. It is followed by POINTS_PADDING. */
typedef status point_visitor(void *context, const cell_space *space, uint64_t tag,
                             const uint8_t *point);
status object_points_visit(const object_points *self, const record *object, point_visitor *visit,
                           void *context);

/* The `copy_points` of a cell_store. */
status point_table_copy(uint8_t *out, const pvdb_txn *txn, const cell_space *space,
                        const uint64_t *tags, size_t count);

static inline uint64_t cell_tag(uint64_t id, pvdb_kind kind)
{
    return id | (uint64_t)(kind % TAG_LAYOUTS) << TAG_LAYOUT_SHIFT;
}

#endif
