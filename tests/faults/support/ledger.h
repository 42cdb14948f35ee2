/* A database whose whole state follows from one number, so that any reader can tell whether it sees
 * exactly one commit. Commit n replaces one of a few objects and writes n into a counter. */
#ifndef PIVOTDB_FAULTS_LEDGER_H
#define PIVOTDB_FAULTS_LEDGER_H

#include "tests/faults/support/harness.h"

/* Before there are threads or children. */
void ledger_create(const char *path);

/* Makes the next commit, and gives its number. */
uint64_t ledger_advance(pvdb *db);

/* Checks the objects and a search against the counter, which it gives. */
uint64_t ledger_verify(pvdb_txn *txn, uint32_t threads);

/* The same in a snapshot of its own. */
uint64_t ledger_read(pvdb *db);

#endif
