/* Each keypoint of the query is matched with the view's nearest. A single match gives a similarity
 * transform, so the best matches are tried in turn where RANSAC would draw samples. The most
 * promising are refined into homographies, each time with the matches that they explain. */
#include "index/identify/verify.h"

#include <math.h>

enum {
    MAX_MATCH_DISTANCE = 42, /* of 128 bits */
    MAX_MATCHES = 384,
    SEEDS = 48,
    REFINED_SEEDS = 3,
    REFINEMENTS = 3,
    LEAST_INLIERS = 2 /* for laying the pictures over each other */
};

#define MATCH_WIDTH 32.0F /* the distance at which a match's weight has fallen to 1 / e */
#define FAR_OFF 100.0F
#define SEED_SLACK 10.0F
#define TOLERANCE 8.0F /* of an inlier's position */

typedef struct {
    keypoint_match all[MAX_MATCHES]; /* nearest first */
    uint8_t turns[MAX_MATCHES];      /* theirs again, side by side */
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
    float weights[MAX_MATCH_DISTANCE + 1];
    for (size_t distance = 0; distance <= MAX_MATCH_DISTANCE; distance++) {
        starts[distance + 1] += starts[distance];
        weights[distance] = expf(-(float)(distance * distance) / (MATCH_WIDTH * MATCH_WIDTH));
    }
    memset(out->turns, 0, sizeof out->turns);
    out->count = MIN(starts[MAX_MATCH_DISTANCE + 1], MAX_MATCHES);
    for (uint16_t index = 0; index < count; index++) {
        const uint32_t distance = nearest[index] >> NEAREST_SHIFT;
        if (distance > MAX_MATCH_DISTANCE || starts[distance] >= MAX_MATCHES)
            continue;
        const uint16_t stored = (uint16_t)nearest[index];
        keypoint_match *const own = &out->all[starts[distance]++];
        *own = keypoint_match_of(keypoint_place_of(&view->points[stored]), picture->places[index]);
        own->weight = weights[distance];
        own->stored = stored;
        out->turns[own - out->all] = own->turn;
    }
}

/* Few matches turn as the seed does. They are marked in a loop that compilers vectorise. */
static void follow_seed(consensus *out, const match_list *matches, uint32_t seed)
{
    const keypoint_match *const own = &matches->all[seed];
    uint8_t marks[MAX_MATCHES];
    for (size_t index = 0; index < MAX_MATCHES; index++)
        marks[index] = turns_are_alike(matches->turns[index], own->turn);
    consensus_clear(out);
    for (uint32_t first = 0; first < matches->count; first += sizeof(uint64_t)) {
        for (uint64_t bits = load_u64(marks + first); bits; bits &= bits - 1) {
            const uint32_t index = first + (uint32_t)__builtin_ctzll(bits) / 8;
            if (index < matches->count && match_follows(&matches->all[index], own, SEED_SLACK))
                consensus_add(out, matches, index);
        }
    }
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

/* The mean position in the query. */
static point centre_of(const consensus *self, const match_list *matches)
{
    point sum = {0, 0};
    for (uint32_t index = 0; index < self->count; index++) {
        const point to = matches->all[self->listed[index]].to;
        sum = (point){sum.x + to.x, sum.y + to.y};
    }
    return (point){sum.x / (float)self->count, sum.y / (float)self->count};
}

static void find_transform(verification *out, point *centre, const match_list *matches)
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
            *centre = centre_of(&group, matches);
        }
    }
}

/* From the middle of a box, in halves of its sides. */
static point offset_in_box(const keypoints_header *header, point at)
{
    const point centre = box_centre(header);
    return (point){2 * fabsf(at.x - centre.x) / (float)header->box_width,
                   2 * fabsf(at.y - centre.y) / (float)header->box_height};
}

void verify(verification *out, const query_picture *picture, const keypoints *view)
{
    *out = (verification){0};
    if (picture->colours.count == 0 || !view->box.planes)
        return;
    palette own;
    palette_of(&own, &view->box);
    out->palette = palette_overlap(&own, &picture->middle);
    match_list matches;
    find_matches(&matches, picture, view);
    point found = {0, 0};
    find_transform(out, &found, &matches);
    if (out->inliers < LEAST_INLIERS)
        return;
    out->pictures = agreement_measure(&picture->colours, view, &out->placement);
    const keypoints_header *const frame = &picture->source.header;
    const point inliers = offset_in_box(frame, found);
    const point aim =
        offset_in_box(&view->header, transform_undo(&out->placement, box_centre(frame)));
    out->off_centre = hypotf(inliers.x, inliers.y);
    out->off_target = fminf(fmaxf(aim.x, aim.y), FAR_OFF);
}
