/* Calling the progress function, at intervals so that a slow one does not slow the search. */
#include "index/cancellation.h"

#include <time.h>

enum { INTERVAL_MILLISECONDS = 20 };

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

status cancellation_poll(cancellation *self)
{
    search_work *const work = self->work;
    if (self->worker == 0 && milliseconds() >= self->due) {
        if (!work->progress(work->context, self->task, self->task_count))
            work->cancelled = true;
        self->due = milliseconds() + INTERVAL_MILLISECONDS;
    }
    return work->cancelled ? FAIL(STATUS_CANCELLED, "the search was cancelled") : STATUS_OK;
}
