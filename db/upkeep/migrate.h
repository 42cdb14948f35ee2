/* Turning a database of format 1 into one of format 2, in place. */
#ifndef PIVOTDB_UPKEEP_MIGRATE_H
#define PIVOTDB_UPKEEP_MIGRATE_H

#include "db/storage/txn.h"

/* The first changes of a write transaction, which are committed with its own or not at all. */
status migrate(pvdb_txn *txn);

#endif
