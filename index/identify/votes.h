/* From the hits in the inverted file to a shortlist of views that are worth verifying. */
#ifndef PIVOTDB_VOTES_H
#define PIVOTDB_VOTES_H

#include "index/identify/picture.h"

#ifndef P_HIT
#define P_HIT 16
#endif
enum { MAX_HIT_DISTANCE = P_HIT }; /* of 64 bits */

/* Writes the numbers of the views with the best votes, best first. `count` comes in as the room in
 * `out`. Hits name views below `view_count`. */
status votes_shortlist(uint32_t *out, uint32_t *count, const query_picture *picture, span hits,
                       uint32_t view_count);

#endif
