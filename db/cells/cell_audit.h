/* Checking the table `cells` against the objects. */
#ifndef PIVOTDB_CELL_AUDIT_H
#define PIVOTDB_CELL_AUDIT_H

#include "db/storage/txn.h"

/* As a secondary index's method `audit`. */
status cell_audit(pvdb_txn *txn, void **state);

#endif
