/* The progress bar, and Ctrl-C. The bar shows only on a terminal, and only once a step is slow. */
#ifndef PIVOTDB_CLI_PROGRESS_H
#define PIVOTDB_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

#define PROGRESS_BYTES "bytes" /* a unit that is shown as MiB */

/* Starts a step, such as "Adding" counted in "files". `unit` is NULL for a count that would mean
 * nothing to a user. From here on, Ctrl-C asks the command to stop; a second one ends it. */
void progress_begin(const char *activity, const char *unit);

/* The callback of a pvdb_work. `total` is 0 while unknown. Returns false after Ctrl-C. */
bool progress_update(void *unused, uint64_t done, uint64_t total);

/* The same for a call that is only a part of the step, so that its counts are not shown. */
bool progress_go_on(void *unused, uint64_t done, uint64_t total);

/* Takes the bar off the screen until the next update. The output functions do so themselves. */
void progress_erase(void);

bool interrupted(void);

/* Forgets an earlier Ctrl-C and catches the next. */
void interrupt_reset(void);

/* Lets Ctrl-C end the program again. */
void interrupt_release(void);

#endif
