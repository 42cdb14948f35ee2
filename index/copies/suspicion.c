/* Thresholds on the grids' difference, and on the verification that identifying uses. */
#include "index/copies/suspicion.h"

#include "index/identify/verify.h"

#include <math.h>

#define MOST_GRID_DIFFERENCE 0.12F
#define LEAST_DETAIL 0.6F

float suspicion_by_grids(const colour_grid *first, const colour_grid *second)
{
    return fmaxf(1 - grid_least_difference(first, second) / MOST_GRID_DIFFERENCE, 0);
}

float suspicion_by_keypoints(const query_picture *first, const keypoints *second)
{
    verification found;
    verify(&found, first, second);
    const uint32_t fewer = MIN(first->source.header.count, second->header.count);
    if (found.inliers < 3 || found.pictures.detail < LEAST_DETAIL || found.inliers * 5 < fewer)
        return 0;
    return found.pictures.detail * (float)found.inliers / (float)fewer;
}

copy_verdict copies_compare_stored(const query_picture *first, const keypoints *second)
{
    enum { LEAST_INLIERS = 24 };
    colour_grid grids[2];
    grid_of_thumbnail(&grids[0], &first->source.box);
    grid_of_thumbnail(&grids[1], &second->box);
    verification found;
    verify(&found, first, second);
    const uint32_t more = MAX(first->source.header.count, second->header.count);
    const point turn = transform_similarity(&found.placement, box_centre(&second->header));
    return (copy_verdict){.same = found.inliers >= LEAST_INLIERS && 2 * found.inliers >= more &&
                                  found.pictures.detail > 0.8F &&
                                  grid_least_difference(&grids[0], &grids[1]) < 0.04F,
                          .turned = turn.x < 100 * fabsf(turn.y),
                          .scale = 1,
                          .shown = {1, 1}};
}
