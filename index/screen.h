/* A *screen* is a few coarse sketches that stand in for all views of a query. Its bounds are weaker
 * and take less arithmetic, which pays where many queries share the blocks in the cache. */
#ifndef PIVOTDB_SCREEN_H
#define PIVOTDB_SCREEN_H

#include "index/bounds.h"

/* Leaves `out` alone if the query has too few views to gain. Otherwise the caller frees its words.
 *
 * The screen bounds the measure to whatever lies in a ball. For the mean it is a few averages of
 * the query's views, and otherwise the most unusual of them. */
status screen_make(query_sketches *out, const query_sketches *views, set_measure measure,
                   const feature_layout *layout);

#endif
