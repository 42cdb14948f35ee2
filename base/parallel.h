/* A parallel loop. Threads live for one call, so the library holds none while idle or at a fork. */
#ifndef PIVOTDB_PARALLEL_H
#define PIVOTDB_PARALLEL_H

#include "base/error.h"

#include <pthread.h>
#include <stddef.h>

enum { PARALLEL_MAX_THREADS = 256 };

/* `requested`, or for 0 the number of processors that this process may use. */
uint32_t parallel_threads(uint32_t requested);

/* `worker` is below the thread count and tells which scratch memory is free to use. Worker 0 is the
 * calling thread. */
typedef status parallel_task(void *context, size_t index, uint32_t worker);

/* Runs the task for each index below `count`, handed out in order. After a failure no new index
 * starts, and the failure of the lowest index is reported, so it does not depend on timing. If the
 * system grants fewer threads, those do all the work. */
status parallel_for(size_t count, uint32_t threads, parallel_task *task, void *context);

/* Starts a thread that takes none of the host program's signals. Returns 0 or an errno value. */
int parallel_spawn(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
