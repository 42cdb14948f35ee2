/* The lower bounds that an exact search takes from cells, each tighter than the one before.
 *
 * The Hausdorff distance is at least the distance from any stored view to the query's nearest, and
 * where every object is one view, so is each other measure. A member's witness bounds that
 * distance, and so does the residual code of a single vector. A ball around the centroid bounds
 * all members of a cell at once. */
#ifndef PIVOTDB_RANGE_BOUNDS_H
#define PIVOTDB_RANGE_BOUNDS_H

#include "index/cells/reading.h"

/* Whether these bounds hold for the query. */
bool range_serves(const query *asked, const cell_index *cells);

/* The cells whose balls are within a radius. Starts zeroed. */
typedef struct {
    buffer numbers;   /* a uint64_t for each */
    buffer distances; /* a float for each: for vectors, the centroid's squared distance */
} chosen_cells;

status range_choose_cells(chosen_cells *out, const query *asked, const cell_index *cells,
                          uint32_t radius);

/* What range_bound_members reads of a cell. */
span range_member_bytes(const cell *members, const cell_space *space);

/* `out` has room for the count rounded up to TILE_CODES. `ahead` is prefetched. */
void range_bound_members(uint32_t *out, const query *asked, const cell_space *space,
                         const cell *members, float centroid_distance, span ahead);

/* Bounds up to STORE_POINTS_MAX members by their fine sketches or codes. The hits have their ids
 * and layouts, and get a bound as their distance and perhaps their sketches. */
status range_bound_hits(hit *hits, size_t count, buffer *memory, const search *run,
                        const cell_index *cells, const collection *objects);

#endif
