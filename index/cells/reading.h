/* Reading the cells of a space, nearest centroid first, and scoring their points for one query.
 * Points have *positions*, in the order in which they were read. */
#ifndef PIVOTDB_READING_H
#define PIVOTDB_READING_H

#include "index/cells/scorer.h"
#include "index/cells/scores.h"
#include "index/search.h"

/* The cells of one space. */
typedef struct {
    const cell_space *space;
    cell_store store;
    uint32_t count;
    const span *sheets;
} cell_list;

/* The cells that serve a search: those of a space, and for a vector those of a second role. */
typedef struct {
    cell_space space;
    cell_list lists[2];
    uint64_t point_count;
    uint32_t cell_count;                        /* of both */
    const feature_layout *layouts[TAG_LAYOUTS]; /* NULL for objects that are not searched */
    bool selective;        /* some members may be of those, or fail the filter */
    uint64_t object_count; /* of the kinds that the space holds */
    double mean_views;     /* of an object */
} cell_index;

static inline const feature_layout *tag_layout(uint64_t tag, const cell_index *cells)
{
    return cells->layouts[tag >> TAG_LAYOUT_SHIFT];
}

static inline bool tag_takes_part(uint64_t tag, const cell_index *cells, const collection *objects)
{
    return tag_layout(tag, cells) && collection_passes(objects, tag_id(tag));
}

/* Starts zeroed but for the first two members. */
typedef struct {
    const cell_index *cells;
    const collection *objects;
    const point_scorer *scorer;
    score_list centroids;
    buffer waiting;  /* a heap of score << 32 | number, of the cells that come next */
    uint32_t queued; /* the cells that have been in it: all with scores below `next_score` */
    uint32_t next_score;
    uint32_t last_score; /* of the centroid of the last cell that was read */
    buffer read;         /* the tags and the last position of each cell that has been read */
    uint64_t earlier;    /* points that were read before the last start */
    score_list points;   /* DISTANCE_NONE where the object does not take part */
} cell_reading;

/* Scores the centroids, and forgets what has been read. The scorer must outlive the reading. */
status reading_start(cell_reading *self, const point_scorer *scorer);

/* Reads whole cells until about `wanted` points have scores, or all have. */
status reading_advance(cell_reading *self, double wanted);
bool reading_is_complete(const cell_reading *self);

/* The mean score of some centroids, near or far. */
double reading_usual_score(const cell_reading *self);

/* The tags at some positions, which rise. */
enum { READING_TAGS_MAX = 128 };
void reading_tags(uint64_t *out, const cell_reading *self, const uint32_t *positions, size_t count);

void reading_free(cell_reading *self);

#endif
