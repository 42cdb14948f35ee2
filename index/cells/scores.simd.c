/* Selection without sorting: a limit is found by counting the scores below one guess after another.
 * Every list is padded with DISTANCE_NONE to a whole vector. */
#include "index/cells/scores.h"

#include "base/simd/vector.h"
#include "index/metric.h"

enum {
    POOL_MULTIPLE = 2,
    USUAL_ROOM = 4096 /* scores that a buffer has room for from the start */
};
#define WIDEST (DISTANCE_NONE - 1)

ALWAYS_INLINE void pad(const scored_positions *list)
{
    vector_store(list->scores + list->count, ~(vu8){0});
}

ALWAYS_INLINE uint32_t count_at_most(const scored_positions *among, uint32_t limit)
{
    uint32_t found = 0;
    for (size_t at = 0; at < among->count; at += LANES_32)
        found += (uint32_t)__builtin_popcount(
            vector_at_most_u32((vu32)vector_load(among->scores + at), limit));
    return found;
}

ALWAYS_INLINE uint32_t least_lane(vu32 lanes)
{
    const uint64_t halves = vector_least_halves(lanes);
    return MIN((uint32_t)halves, (uint32_t)(halves >> 32));
}

/* A limit that at least `wanted` of the scores do not exceed, and about `most` at most; or the
 * widest. Scores thin out towards the lowest, so each guess interpolates the counts' square roots.
 */
static uint32_t limit_for(const scored_positions *among, double wanted, double most)
{
    if (most >= among->count)
        return WIDEST;
    vu32 lows = ~(vu32){0}, highs = {0};
    for (size_t at = 0; at < among->count; at += LANES_32) {
        lows = vector_min_u32(lows, (vu32)vector_load(among->scores + at));
        highs = vector_max_u32(highs, (vu32)vector_load(among->scores + at) + 1);
    }
    uint32_t low = least_lane(lows), high = MIN(~least_lane(~highs) - 1, WIDEST);
    const float goal = __builtin_sqrtf((float)(wanted + most) / 2);
    float below = 0, above = __builtin_sqrtf((float)among->count);
    while (low < high) {
        const float share = MIN(MAX((goal - below) / (above - below), 0.125f), 0.875f);
        const uint32_t guess = low + (uint32_t)((float)(high - low) * share);
        const uint32_t found = count_at_most(among, guess);
        if (found < wanted)
            low = guess + 1, below = __builtin_sqrtf((float)found);
        else if (found > most)
            high = guess, above = __builtin_sqrtf((float)found);
        else
            return guess;
    }
    return high;
}

/* The same for many scores. They are dealt in turn to a few hundred piles. The lowest mostly fall
 * on different piles, so a limit for the piles' minima lets few more pass. */
static uint32_t limit_among_many(const scored_positions *all, double wanted, double most)
{
    enum { MINIMA = 512 };
    if (all->count < 2 * MINIMA || 2 * most > MINIMA)
        return limit_for(all, wanted, most);
    uint32_t minima[MINIMA];
    memcpy(minima, all->scores, sizeof minima);
    for (size_t at = MINIMA; at < all->count; at += LANES_32) {
        const vu32 least = (vu32)vector_load(minima + at % MINIMA);
        vector_store(minima + at % MINIMA,
                     (vu8)vector_min_u32(least, (vu32)vector_load(all->scores + at)));
    }
    const scored_positions few = {minima, NULL, MINIMA};
    const uint32_t limit = limit_for(&few, wanted, most);
    return count_at_most(&few, limit) < wanted ? WIDEST : limit;
}

/* The buffers' sizes stay 0. What they hold is kept all the same. */
static status make_room(scored_positions *out, buffer memory[2], uint32_t count, size_t more)
{
    const size_t size = MAX(count + more + SCORE_PADDING, USUAL_ROOM) * sizeof(uint32_t);
    if (!buffer_reserve(&memory[0], size) || !buffer_reserve(&memory[1], size))
        return FAIL_MEMORY();
    *out = (scored_positions){(uint32_t *)memory[0].data, (uint32_t *)memory[1].data, count};
    return STATUS_OK;
}

/* Appends those from `first` on that are at most `limit`. The two may share their memory. Where
 * `from` has no positions, they are the indexes. */
ALWAYS_INLINE void keep(scored_positions *out, scored_positions from, uint32_t first,
                        uint32_t limit)
{
    scored_positions to = *out;
    for (uint32_t at = first; at < from.count; at += LANES_32) {
        const vu32 scores = (vu32)vector_load(from.scores + at);
        const uint32_t bits = vector_at_most_u32(scores, limit);
        vector_compress(to.positions + to.count, bits,
                        from.positions ? (vu32)vector_load(from.positions + at)
                                       : vector_count_from(at));
        to.count += vector_compress(to.scores + to.count, bits, scores);
    }
    pad(&to);
    *out = to;
}

static status fill_pool(scored_positions *pool, score_list *self, double wanted)
{
    const scored_positions all = {(uint32_t *)self->list.data, NULL, scores_count(self)};
    const double room = POOL_MULTIPLE * wanted;
    pad(&all);
    if (self->tested > 0) {
        TRY(make_room(pool, self->pool, self->pool_count, all.count - self->tested));
        keep(pool, all, self->tested, self->ceiling);
    }
    if (self->tested == 0 || (pool->count < wanted && self->ceiling < WIDEST)) {
        self->ceiling = limit_among_many(&all, room, 2 * room);
        TRY(make_room(pool, self->pool, 0, all.count));
        keep(pool, all, 0, self->ceiling);
    } else if (pool->count > 2 * room) {
        const scored_positions full = *pool;
        self->ceiling = limit_for(&full, room, 1.5 * room);
        pool->count = 0;
        keep(pool, full, 0, self->ceiling);
    }
    self->pool_count = pool->count;
    self->tested = all.count;
    return STATUS_OK;
}

static status lowest(scored_positions *out, score_list *from, double wanted)
{
    scored_positions pool = {0};
    TRY(fill_pool(&pool, from, wanted));
    TRY(make_room(out, from->picked, 0, pool.count));
    keep(out, pool, 0, limit_for(&pool, wanted, 1.06 * wanted + 1));
    return STATUS_OK;
}

static uint32_t rank(const scored_positions *among, uint32_t limit)
{
    return count_at_most(among, limit);
}

const struct score_kernels SIMD_NAME(score_kernels) = {lowest, rank};
