/* What the database's model says of the objects that a query may show. */
#ifndef PIVOTDB_SIMILARITY_H
#define PIVOTDB_SIMILARITY_H

#include "db/identify/gather.h"

/* Sets the similarity and the lag of every pair. Does nothing without a model. */
status similarities_measure(findings *found, const pvdb_txn *txn);

#endif
