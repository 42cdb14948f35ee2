/* Exact search within a radius that is given, or that a visit of the nearest cells has shown to
 * hold the k nearest. It reads the cells that reach into it, if that is less work than reading the
 * blocks: the radius may be small, and residual codes are half as long as coarse ones. */
#ifndef PIVOTDB_RANGE_H
#define PIVOTDB_RANGE_H

#include "index/cells/range_bounds.h"

/* For a query that range_serves. Fills the search's ranking, or clears `*answered` and leaves it as
 * it was. More than one thread may only be asked for on the search's calling thread. */
status range_search(bool *answered, search *run, const cell_index *cells, const collection *objects,
                    const cancellation *cancel, uint32_t threads);

#endif
