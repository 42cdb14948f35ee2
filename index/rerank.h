/* Re-ranking by shared neighbours, after Zhong, Zheng, Cao and Li's k-reciprocal encoding (2017).
 *
 * The query's nearest objects form a *pool*. Two members are linked as strongly as each ranks the
 * other high in its own list of neighbours. Links are averaged over near neighbours, and a member's
 * distance then shrinks by the share of its links that it has in common with the query. Distances
 * only shrink, and only in the pool, so the order is the same however many results are asked for.
 */
#ifndef PIVOTDB_RERANK_H
#define PIVOTDB_RERANK_H

#include "index/ranking.h"

enum { RERANK_POOL = 100, RERANK_NEIGHBOURS = 16 };

/* An object's nearest others, nearest first. */
typedef struct {
    uint64_t id;
    uint64_t ids[RERANK_NEIGHBOURS];
    uint32_t distances[RERANK_NEIGHBOURS];
    uint32_t count;
} neighbour_list;

/* Changes the distances of the pool: `count` hits, at most RERANK_POOL and nearest first, of which
 * hit i has lists[i]. The query takes its place in each list by its distance. If it is a stored
 * object, `own_id` keeps it from counting twice. */
status rerank_pool(hit *pool, const neighbour_list *const *lists, size_t count, uint64_t own_id,
                   const metric *distance);

#endif
