/* Finds the file of a worker program. */
#ifndef PIVOTDB_WORKER_LOCATE_H
#define PIVOTDB_WORKER_LOCATE_H

#include "descriptors/formats/worker/pool.h"

#include <limits.h>

/* The program whose path the user may give. */
#define MAIN_WORKER "pivotdb-worker"

/* `given` is the path that the embedder has set for MAIN_WORKER, or is empty. */
status worker_locate(char out[PATH_MAX], const worker_program *program, const char *given);

#endif
