/* Exact search within a small radius, which reads only the cells that reach into it.
 *
 * The Hausdorff distance is at least the distance from any stored view to the query's nearest, and
 * where every object is one view, so is each other measure. A member's witness bounds that
 * distance. The witnesses of a cell lie in a ball around its centroid, which bounds them all at
 * once. */
#ifndef PIVOTDB_RANGE_H
#define PIVOTDB_RANGE_H

#include "index/cells/reading.h"

/* Whether witnesses bound this query's distances. */
bool range_serves(const query *asked, const cell_index *cells);

/* Fills the search's ranking, or clears `*answered` if the radius leaves too many cells. */
status range_search(bool *answered, search *run, const cell_index *cells, const collection *objects,
                    cancellation *cancel);

#endif
