/* Search at a stated recall.
 *
 * The cells nearest the query are read, and their points scored. The best points become candidates,
 * which their fine sketches or codes put in a better order, and the best of those are compared in
 * full. stopping.h says how far each step goes.
 *
 * If an order tells nothing, the nearest objects lie evenly along it and the search never stops by
 * that rule. Once it would cost as much as an exact search, it gives way to one. */
#ifndef PIVOTDB_VISIT_H
#define PIVOTDB_VISIT_H

#include "index/cells/reading.h"

/* Fills the search's ranking, or clears `*answered` and leaves it ready for an exact search. A
 * search without a recall is never answered, but learns its radius. */
status cells_visit(bool *answered, search *run, const cell_index *cells, const collection *objects,
                   cancellation *cancel);

#endif
