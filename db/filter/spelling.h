/* Fields that no object has. Such a field is null, unless it looks like a mistake. */
#ifndef PIVOTDB_FILTER_SPELLING_H
#define PIVOTDB_FILTER_SPELLING_H

#include "db/filter/expression.h"
#include "db/storage/txn.h"

/* For an expression that has been run. A field that differs from an existing one in case alone
 * becomes that one, and then `corrected` is set. Fails for a field that is spelled almost like an
 * existing one, or that stands where text without its quotes would. With `strict`, any other field
 * that no object has is STATUS_NOT_FOUND. */
status spelling_check(bool *corrected, expression *steps, const char *source, const pvdb_txn *txn,
                      bool strict);

#endif
