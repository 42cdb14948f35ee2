/* Where pivotdb-worker is when the embedder has not said. */
#ifndef PIVOTDB_WORKER_LOCATE_H
#define PIVOTDB_WORKER_LOCATE_H

#include "base/error.h"

#include <limits.h>

status worker_locate(char out[PATH_MAX]);

#endif
