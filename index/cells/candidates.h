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
    buffer taken;      /* a bool for each position */
    buffer slots;      /* a hash table of 1 + index in the list by id, if objects can come twice */
    buffer waiting;    /* a heap of bound << 32 | index in the list, of those to compare next */
    buffer best;       /* a heap of the watched bounds in the same form, complemented */
    uint64_t entrants; /* how many bounds have been among the watched */
    bool reread;
    bound_gaps gaps;
} cell_candidates;

size_t candidates_count(const cell_candidates *self);

/* Whether a search with this many points and candidates costs less than an exact one. */
bool candidates_are_affordable(const cell_candidates *self, double points, double count);

/* To be called when the reading has started again, and its positions are others. */
static inline void candidates_forget_positions(cell_candidates *self)
{
    self->taken.size = 0;
    self->reread = true;
}

/* Bounds those of the points that are not candidates yet. */
status candidates_add(cell_candidates *self, const scored_positions *points);

/* Compares candidates, best bound first, until the rest are unlikely to be within the radius. */
status candidates_compare(cell_candidates *self);

/* The disorder of the scores; see stopping.h. `points` are all that have the lowest scores. */
double candidates_disorder(const cell_candidates *self, const scored_positions *points);

void candidates_free(cell_candidates *self);

#endif
