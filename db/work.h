/* Progress, cancellation and thread count for a long call. `work` may be NULL. */
#ifndef PIVOTDB_WORK_H
#define PIVOTDB_WORK_H

#include "base/parallel.h"
#include "db/pivotdb.h"

static inline uint32_t work_threads(const pvdb_work *work)
{
    return parallel_threads(work ? work->threads : 0);
}

/* Fails if the caller wants `activity` to stop. */
static inline status work_report(const pvdb_work *work, uint64_t done, uint64_t total,
                                 const char *activity)
{
    if (work && work->progress && !work->progress(work->context, done, total))
        return FAIL(STATUS_CANCELLED, "%s was cancelled", activity);
    return STATUS_OK;
}

#endif
