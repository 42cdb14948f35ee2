/* The objects that a search of cells takes further than their points: each is bounded by its fine
 * sketches or codes, and the best are then compared in full. */
#ifndef PIVOTDB_CELL_CANDIDATES_H
#define PIVOTDB_CELL_CANDIDATES_H

#include "index/cells/stopping.h"
#include "index/compare.h"

/* Starts zeroed but for the first three members. */
typedef struct {
    comparer exact;
    const cell_reading *reading;
    const stopping_rule *rule;
    buffer list;
    buffer taken; /* a bool for each position */
    buffer slots; /* a hash table of 1 + index in the list by id, if objects have several points */
    buffer waiting; /* a heap of bound << 32 | index in the list, of those to compare next */
    buffer best;    /* a heap of the watched bounds in the same form, complemented */
    bound_gaps gaps;
} cell_candidates;

size_t candidates_count(const cell_candidates *self);

/* Bounds those of the points that are not candidates yet. */
status candidates_add(cell_candidates *self, const scored_positions *points);

/* Compares candidates, best bound first, until the rest are unlikely to be within the radius. */
status candidates_compare(cell_candidates *self);

/* The disorder of the scores; see stopping.h. `points` are all that have the lowest scores. */
double candidates_disorder(const cell_candidates *self, const scored_positions *points);

void candidates_free(cell_candidates *self);

#endif
