/* Matched keypoints, and the transforms from a stored view to a query that they suggest. */
#ifndef PIVOTDB_GEOMETRY_H
#define PIVOTDB_GEOMETRY_H

#include "descriptors/keypoints/keypoints.h"

#include <stdlib.h>

typedef struct {
    float x, y;
} point;

/* A homography, row after row. */
typedef struct {
    float at[9];
} transform;

static inline point transform_apply(const transform *self, point from)
{
    const float *const m = self->at;
    const float scale = 1 / MAX(m[6] * from.x + m[7] * from.y + m[8], 0.1F);
    return (point){(m[0] * from.x + m[1] * from.y + m[2]) * scale,
                   (m[3] * from.x + m[4] * from.y + m[5]) * scale};
}

/* The transform that applies `first`, and then `second`. */
transform transform_product(const transform *second, const transform *first);

/* The point that the transform takes to `to`. It is not finite if there is none. */
point transform_undo(const transform *self, point to);

static inline point box_centre(const keypoints_header *view)
{
    return (point){(float)view->left + (float)view->box_width / 2,
                   (float)view->top + (float)view->box_height / 2};
}

/* A stored keypoint and one of the query that looks like it. */
typedef struct {
    point from, to;
    point similarity; /* the complex number that turns and scales the one into the other */
    float weight;
    int16_t growth;  /* in steps of size */
    uint8_t turn;    /* in steps of angle */
    uint16_t stored; /* the stored keypoint's number */
} keypoint_match;

keypoint_match keypoint_match_of(keypoint_place from, keypoint_place to);

/* As far as perspective lets them be. */
static inline bool turns_are_alike(uint8_t a, uint8_t b)
{
    enum { MOST_APART = 24 };
    return (uint8_t)(a - b + MOST_APART) <= 2 * MOST_APART;
}

/* Whether `other` grows about as `seed` does, and lies where the seed's similarity puts it. The
 * error may be `slack` in the stored view, and more with the distance from the seed. */
static inline bool match_follows(const keypoint_match *other, const keypoint_match *seed,
                                 float slack)
{
    const point s = seed->similarity;
    const point from = {other->from.x - seed->from.x, other->from.y - seed->from.y};
    const point error = {other->to.x - seed->to.x - (s.x * from.x - s.y * from.y),
                         other->to.y - seed->to.y - (s.y * from.x + s.x * from.y)};
    const float allowed = slack * slack + 0.1F * (from.x * from.x + from.y * from.y);
    return (abs(other->growth - seed->growth) <= 6) &
           (error.x * error.x + error.y * error.y < allowed * (s.x * s.x + s.y * s.y));
}

/* The homography that fits the listed matches best by least squares. Their own similarities settle
 * what their positions leave open, so one match is enough. Returns false for a transform that no
 * photograph gives: mirrored, or squeezed nearly flat. */
bool transform_fit(transform *out, const keypoint_match *matches, const uint16_t *listed,
                   uint32_t count);

/* The similarity that is nearest to the transform around a point. */
point transform_similarity(const transform *self, point at);

#endif
