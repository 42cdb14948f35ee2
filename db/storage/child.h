/* Reading a database in a forked child, which may crash or loop in the caller's place. A check
 * runs every reader on every record of a file that is under suspicion, and must still report. */
#ifndef PIVOTDB_CHILD_H
#define PIVOTDB_CHILD_H

#include "base/bytes.h"

enum { CHILD_MAX_NOTE = 16384 };

/* Returned, with the cause as the message, if the child ended without a result. */
enum { CHILD_CRASHED = -3 };

typedef struct {
    int socket;
} child;

typedef status child_task(const child *self, void *context);

/* Runs in the caller for each note. A failure ends the child, and is the result. */
typedef status child_listener(void *context, span note);

/* Gives the task's result and message. `listen` may be NULL if the task sends no notes. */
status child_run(child_task *task, child_listener *listen, void *context);

/* These two are for any thread of the child. */
void child_send(const child *self, const void *note, size_t size);

/* Says that the work is moving on. A child that computes for long without this is stopped;
 * `shares` multiplies how long, as for several threads. */
void child_pulse(uint32_t shares);

#endif
