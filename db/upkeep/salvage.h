/* Reading an object's record when it may be damaged, and its name even then. */
#ifndef PIVOTDB_UPKEEP_SALVAGE_H
#define PIVOTDB_UPKEEP_SALVAGE_H

#include "db/objects/record.h"
#include "db/storage/txn.h"

enum { SALVAGED_NAME_SIZE = 512 };

/* Tests and reads what a walk of `objects` gave. After a failure, only the name is set: to the
 * object's, or as much as its key has, in `space`; or to NULL if that is lost too. */
status salvage_record(record *out, char space[SALVAGED_NAME_SIZE], const pvdb_txn *txn, span key,
                      span value);

#endif
