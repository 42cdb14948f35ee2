/* Keeping the points of one space in cells while objects come and go, after SPFresh (Xu et al.,
 * 2023).
 *
 * A point joins the cell with the nearest centroid. A cell that grows too large is split in two,
 * and the members of the cells around it then move to whichever centroid is now nearest. A cell
 * that shrinks too far is dissolved. Each step touches a few cells, so there is nothing to train
 * and no long pause. */
#ifndef PIVOTDB_PARTITION_H
#define PIVOTDB_PARTITION_H

#include "index/cells/cell.h"

/* A cell in memory. Each member is its tag and its entry. */
typedef struct {
    buffer members;
    bool loaded, changed;
} open_cell;

/* Starts zeroed but for `space` and `store`. The caller then sets the counts and puts the stored
 * sheets in `sheets`, and calls partition_open. Cells are loaded when they are needed. */
typedef struct {
    cell_space space;
    cell_store store;
    uint64_t point_count;
    uint32_t cell_count;
    buffer sheets;
    buffer changed_sheets; /* a bool for each */
    buffer cells;          /* an open_cell for each */
    buffer scores;
} partition;

status partition_open(partition *self);
void partition_free(partition *self);

/* The point is followed by POINTS_PADDING. The store has it already, if it is a vector's. */
status partition_insert(partition *self, uint64_t tag, const uint8_t *point);

/* Removes one point with the tag. `point` only says where to look first. STATUS_DAMAGED if no cell
 * has the tag. */
status partition_remove(partition *self, uint64_t tag, const uint8_t *point);

/* Sets a cell's centroid to the mean of its present members. */
status partition_recentre(partition *self, uint32_t number);

static inline open_cell *partition_cell(const partition *self, uint32_t number)
{
    return (open_cell *)self->cells.data + number;
}

/* Appends the tags and the points of a cell's members, and leaves room for POINTS_PADDING. */
status partition_list(buffer *tags, buffer *points, partition *self, uint32_t number);

/* STATUS_DAMAGED unless a cell's entries and radius suit the points that it has just listed. */
status partition_check(partition *self, uint32_t number, const uint8_t *points);

/* Replaces the contents of `out` with the stored form of a cell that is loaded. */
status partition_pack(buffer *out, const partition *self, uint32_t number);

/* Forgets a cell and any changes to it. */
void partition_unload(partition *self, uint32_t number);

#endif
