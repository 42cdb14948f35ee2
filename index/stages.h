/* One thread's part of a search: a run of blocks, for a group of queries. */
#ifndef PIVOTDB_STAGES_H
#define PIVOTDB_STAGES_H

#include "index/hausdorff.h"
#include "index/search.h"

/* Starts zeroed, and is reused from one stripe to the next. */
typedef struct {
    buffer blocks, starts, extents, bounds, candidates;
    pairing table;
} stripe_memory;

void stripe_memory_free(stripe_memory *memory);

/* `objects` holds the stripe's blocks alone. */
status stripe_search(search *const *group, size_t count, const collection *objects,
                     stripe_memory *memory, watch *guard);

#endif
