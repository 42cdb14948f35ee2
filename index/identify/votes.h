/* From the hits in the inverted file to a shortlist of views that are worth verifying. */
#ifndef PIVOTDB_VOTES_H
#define PIVOTDB_VOTES_H

#include "index/identify/picture.h"

/* Of 64 bits. A small collection can afford more hits by chance, for the sake of the true ones. */
enum { HIT_DISTANCE = 18, MAX_HIT_DISTANCE = 22 };

enum { MAX_SHORTLIST = 32768 };

/* Writes the numbers of the views with the best votes, best first. `count` comes in as the room in
 * `out`. Hits name views below `view_count`. */
status votes_shortlist(uint32_t *out, uint32_t *count, const query_picture *picture, span hits,
                       uint32_t view_count);

#endif
