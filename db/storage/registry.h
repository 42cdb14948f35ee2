/* The environments that this process has open. A second one on the same file would break LMDB's
 * locks, which belong to the process, so handles share them. */
#ifndef PIVOTDB_REGISTRY_H
#define PIVOTDB_REGISTRY_H

#include "db/storage/environment.h"

/* Opens an existing database, or joins the environment that has it open already. Waits while the
 * file is being replaced, unless `work`, which may be NULL, cancels that. */
status registry_acquire(environment **out, const char *path, const pvdb_work *work);
void registry_release(environment *shared);

/* Fails with STATUS_BUSY unless the caller's is the only handle in any process. It then stays so.
 */
status registry_take_alone(environment *shared);

#endif
