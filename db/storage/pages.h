/* The file as LMDB's pages, as far as LMDB's own interface shows them. */
#ifndef PIVOTDB_PAGES_H
#define PIVOTDB_PAGES_H

#include "db/storage/environment.h"

/* LMDB does not write pages that a transaction has taken and freed again, so a healthy file may end
 * before its last page. Each commit is followed by this, which leaves a short file rare. */
void pages_extend(const environment *shared);

/* Whether the file lacks any page up to the last. */
bool pages_missing(const environment *shared);

/* These two may crash on a damaged file, and belong in a child. */

/* Fails unless all pages that the file lacks are free. */
status pages_check_end(environment *shared);

/* Fails unless no page is free twice, and those that are free and those in use add up. */
status pages_check_all(environment *shared);

#endif
