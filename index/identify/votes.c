/* Voting, in two rounds. In the first, each hit counts by the nearness of its signature, and less
 * if its keypoint hits many views, and a view keeps the hits that are turned alike (Jegou, Douze
 * and Schmid, 2008 and 2009). In the second, the leading views
 * keep only the hits that agree on where the object is. */
#include "index/identify/votes.h"

#include "base/heap.h"
#include "index/identify/geometry.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEADERS = 512,  /* views in the second round */
    HITS_KEPT = 64, /* of each of them */
    TURN_BINS = 8,
    SEEDS = 12,
    VOTE_ONE = 1024 /* votes are whole numbers, so that their sums do not depend on their order */
};

#define VOTE_WIDTH 16.0F /* the distance at which a vote has fallen to 1 / e */
#define POSITION_SLACK 36.0F

typedef struct {
    uint32_t view, count;
    struct {
        uint32_t vote, tag, point;
    } best[HITS_KEPT]; /* by falling vote */
} leader;

/* A view's votes, by how far their keypoints are turned. They stop at the greatest number. */
typedef struct {
    uint16_t by_turn[TURN_BINS];
} ballot;

typedef struct {
    const query_picture *picture;
    const posting_hit *hits;
    size_t hit_count;
    float nearness[MAX_HIT_DISTANCE + 1], rarity[KEYPOINTS_OF_QUERY];
    ballot *ballots;   /* of each view */
    uint16_t *leading; /* for each view, 1 + its place among the leaders, or 0 */
    leader *leaders;
    buffer heap;
} election;

static void weigh_hits(election *self)
{
    uint64_t totals[KEYPOINTS_OF_QUERY] = {0};
    for (size_t distance = 0; distance <= MAX_HIT_DISTANCE; distance++)
        self->nearness[distance] =
            roundf(VOTE_ONE * expf(-(float)(distance * distance) / (VOTE_WIDTH * VOTE_WIDTH)));
    for (const posting_hit *hit = self->hits; hit < self->hits + self->hit_count; hit++)
        totals[hit->point] += (uint32_t)self->nearness[hit->distance];
    for (size_t index = 0; index < KEYPOINTS_OF_QUERY; index++)
        self->rarity[index] = 0.5F / sqrtf(1 + (float)totals[index] / VOTE_ONE);
}

static uint32_t vote_of(const election *self, const posting_hit *hit)
{
    return 1 + (uint32_t)(self->nearness[hit->distance] * self->rarity[hit->point]);
}

static void cast_vote(election *self, const posting_hit *hit)
{
    const uint8_t turn =
        (uint8_t)(self->picture->places[hit->point].angle - tag_place(hit->tag).angle);
    uint16_t *const bin =
        &self->ballots[hit->view].by_turn[turn * TURN_BINS / KEYPOINT_ANGLE_STEPS];
    const uint32_t sum = *bin + vote_of(self, hit);
    *bin = (uint16_t)MIN(sum, UINT16_MAX);
}

/* The true hits of a view are turned alike, so they fall into two neighbouring bins. */
static uint32_t count_votes(const ballot *self)
{
    uint32_t most = 0;
#pragma GCC unroll 8
    for (size_t bin = 0; bin < TURN_BINS; bin++)
        most = MAX(most, (uint32_t)self->by_turn[bin] + self->by_turn[(bin + 1) % TURN_BINS]);
    return most;
}

/* The heap keeps the `room` views with the most votes. */
static status offer(buffer *heap, size_t room, uint32_t votes, uint32_t view)
{
    const uint64_t key = (uint64_t)votes << 32 | (UINT32_MAX - view);
    if (heap->data && heap_count(heap) == room) {
        if (key < heap_least(heap))
            return STATUS_OK;
        heap_pop(heap);
    }
    return heap_push(heap, key);
}

static void keep_hit(leader *self, const posting_hit *hit, uint32_t vote)
{
    if (self->count == HITS_KEPT && self->best[HITS_KEPT - 1].vote >= vote)
        return;
    self->count += self->count < HITS_KEPT;
    uint32_t at = self->count - 1;
    for (; at > 0 && self->best[at - 1].vote < vote; at--)
        self->best[at] = self->best[at - 1];
    self->best[at].vote = vote;
    self->best[at].tag = hit->tag;
    self->best[at].point = hit->point;
}

