/* A query made ready for one collection, and the lower bounds that a block gives for it. */
#ifndef PIVOTDB_QUERY_H
#define PIVOTDB_QUERY_H

#include "index/block.h"
#include "index/bounds.h"
#include "index/probes.h"

typedef struct {
    /* Set by the caller. */
    features own;
    metric distance;
    measure kind;
    bool own_pivots_only, stored_pivots_only;
    bool use_sketches, use_pivots;
    bool scan; /* compute every distance; the bounds then only serve to find the closest pair */

    /* Set by query_prepare. */
    uint32_t view_count; /* the places that take part */
    probes views, shape;
    query_sketches sketches;
} query;

/* `stored` is the collection's layout. Both it and the query's own have the metric's members. */
status query_prepare(query *self, const layout *stored);
void query_free(query *self);

static inline bool query_has_shape(const query *self)
{
    return self->distance.count > self->distance.view_terms;
}

/* Stage 1: a bound for each object, from its summary. `out` has room for the block's count rounded
 * up to WORD_LANES. */
void query_bound_block(uint32_t *out, const query *self, const block *from);
void query_prefetch_block(const query *self, const block *from);

/* Stage 2: a bound for one object, from its sketches. It may be weaker once it is above `limit`. */
status query_bound_object(uint32_t *out, const query *self, const block *from, uint32_t slot,
                          uint32_t limit);
void query_prefetch_object(const query *self, const block *from, uint32_t slot);

/* The shape terms of the distance, or a bound on them if that is above `limit`. */
uint32_t query_shape_distance(const query *self, const features *object, uint32_t limit);

enum { CACHE_LINE = 64 };

static inline void prefetch(const uint8_t *data, size_t size)
{
    for (size_t offset = 0; offset < size + CACHE_LINE - 1; offset += CACHE_LINE)
        __builtin_prefetch(data + MIN(offset, size - 1));
}

#endif
