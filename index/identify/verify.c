/* Each keypoint of the query is matched with the view's nearest. A single match gives a similarity
 * transform, so the best matches are tried in turn where RANSAC would draw samples. The most
 * promising are refined into homographies, each time with the matches that they explain. */
#include "index/identify/verify.h"

#include <math.h>

#ifndef P_MATCH
#define P_MATCH 38
#endif
#ifndef P_MW
#define P_MW 28.0F
#endif
#ifndef P_TOL
#define P_TOL 8.0F
#endif
#ifndef P_REFINED
#define P_REFINED 3
#endif
#ifndef P_MAXM
#define P_MAXM 384
#endif
enum {
    MAX_MATCH_DISTANCE = P_MATCH, /* of 128 bits */
    MAX_MATCHES = P_MAXM,
    SEEDS = 48,
    REFINED_SEEDS = P_REFINED,
    REFINEMENTS = 3
};

#define MATCH_WIDTH P_MW /* the distance at which a match's weight has fallen to 1 / e */
#define SEED_SLACK 10.0F
#define TOLERANCE P_TOL /* of an inlier's position */

typedef struct {
    keypoint_match all[MAX_MATCHES]; /* nearest first */
    float tint[MAX_MATCHES];
    uint32_t count;
} match_list;

/* Matches of which no two share a stored keypoint. */
typedef struct {
    uint16_t listed[MAX_MATCHES];
    uint32_t count;
    float support;
    uint64_t taken[(KEYPOINTS_STORED + 63) / 64];
} consensus;

static void consensus_clear(consensus *self)
{
    self->count = 0;
    self->support = 0;
    memset(self->taken, 0, sizeof self->taken);
}

static void consensus_add(consensus *self, const match_list *matches, uint32_t index)
{
    const keypoint_match *const own = &matches->all[index];
    const uint64_t bit = UINT64_C(1) << own->stored % 64;
    if (self->taken[own->stored / 64] & bit)
        return;
    self->taken[own->stored / 64] |= bit;
    self->listed[self->count++] = (uint16_t)index;
    self->support += own->weight;
}

static void find_matches(match_list *out, const query_picture *picture, const keypoints *view)
{
    uint32_t nearest[COUNT_OF(picture->signatures.halves[0])], starts[MAX_MATCH_DISTANCE + 2] = {0};
    const uint32_t count = picture->signatures.count;
    hamming_kernels()->nearest(nearest, &picture->signatures, view->points, view->header.count);
    for (uint32_t index = 0; index < count; index++)
        if (nearest[index] >> NEAREST_SHIFT <= MAX_MATCH_DISTANCE)
            starts[(nearest[index] >> NEAREST_SHIFT) + 1]++;
    for (size_t distance = 0; distance <= MAX_MATCH_DISTANCE; distance++)
        starts[distance + 1] += starts[distance];
    out->count = MIN(starts[MAX_MATCH_DISTANCE + 1], MAX_MATCHES);
    for (uint16_t index = 0; index < count; index++) {
        const uint32_t distance = nearest[index] >> NEAREST_SHIFT;
        if (distance > MAX_MATCH_DISTANCE || starts[distance] >= MAX_MATCHES)
            continue;
        const uint16_t stored = (uint16_t)nearest[index];
        keypoint_match *const own = &out->all[starts[distance]++];
        *own = keypoint_match_of(keypoint_place_of(&view->points[stored]), picture->places[index]);
        own->weight = expf(-(float)(distance * distance) / (MATCH_WIDTH * MATCH_WIDTH));
        own->stored = stored;
        own->asked = index;
        out->tint[own - out->all] = colours_alike(&picture->colours, view, own->from, own->to);
    }
}

static void follow_seed(consensus *out, const match_list *matches, uint32_t seed)
{
    consensus_clear(out);
    for (uint32_t index = 0; index < matches->count; index++)
        if (matches_are_alike(&matches->all[index], &matches->all[seed]) &&
            match_follows(&matches->all[index], &matches->all[seed], SEED_SLACK))
            consensus_add(out, matches, index);
}

static void follow_transform(consensus *out, const match_list *matches, const transform *placement,
                             float tolerance)
{
    consensus_clear(out);
    for (uint32_t index = 0; index < matches->count; index++) {
        const keypoint_match *const own = &matches->all[index];
        const point to = transform_apply(placement, own->from), s = own->similarity;
        const float dx = to.x - own->to.x, dy = to.y - own->to.y, scale = s.x * s.x + s.y * s.y;
        if (dx * dx + dy * dy > tolerance * tolerance * (0.5F + 0.5F * MIN(scale, 1.5F)))
            continue;
        const point local = transform_similarity(placement, own->from);
        const point off = {local.x - s.x, local.y - s.y};
        if (off.x * off.x + off.y * off.y < 0.3F * scale)
            consensus_add(out, matches, index);
    }
}

/* The tolerance narrows as the transform improves. */
static bool refine(consensus *self, transform *placement, const match_list *matches)
{
    for (uint32_t left = REFINEMENTS; left-- > 0;) {
        if (self->count == 0 || !transform_fit(placement, matches->all, self->listed, self->count))
            return false;
        follow_transform(self, matches, placement, TOLERANCE * (1 + 0.7F * (float)left));
    }
    return self->count > 0 && transform_fit(placement, matches->all, self->listed, self->count);
}

static void find_transform(verification *out, const match_list *matches)
{
    consensus group;
    float promise[MAX_MATCHES] = {0};
    const uint32_t seeds = MIN(matches->count, SEEDS);
    for (uint32_t seed = 0; seed < seeds; seed++) {
        follow_seed(&group, matches, seed);
        promise[seed] = group.support;
    }
    for (size_t turn = 0; turn < REFINED_SEEDS; turn++) {
        uint32_t best = 0;
        for (uint32_t seed = 1; seed < seeds; seed++)
            best = promise[seed] > promise[best] ? seed : best;
        if (promise[best] <= out->support / 2)
            break;
        promise[best] = 0;
        follow_seed(&group, matches, best);
        transform placement;
        if (!refine(&group, &placement, matches))
            continue;
        /* Its inliers would lead to the same transform again. */
        for (uint32_t index = 0; index < group.count; index++)
            promise[group.listed[index]] = 0;
        if (group.support > out->support) {
            out->inliers = group.count;
            out->support = group.support;
            out->placement = placement;
            out->tinted_support = 0;
            uint8_t cells[16][16] = {{0}};
            out->spread = 0;
            for (uint32_t index = 0; index < group.count; index++) {
                const keypoint_match *m = &matches->all[group.listed[index]];
                out->tinted_support += m->weight * matches->tint[group.listed[index]];
                out->spread += m->weight / (float)++cells[(int)m->from.y / 32][(int)m->from.x / 32];
            }
        }
    }
}

void verify(verification *out, const query_picture *picture, const keypoints *view)
{
    match_list matches;
    consensus all;
    *out = (verification){0};
    if (picture->colours.count == 0 || !view->box.planes)
        return;
    find_matches(&matches, picture, view);
    consensus_clear(&all);
    for (uint32_t index = 0; index < matches.count; index++)
        consensus_add(&all, &matches, index);
    out->likeness = all.support;
    for (uint32_t index = 0; index < all.count; index++)
        out->tinted_likeness +=
            matches.all[all.listed[index]].weight * matches.tint[all.listed[index]];
    find_transform(out, &matches);
    if (out->inliers > 0)
        out->pictures = agreement_measure(&picture->colours, view, &out->placement);
    out->palette = palettes_alike(&picture->colours, view);
}