/* The most votes that agree with one of the best hits. A keypoint of the query counts once, and so
 * does a place in the view. */
static uint32_t agreeing_votes(const leader *self, const query_picture *picture)
{
    keypoint_match matches[HITS_KEPT];
    for (uint32_t index = 0; index < self->count; index++)
        matches[index] = keypoint_match_of(tag_place(self->best[index].tag),
                                           picture->places[self->best[index].point]);
    uint32_t most = 0;
    for (uint32_t seed = 0; seed < MIN(self->count, SEEDS); seed++) {
        uint32_t sum = 0, taken[HITS_KEPT], taken_count = 0;
        for (uint32_t index = 0; index < self->count; index++) {
            if (!turns_are_alike(matches[index].turn, matches[seed].turn) ||
                !match_follows(&matches[index], &matches[seed], POSITION_SLACK))
                continue;
            bool fresh = true;
            for (uint32_t other = 0; other < taken_count; other++)
                fresh &= self->best[taken[other]].point != self->best[index].point &&
                         (self->best[taken[other]].tag ^ self->best[index].tag) >> TAG_PLACE_SHIFT;
            if (fresh) {
                taken[taken_count++] = index;
                sum += self->best[index].vote;
            }
        }
        most = MAX(most, sum);
    }
    return most;
}

static status elect(election *self, uint32_t room)
{
    const posting_hit *const end = self->hits + self->hit_count;
    weigh_hits(self);
    for (const posting_hit *hit = self->hits; hit < end; hit++)
        cast_vote(self, hit);
    uint32_t least = 1;
    for (const posting_hit *hit = self->hits; hit < end; hit++) {
        const uint32_t votes = count_votes(&self->ballots[hit->view]);
        if (votes < least)
            continue;
        self->ballots[hit->view] = (ballot){0}; /* so that its other hits pass it by */
        TRY(offer(&self->heap, MAX(LEADERS, room), votes, hit->view));
        if (heap_count(&self->heap) == MAX(LEADERS, room))
            least = (uint32_t)(heap_least(&self->heap) >> 32);
    }
    const uint32_t count = (uint32_t)heap_count(&self->heap);
    self->leaders = malloc((count + 1) * sizeof *self->leaders);
    if (!self->leaders)
        return FAIL_MEMORY();
    for (uint32_t place = 0; place < count; place++) {
        const uint64_t key = heap_pop(&self->heap);
        leader *const own = &self->leaders[place];
        own->view = UINT32_MAX - (uint32_t)key;
        own->count = 0;
        self->leading[own->view] = (uint16_t)(place + 1);
    }
    for (const posting_hit *hit = self->hits; hit < end; hit++)
        if (self->leading[hit->view] > 0)
            keep_hit(&self->leaders[self->leading[hit->view] - 1], hit, vote_of(self, hit));
    for (const leader *own = self->leaders; own < self->leaders + count; own++)
        TRY(offer(&self->heap, room, agreeing_votes(own, self->picture), own->view));
    return STATUS_OK;
}

status votes_shortlist(uint32_t *out, uint32_t *count, const query_picture *picture, span hits,
                       uint32_t view_count)
{
    election self = {.picture = picture,
                     .hits = (const posting_hit *)hits.data,
                     .hit_count = hits.size / sizeof(posting_hit),
                     .ballots = calloc((size_t)view_count + 1, sizeof(ballot)),
                     .leading = calloc((size_t)view_count + 1, sizeof(uint16_t))};
    const status result = self.ballots && self.leading ? elect(&self, *count) : FAIL_MEMORY();
    *count = result == STATUS_OK ? (uint32_t)heap_count(&self.heap) : 0;
    for (uint32_t place = *count; place-- > 0;)
        out[place] = UINT32_MAX - (uint32_t)heap_pop(&self.heap);
    buffer_free(&self.heap);
    free(self.leaders);
    free(self.leading);
    free(self.ballots);
    return result;
}
