/* Workers: programs that run a large decoding library, so that it can neither crash nor hang the
 * host. This is the library's side; program/serve.h is theirs. There is one process for each thread
 * that needs a program at the same time, started on demand and kept for the next file. */
#ifndef PIVOTDB_WORKER_POOL_H
#define PIVOTDB_WORKER_POOL_H

#include "base/bytes.h"

/* A constant: its address identifies the program's processes. */
typedef struct {
    const char *name;   /* of the program's file, such as "pivotdb-worker" */
    const char *remedy; /* what to do if it is absent or does not start, for the message */
    size_t reply_limit; /* in bytes */
} worker_program;

/* Runs the program's job on `file`, and replaces the contents of `reply` with its reply. A failure
 * of the job becomes this call's, with its message. Check the reply like any other input: the file
 * may have corrupted the process that made it. */
status worker_call(buffer *reply, const worker_program *program, span options, span file);

/* Sets the path of pivotdb-worker, beside which the other programs are then looked for first, and
 * ends the idle workers. NULL restores the default. */
status worker_set_path(const char *path);

#endif
