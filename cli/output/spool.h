/* Output that cannot stall a snapshot.
 *
 * A snapshot keeps the database from reusing space, so a command must not wait for a slow reader,
 * such as `less`, while it holds one. Between spool_hold and spool_release, what a reader does not
 * take goes to a temporary file, and is delivered at the release. */
#ifndef PIVOTDB_CLI_SPOOL_H
#define PIVOTDB_CLI_SPOOL_H

#include <stdbool.h>
#include <stdio.h>

/* A stream that writes to `descriptor`, and closes it. While output is held, it waits up to
 * `patience_ms` at a time for the reader. Closing a stream waits for the reader, hold or not. */
FILE *spool_open(int descriptor, int patience_ms);

/* Puts such streams in the place of stdout and stderr. */
void spool_standard_streams(void);

void spool_hold(void);

/* Waits until the readers have taken all. */
void spool_release(void);

/* Whether a delivery has failed since the last call; errno is then the cause. */
bool spool_failed(void);

#endif
