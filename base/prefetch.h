/* Asking for memory ahead of its use. A search's time is mostly spent waiting for it.
 *
 * A prefetch that misses the TLB holds up the instructions after it until the page is found, so
 * such misses overlap only if they come in a tight loop. Scattered data is therefore asked for
 * twice: a line of each page in one burst, and then all of it, bit by bit between the computations.
 *
 * GCC drops the calls of a function that only prefetches, unless it is inlined first. */
#ifndef PIVOTDB_PREFETCH_H
#define PIVOTDB_PREFETCH_H

#include "base/bytes.h"

enum { SMALLEST_PAGE = 4096 };

static inline __attribute__((always_inline)) void prefetch_every(span bytes, size_t step)
{
    for (size_t offset = 0; offset < bytes.size; offset += step)
        __builtin_prefetch(bytes.data + offset);
    if (bytes.size)
        __builtin_prefetch(bytes.data + bytes.size - 1);
}

static inline __attribute__((always_inline)) void prefetch(span bytes)
{
    prefetch_every(bytes, CACHE_LINE);
}

static inline __attribute__((always_inline)) void prefetch_pages(const span *runs, size_t count)
{
    for (size_t index = 0; index < count; index++)
        prefetch_every(runs[index], SMALLEST_PAGE);
}

#endif
