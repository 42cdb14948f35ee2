/* One thread's part of a search: a run of blocks, for a group of queries. */
#ifndef PIVOTDB_STAGES_H
#define PIVOTDB_STAGES_H

#include "index/hausdorff.h"
#include "index/search.h"

/* Starts zeroed, and is reused from one run of blocks to the next. */
typedef struct {
    buffer blocks, starts, addresses, extents, bounds, candidates;
    hausdorff_table table;
} stages_memory;

void stages_memory_free(stages_memory *memory);

/* `objects` holds the run's blocks alone. */
status stages_search(search *const *group, size_t count, const collection *objects,
                     stages_memory *memory, cancellation *cancel);

#endif
