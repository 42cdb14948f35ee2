/* What the stored keypoints and thumbnails of two views say about their being copies. This takes
 * microseconds, where decoding the pictures and comparing their pixels takes milliseconds. */
#ifndef PIVOTDB_SUSPICION_H
#define PIVOTDB_SUSPICION_H

#include "index/copies/copies.h"
#include "index/copies/grid.h"
#include "index/identify/picture.h"

/* Each gives 0 for a pair whose pixels are not worth comparing, and up to 1 for the likeliest.
 * Grids find copies of the whole picture in any orientation, and keypoints find crops. */
float suspicion_by_grids(const colour_grid *first, const colour_grid *second);
float suspicion_by_keypoints(const query_picture *first, const keypoints *second);

/* For pictures whose files are not kept. It confirms only pictures that are whole, unmirrored and
 * rich in keypoints, most of which agree. */
copy_verdict copies_compare_stored(const query_picture *first, const keypoints *second);

#endif
