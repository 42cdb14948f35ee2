/* Asking the disk for mapped pages ahead of their use. A fault reads one page and waits for it, so
 * a search of a file that is not in memory asks for many at once. Each request is a system call,
 * which does not pay for a file that is. */
#ifndef PIVOTDB_READ_AHEAD_H
#define PIVOTDB_READ_AHEAD_H

#include "base/bytes.h"

/* Reads the byte, and tells whether the disk was needed for that. */
bool read_ahead_is_needed(const uint8_t *byte);

void read_ahead(const span *runs, size_t count);

#endif
