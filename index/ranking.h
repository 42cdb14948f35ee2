/* The k nearest hits so far, and the radius within which a further hit must lie. Several threads
 * may offer hits at once. */
#ifndef PIVOTDB_RANKING_H
#define PIVOTDB_RANKING_H

#include "index/block.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    uint32_t distance;
    uint32_t view, place; /* the stored view's number and place, when views are ranked */
    const char *name, *label;
    uint64_t id;
    const feature_layout *layout;
    view_sketches sketches; /* zeroes if it was not found in a block */
} hit;

typedef struct {
    uint64_t k;
    atomic_uint radius; /* inclusive, since a tie may yet win by its name */
    pthread_mutex_t lock;
    buffer hits;
    buffer nearest; /* a heap of the k least distances, complemented to put the greatest first */
} ranking;

void ranking_init(ranking *out, uint64_t k, uint32_t radius);
void ranking_free(ranking *self);

/* Forgets the hits, and keeps the radius that they have shown to be enough. */
void ranking_restart(ranking *self);

static inline uint32_t ranking_radius(const ranking *self)
{
    return atomic_load_explicit(&self->radius, memory_order_relaxed);
}

status ranking_offer(ranking *self, const hit *found);

/* Puts the hits in order of distance, name and view, and keeps the first k. */
size_t ranking_finish(hit **out, ranking *self);

#endif
