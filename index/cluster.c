/* Lloyd's k-means without coordinates. An item's squared distance to a cluster's centre is its mean
 * squared distance to the members, less half the mean squared distance between members. */
#include "index/cluster.h"

#include <math.h>

enum { MAX_ROUNDS = 32 };

static uint32_t most_outlying(const distance_table *table)
{
    uint32_t chosen = 0;
    uint64_t greatest = 0;
    for (uint32_t item = 0; item < table->count; item++) {
        uint64_t sum = 0;
        for (uint32_t other = 0; other < table->count; other++)
            sum += table->at[item][other];
        if (sum > greatest) {
            greatest = sum;
            chosen = item;
        }
    }
    return chosen;
}

/* Each new seed is the item farthest from the seeds so far. */
static void seed(clustering *out, const distance_table *table, uint32_t wanted)
{
    uint32_t nearest[CLUSTER_MAX_ITEMS];
    memset(nearest, 0xff, sizeof nearest);
    out->count = 0;
    for (uint32_t next = most_outlying(table); out->count < wanted && nearest[next] > 0;) {
        const uint32_t *const distances = table->at[next];
        for (uint32_t item = 0; item < table->count; item++) {
            if (distances[item] < nearest[item]) {
                nearest[item] = distances[item];
                out->of[item] = (uint8_t)out->count;
            }
        }
        out->central[out->count++] = (uint8_t)next;
        for (uint32_t item = 0; item < table->count; item++)
            next = nearest[item] > nearest[next] ? item : next;
    }
}

/* Each item's squared distance to the centre of one cluster. */
static void measure_centre(double *out, const clustering *clusters, const distance_table *table,
                           uint32_t cluster)
{
    double members = 0, spread = 0;
    memset(out, 0, table->count * sizeof *out);
    for (uint32_t member = 0; member < table->count; member++) {
        if (clusters->of[member] != cluster)
            continue;
        members++;
        for (uint32_t item = 0; item < table->count; item++)
            out[item] += (double)table->at[member][item] * table->at[member][item];
    }
    for (uint32_t member = 0; member < table->count; member++)
        spread += clusters->of[member] == cluster ? out[member] : 0;
    for (uint32_t item = 0; item < table->count; item++)
        out[item] = (out[item] - spread / (2 * members)) / members;
}

/* Finds the central items, then moves each other item to its nearest centre. */
static bool reassign(clustering *clusters, const distance_table *table)
{
    uint8_t moved[CLUSTER_MAX_ITEMS] = {0};
    double nearest[CLUSTER_MAX_ITEMS], squared[CLUSTER_MAX_ITEMS];
    for (uint32_t cluster = 0; cluster < clusters->count; cluster++) {
        measure_centre(squared, clusters, table, cluster);
        double central = INFINITY;
        for (uint32_t item = 0; item < table->count; item++) {
            if (clusters->of[item] == cluster && squared[item] < central) {
                central = squared[item];
                clusters->central[cluster] = (uint8_t)item;
            }
            if (cluster == 0 || squared[item] < nearest[item]) {
                nearest[item] = squared[item];
                moved[item] = (uint8_t)cluster;
            }
        }
    }
    for (uint32_t cluster = 0; cluster < clusters->count; cluster++)
        moved[clusters->central[cluster]] = (uint8_t)cluster;
    const bool changed = memcmp(moved, clusters->of, table->count) != 0;
    memcpy(clusters->of, moved, table->count);
    return changed;
}

void cluster_items(clustering *out, const distance_table *table, uint32_t wanted)
{
    seed(out, table, wanted);
    for (uint32_t round = 0; round < MAX_ROUNDS && reassign(out, table);)
        round++;
}
