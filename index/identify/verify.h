/* Verification: whether one transform explains the matches between a query and a stored view, and
 * whether the two pictures agree under it. */
#ifndef PIVOTDB_VERIFY_H
#define PIVOTDB_VERIFY_H

#include "index/identify/picture.h"

typedef struct {
    uint32_t inliers;
    float support; /* the inliers, each weighed by the nearness of its signatures */
    float palette; /* the overlap of the two pictures' palettes */

    /* These are zeroed without a transform. */
    transform placement; /* from the view to the query */
    agreement pictures;
    float off_centre; /* of the inliers, in the query's box: 0 in its middle, 1 at a side */
    float off_target; /* of the query's centre, in the view's box: likewise */
} verification;

void verify(verification *out, const query_picture *picture, const keypoints *view);

/* Whether the transform is more than chance would give. */
static inline bool verification_locates(const verification *self)
{
    return self->inliers >= 6 && self->pictures.detail > 0.2F;
}

#endif
