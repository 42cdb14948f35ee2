/* Rounds of k-means over the points of a few cells, in memory. */
#ifndef PIVOTDB_CLUSTERING_H
#define PIVOTDB_CLUSTERING_H

#include "index/cells/space.h"

enum { CLUSTERS_MAX = 16 };

/* Starts zeroed but for `space`. The caller fills `points` and `clusters`, and sets the centroids.
 */
typedef struct {
    const cell_space *space;
    buffer points;   /* followed by room for POINTS_PADDING */
    buffer clusters; /* a uint8_t for each point */
    uint32_t cluster_count;
    uint8_t centroids[CLUSTERS_MAX][CENTROID_MAX_SIZE];
    bool changed[CLUSTERS_MAX];   /* its centroid has been set anew */
    buffer packed, scores, order; /* scratch */
} clustering;

static inline const uint8_t *clustering_point(const clustering *self, size_t item)
{
    return self->points.data + item * self->space->point_size;
}

/* Sets a cluster's centroid to the mean of its points, or to zeroes. */
void clustering_centre(clustering *self, uint32_t cluster);

/* Divides the points, of which there are at least two, evenly between clusters 0 and 1. */
status clustering_halve(clustering *self);

/* Moves each point to its nearest centroid, and centres the clusters that this changes. It moves
 * none if one cluster would get more than `most`: the points are then more alike than rounded
 * centroids can tell. */
status clustering_reassign(clustering *self, size_t most);

void clustering_free(clustering *self);

#endif
