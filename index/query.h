/* A query made ready for one collection, and the lower bounds that a block gives for it. */
#ifndef PIVOTDB_QUERY_H
#define PIVOTDB_QUERY_H

#include "index/block.h"
#include "index/bounds.h"
#include "index/probes.h"

/* Sketches beyond this are long enough for the processor to see the stream by itself. */
enum { SKETCH_PREFETCH_MAX = 2048 };

typedef struct {
    /* Set by the caller. */
    features own; /* query_prepare translates it to the collection's ids */
    metric distance;
    set_measure measure;
    bool own_pivots_only, stored_pivots_only;
    bool use_sketches, use_pivots;
    bool scan; /* compute every distance; the bounds then only serve to find the closest pair */

    /* Set by query_prepare. */
    uint32_t view_count; /* the places that take part */
    const feature_layout *stored;
    feature_layout own_layout;
    probes views, shape;
    query_sketches sketches[SKETCH_TIERS];
    query_codes codes[MAX_VECTOR_TERMS]; /* of each vector term */

    query_sketches screen; /* without views, unless query_screen has made one */
} query;

/* `stored` is the collection's layout. Both it and the query's own have the metric's members.
 * A prepared query must not be moved. */
status query_prepare(query *self, const feature_layout *stored);
void query_free(query *self);

/* Gives the query a screen, if that makes its bounds cheaper; see screen.h. */
status query_screen(query *self);

static inline bool query_has_shape(const query *self)
{
    return self->distance.count > self->distance.view_terms;
}

static inline bool query_has_view_sketches(const query *self)
{
    return self->sketches[COARSE].word_count > 0;
}

static inline bool query_has_codes(const query *self)
{
    return self->codes->view_count > 0;
}

/* Stage 1: a bound for each of the block's lanes, from the summaries. `ahead` is prefetched. */
void query_bound_block(uint32_t *out, const query *self, const block *from, span ahead);

static inline sketched_views query_stored_views(const query *self, const view_sketches *views)
{
    const uint32_t count = (uint32_t)views->sketches.count;
    return (sketched_views){views->sketches.data, count,
                            self->stored_pivots_only ? views->pivot_count : count};
}

/* Stage 2: a bound from an object's fine sketches. It may be weaker once it is above `limit`. */
uint32_t query_bound_sketches(const query *self, const object_sketches *object, uint32_t limit);

/* Bounds every entry of a table of view distances, and sets its minima. The counts are set. */
void query_bound_table(bound_table *out, const query *self, const view_sketches *fine,
                       const feature_layout *layout);

/* What stages 1 and 2 will read, or of long sketches the start. */
span query_block_bytes(const query *self, const block *from);
span query_sketch_bytes(const query *self, const object_sketches *object);

/* The key of the shape terms of the distance, or a bound on them if that is above `limit`. */
uint32_t query_shape_distance(const query *self, const features *object, uint32_t limit);

#endif
