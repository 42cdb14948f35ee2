/* Picking the lowest of a list of scores again and again, while the list grows.
 *
 * A pool holds a few times as many as are wanted. Each score is tested once against the highest of
 * those, and all further work is done within the pool. */
#ifndef PIVOTDB_CELL_SCORES_H
#define PIVOTDB_CELL_SCORES_H

#include "base/bytes.h"
#include "base/simd/simd.h"

/* Scores are followed by room for this many more, so that kernels can take whole vectors. */
enum { SCORE_PADDING = 16 };

/* Scores, and their positions in the list in rising order. */
typedef struct {
    uint32_t *scores, *positions;
    uint32_t count;
} scored_positions;

/* Starts zeroed. */
typedef struct {
    buffer list;
    buffer pool[2], picked[2]; /* scores and positions */
    uint32_t pool_count;       /* all that are at most `ceiling` among the first `tested` */
    uint32_t ceiling, tested;
} score_list;

static inline uint32_t scores_count(const score_list *self)
{
    return (uint32_t)(self->list.size / sizeof(uint32_t));
}

/* Adds scores for the caller to fill, with room for `spare` more. NULL if memory has run out. */
static inline uint32_t *scores_extend(score_list *self, size_t count, size_t spare)
{
    const size_t size = count * sizeof(uint32_t);
    if (!buffer_reserve(&self->list, size + (spare + SCORE_PADDING) * sizeof(uint32_t)))
        return NULL;
    self->list.size += size;
    return (uint32_t *)(self->list.data + self->list.size - size);
}

static inline void scores_clear(score_list *self)
{
    self->list.size = self->pool_count = self->tested = 0;
}

static inline void scores_free(score_list *self)
{
    buffer_free(&self->list);
    for (size_t part = 0; part < 2; part++) {
        buffer_free(&self->pool[part]);
        buffer_free(&self->picked[part]);
    }
}

struct score_kernels {
    /* The `wanted` lowest, or all, and perhaps a few more. DISTANCE_NONE is never among them. `out`
     * lasts until the next call. */
    status (*lowest)(scored_positions *out, score_list *from, double wanted);

    /* How many of what `lowest` gave are at most `limit`. */
    uint32_t (*rank)(const scored_positions *among, uint32_t limit);
};
SIMD_DECLARE(score_kernels)

#endif
