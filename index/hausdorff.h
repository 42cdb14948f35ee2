/* Stage 3: the exact distance between the views of a query and those of one object, from as few
 * full view distances as the bounds allow.
 *
 * The table keeps a lower bound on every entry of the table of view distances, and the least
 * distance measured so far in each row and column. Sketches and codes give the first bounds. Where
 * they leave a line with many more open entries than the other side has pivots, the pivots are
 * measured, and the triangle inequality raises the bounds of the whole line. */
#ifndef PIVOTDB_HAUSDORFF_H
#define PIVOTDB_HAUSDORFF_H

#include "index/query.h"

/* Starts zeroed, and is reused from one object to the next. */
typedef struct {
    const query *asked;
    const features *object;
    bound_table bounds;
    float looseness; /* about how far above its first bound an entry can be; or infinity */
    line_minima measured;
    uint32_t *pivoted[2]; /* whether each line has had its pivots measured */
    uint64_t distances;   /* full view distances computed, over all objects */
    buffer memory;
} hausdorff_table;

/* `sketches` are the object's fine ones, from its block, or zeroes. */
status hausdorff_begin(hausdorff_table *self, const query *asked, const features *object,
                       const view_sketches *sketches);

/* The same, but computes every distance at once and uses no bound. It may stop once the query's
 * measure is known to be above `limit`. */
status hausdorff_scan(hausdorff_table *self, const query *asked, const features *object,
                      uint32_t limit);

/* Whether hausdorff_begin is the quicker of the two ways to the query's measure. `near` says that
 * the object is likely to be within the limit, or close to it. */
bool hausdorff_bounds_pay(const query *asked, const features *object, const view_sketches *sketches,
                          bool near);

void hausdorff_free(hausdorff_table *self);

/* Each of these returns the exact value if it is at most `limit`, or else some value above. */

/* The query's measure. */
uint32_t hausdorff_distance(hausdorff_table *self, uint32_t limit);
/* The distance from one stored view to the nearest view of the query. */
uint32_t hausdorff_view_distance(hausdorff_table *self, uint32_t place, uint32_t limit);

typedef struct {
    uint32_t place[2]; /* of the query's view and of the stored one */
} view_pair;

/* The closest pair. Ties go to the lower view numbers, the stored one first. Not after
 * hausdorff_scan. */
view_pair hausdorff_closest(hausdorff_table *self);

/* The closest pair with the stored view at `place`. It begins no table, so its cost does not grow
 * with the object's views. */
view_pair hausdorff_closest_to(hausdorff_table *self, const query *asked, const features *object,
                               uint32_t place);

#endif
