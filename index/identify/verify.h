/* Verification: whether one transform explains the matches between a query and a stored view, and
 * whether the two pictures agree under it. */
#ifndef PIVOTDB_VERIFY_H
#define PIVOTDB_VERIFY_H

#include "index/identify/picture.h"

typedef struct {
    float likeness; /* of all matches, wherever they lie */
    float tinted_likeness, tinted_support;
    uint32_t inliers;
    float support; /* the inliers, each weighed by the nearness of its signatures */
    float spread;
    transform placement; /* from the view to the query, if there are inliers */
    agreement pictures;
    float palette;
} verification;

void verify(verification *out, const query_picture *picture, const keypoints *view);

/* Whether the transform is more than chance would give. */
static inline bool verification_locates(const verification *self)
{
    return self->inliers >= 6 && self->pictures.local > 0.2F;
}

#endif
