/* The time and memory that the process reading one file may use. The kernel enforces them. They
 * start small, and grow with the bytes that are really there. */
#ifndef PIVOTDB_WORKER_CAPS_H
#define PIVOTDB_WORKER_CAPS_H

#include "base/error.h"

#include <stddef.h>

void caps_begin(void);
void caps_allow_file(size_t size);
/* For the vertices, corners or pixels of the result, once their number is known to be within the
 * limits. Each adds 128 bytes and a microsecond. */
void caps_allow_elements(uint64_t count);

status caps_memory_failure(void);

#endif
