/* Stopping a search while it runs. The calling thread asks the caller at the start of each task and
 * then at intervals, and the other threads see the answer. */
#ifndef PIVOTDB_CANCELLATION_H
#define PIVOTDB_CANCELLATION_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>

/* What all tasks of a search share. */
typedef struct {
    uint32_t threads;
    /* Called on the calling thread; false cancels. May be NULL. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
    atomic_bool cancelled; /* starts false */
} search_work;

/* The state of one task: `due` is when the caller is next asked, and starts at 0. */
typedef struct {
    search_work *work;
    uint32_t worker;
    uint64_t task, task_count;
    int64_t due;
} cancellation;

status cancellation_poll(cancellation *self);

/* Fails once the search is cancelled. It is cheap enough for every few objects. */
static inline status cancellation_check(cancellation *self)
{
    return self->work->progress ? cancellation_poll(self) : STATUS_OK;
}

#endif
