/* Ranking a whole collection for many queries, as an evaluation does.
 *
 * No bound can rule anything out then. So the objects that pass the filter are looked up once, into
 * a roster, and each query is compared with each of them directly. */
#ifndef PIVOTDB_ROSTER_H
#define PIVOTDB_ROSTER_H

#include "index/search.h"

/* As search_run, for searches that are set to scan. */
status roster_run(search *const *searches, size_t count, const collection *objects,
                  search_work *work);

#endif
