/* Scoring all points for each centroid, and dealing them out by those scores. */
#include "index/cells/clustering.h"

#include "index/cells/points.h"
#include "index/cells/scorer.h"

#include <stdlib.h>

enum { HALVING_ROUNDS = 3 };

void clustering_centre(clustering *self, uint32_t cluster)
{
    float sums[VECTOR_MAX_DIMENSIONS + 1];
    size_t count = 0;
    memset(sums, 0, (self->space->coordinates + 1) * sizeof *sums);
    for (size_t item = 0; item < self->clusters.size; item++) {
        if (self->clusters.data[item] == cluster) {
            points_add_to_sums(sums, self->space, clustering_point(self, item));
            count++;
        }
    }
    points_round_mean(self->centroids[cluster], self->space, sums, MAX(count, 1));
    self->changed[cluster] = true;
}

/* The scores of all points for a cluster's centroid, once score_all has run. */
static uint32_t *scores_for(const clustering *self, uint32_t cluster)
{
    return (uint32_t *)self->scores.data + cluster * ROUND_UP(self->clusters.size, TILE_CODES);
}

static status score_all(clustering *self)
{
    const size_t count = self->clusters.size, stride = ROUND_UP(count, TILE_CODES);
    const uint8_t *const packed =
        scorer_pack_points(&self->packed, self->space, self->points.data, count);
    if (!packed || !buffer_reserve(&self->scores, self->cluster_count * stride * sizeof(uint32_t)))
        return FAIL_MEMORY();
    for (uint32_t cluster = 0; cluster < self->cluster_count; cluster++) {
        point_scorer scorer;
        scorer_of_centroid(&scorer, self->space, self->centroids[cluster]);
        scorer_run_points(scores_for(self, cluster), &scorer, packed, count);
    }
    return STATUS_OK;
}

typedef struct {
    double preference; /* for the second half */
    size_t item;
} leaning;

static int compare_leanings(const void *left, const void *right)
{
    const leaning *const a = left, *const b = right;
    if (a->preference != b->preference)
        return a->preference < b->preference ? -1 : 1;
    return a->item < b->item ? -1 : 1;
}

/* A round of 2-means that cuts at the median, so that even equal points are parted. */
static status cut_at_median(clustering *self)
{
    const size_t count = self->clusters.size;
    TRY(score_all(self));
    if (!buffer_reserve(&self->order, count * sizeof(leaning)))
        return FAIL_MEMORY();
    leaning *const order = (leaning *)self->order.data;
    for (size_t item = 0; item < count; item++)
        order[item] = (leaning){score_number(self->space, scores_for(self, 0)[item]) -
                                    score_number(self->space, scores_for(self, 1)[item]),
                                item};
    qsort(order, count, sizeof *order, compare_leanings);
    for (size_t rank = 0; rank < count; rank++)
        self->clusters.data[order[rank].item] = rank >= count / 2;
    return STATUS_OK;
}

status clustering_halve(clustering *self)
{
    /* The oldest and the newest point are the first centroids. */
    memset(self->clusters.data, CLUSTERS_MAX, self->clusters.size);
    self->clusters.data[0] = 0;
    self->clusters.data[self->clusters.size - 1] = 1;
    self->cluster_count = 2;
    for (uint32_t round = 0;; round++) {
        clustering_centre(self, 0);
        clustering_centre(self, 1);
        if (round == HALVING_ROUNDS)
            return STATUS_OK;
        TRY(cut_at_median(self));
    }
}

status clustering_reassign(clustering *self, size_t most)
{
    bool changed[CLUSTERS_MAX] = {0};
    size_t sizes[CLUSTERS_MAX] = {0};
    TRY(score_all(self));
    if (!buffer_reserve(&self->order, self->clusters.size))
        return FAIL_MEMORY();
    for (size_t item = 0; item < self->clusters.size; item++) {
        const uint32_t home = self->clusters.data[item];
        uint32_t nearest = home;
        for (uint32_t cluster = 0; cluster < self->cluster_count; cluster++)
            nearest = scores_for(self, cluster)[item] < scores_for(self, nearest)[item] ? cluster
                                                                                        : nearest;
        if (nearest != home)
            changed[home] = changed[nearest] = true;
        if (++sizes[nearest] > most)
            return STATUS_OK;
        self->order.data[item] = (uint8_t)nearest;
    }
    memcpy(self->clusters.data, self->order.data, self->clusters.size);
    for (uint32_t cluster = 0; cluster < self->cluster_count; cluster++)
        if (changed[cluster])
            clustering_centre(self, cluster);
    return STATUS_OK;
}

void clustering_free(clustering *self)
{
    buffer_free(&self->points);
    buffer_free(&self->clusters);
    buffer_free(&self->packed);
    buffer_free(&self->scores);
    buffer_free(&self->order);
}
