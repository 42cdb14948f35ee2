/* Further searches among objects with several groups of vectors. A query's scores are taken from
 * its mean, which can hide a whole class of neighbours there, and no order would show it. */
#ifndef PIVOTDB_FURTHER_H
#define PIVOTDB_FURTHER_H

#include "index/cells/candidates.h"

/* Follows a search with the query's scorer, in which `highest` was the highest of the best scores.
 * Clears `*affordable` if an exact search would be cheaper. */
status further_search(bool *affordable, cell_reading *reading, cell_candidates *candidates,
                      const point_scorer *scorer, double highest);

#endif
