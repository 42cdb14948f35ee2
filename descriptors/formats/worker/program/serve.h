/* The main loop of every worker program. */
#ifndef PIVOTDB_WORKER_SERVE_H
#define PIVOTDB_WORKER_SERVE_H

#include "base/bytes.h"

/* Appends its reply to `reply`, which is empty. It runs in a process of its own, under the caps of
 * caps.h, which exits afterwards: so it need not free anything. */
typedef status worker_job(buffer *reply, span options, span file);

/* Runs the job on each file that worker_call sends, and returns the program's exit status.
 * `library` is what the message blames if the job crashes. */
int worker_serve(worker_job *job, const char *library);

#endif
