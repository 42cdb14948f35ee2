/* k-means on items of which only the distances are known. */
#ifndef PIVOTDB_CLUSTER_H
#define PIVOTDB_CLUSTER_H

#include "index/features.h"

enum { CLUSTER_MAX_ITEMS = 128 };

typedef struct {
    uint32_t count;
    uint32_t at[CLUSTER_MAX_ITEMS][CLUSTER_MAX_ITEMS];
} distance_table;

typedef struct {
    uint32_t count;                /* none of them is empty */
    uint8_t of[CLUSTER_MAX_ITEMS]; /* each item's cluster */
    uint8_t central[MAX_PIVOTS];   /* each cluster's item nearest its centre */
} clustering;

/* Makes `wanted` clusters, or one for each different item if there are fewer. The first cluster
 * grows from the most outlying item. */
void cluster_items(clustering *out, const distance_table *table, uint32_t wanted);

#endif
