/* Applying an expression to all the objects of a transaction. */
#ifndef PIVOTDB_FILTER_SELECTION_H
#define PIVOTDB_FILTER_SELECTION_H

#include "db/filter/expression.h"
#include "db/filter/filter.h"

/* Also notes which of the expression's fields were seen. The columns must be up to date. The caller
 * frees the set whatever this returns. */
status selection_run(id_set *out, const pvdb_txn *txn, expression *steps);

#endif
