/* The graph of a pool. Node 0 is the query, and node i + 1 is hit i. It is built from ranks alone,
 * so it serves any descriptor and scale. */
#include "index/rerank.h"

#include <stdlib.h>

/* Chosen on the training half of the Princeton Shape Benchmark. */
enum { AVERAGED_RANKS = 8, AVERAGING_ROUNDS = 2 };
static const double least_factor = 0.2; /* for a member whose links are all the query's */

enum { NODES = RERANK_POOL + 1, ROW_LENGTH = ROUND_UP(NODES, 4) };

typedef struct {
    float of[NODES][ROW_LENGTH];
} link_table;

typedef struct {
    size_t count;
    uint8_t ranks[NODES][NODES]; /* of the column in the row's list; a node's own is 0 */
    link_table links[2];
} graph;

static void rank_neighbours(uint8_t ranks[NODES], const hit *pool, size_t count, size_t member,
                            const neighbour_list *list, uint64_t own_id)
{
    uint8_t rank = 1;
    bool query_placed = false;
    for (size_t place = 0; place < list->count; place++) {
        if (list->ids[place] == own_id)
            continue;
        if (!query_placed && pool[member].distance <= list->distances[place]) {
            ranks[0] = rank++;
            query_placed = true;
        }
        size_t other = 0;
        while (other < count && pool[other].id != list->ids[place])
            other++;
        if (other < count)
            ranks[other + 1] = rank;
        rank++;
    }
    if (!query_placed)
        ranks[0] = rank;
}

/* Falls from 1 at rank 0 to nothing at rank `end`. */
static float closeness(uint8_t rank, uint8_t end)
{
    return rank < end ? (float)(end - rank) / (float)end : 0;
}

/* A node's links to those within `end` ranks, which sum to 1. It always has one to itself. */
static void link_node(float out[ROW_LENGTH], const graph *self, size_t node, uint8_t end)
{
    float total = 0;
    for (size_t other = 0; other < self->count; other++) {
        out[other] = closeness(self->ranks[node][other], end) *
                     closeness(self->ranks[other][node], RERANK_NEIGHBOURS);
        total += out[other];
    }
    for (size_t other = 0; other < self->count; other++)
        out[other] /= total;
}

static void average(link_table *restrict out, const link_table *restrict in, const graph *self)
{
    memset(out, 0, sizeof *out);
    for (size_t node = 0; node < self->count; node++) {
        float shares[ROW_LENGTH];
        link_node(shares, self, node, AVERAGED_RANKS);
        for (size_t other = 0; other < self->count; other++)
            if (shares[other] > 0)
                for (size_t column = 0; column < ROW_LENGTH; column++)
                    out->of[node][column] += shares[other] * in->of[other][column];
    }
}

/* Jaccard's index. */
static double overlap(const float *a, const float *b, size_t count)
{
    double common = 0, either = 0;
    for (size_t index = 0; index < count; index++) {
        common += MIN(a[index], b[index]);
        either += MAX(a[index], b[index]);
    }
    return common / either;
}

status rerank_pool(hit *pool, const neighbour_list *const *lists, size_t count, uint64_t own_id,
                   const metric *distance)
{
    graph *const self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    self->count = count + 1;
    memset(self->ranks, UINT8_MAX, sizeof self->ranks);
    for (size_t node = 0; node <= count; node++) {
        if (node > 0)
            rank_neighbours(self->ranks[node], pool, count, node - 1, lists[node - 1], own_id);
        self->ranks[0][node] = (uint8_t)node;
        self->ranks[node][node] = 0;
    }

    for (size_t node = 0; node <= count; node++)
        link_node(self->links[0].of[node], self, node, RERANK_NEIGHBOURS);
    for (size_t round = 0; round < AVERAGING_ROUNDS; round++)
        average(&self->links[(round + 1) % 2], &self->links[round % 2], self);

    const link_table *const links = &self->links[AVERAGING_ROUNDS % 2];
    for (size_t member = 0; member < count; member++) {
        const double shared = overlap(links->of[0], links->of[member + 1], self->count);
        pool[member].distance =
            key_of_number(distance, key_number(distance, pool[member].distance) *
                                        (1 - (1 - least_factor) * shared));
    }
    free(self);
    return STATUS_OK;
}
