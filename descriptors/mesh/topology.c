/* Finds equal places, and then equal edges, with a hash table. */
#include "descriptors/mesh/topology.h"

#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    uint32_t words[3];
} table_key;

typedef table_key key_maker(const void *from, size_t item);

/* Sets each entry of `first` to the number of the first item that has the same key. */
static status find_firsts(uint32_t *first, size_t count, key_maker *key_of, const void *from)
{
    size_t mask = 3;
    while (mask < 2 * count)
        mask = 2 * mask + 1;
    uint32_t *const slots = calloc(mask + 1, sizeof *slots); /* an item's number plus one */
    if (!slots)
        return FAIL_MEMORY();
    for (size_t item = 0; item < count; item++) {
        const table_key key = key_of(from, item);
        size_t slot = XXH3_64bits_withSeed(&key, sizeof key, (uintptr_t)slots) & mask;
        while (slots[slot] &&
               memcmp(key_of(from, slots[slot] - 1).words, key.words, sizeof key) != 0)
            slot = (slot + 1) & mask;
        slots[slot] = slots[slot] ? slots[slot] : (uint32_t)item + 1;
        first[item] = slots[slot] - 1;
    }
    free(slots);
    return STATUS_OK;
}

static table_key place_key(const void *from, size_t vertex)
{
    const float *const at = (const float *)from + 3 * vertex;
    table_key key;
    memcpy(&key, (float[]){at[0] + 0.0F, at[1] + 0.0F, at[2] + 0.0F}, sizeof key); /* -0 is 0 */
    return key;
}

static table_key edge_key(const void *from, size_t edge)
{
    const uint32_t start = ((const uint32_t *)from)[edge],
                   end = ((const uint32_t *)from)[next_corner(edge)];
    return (table_key){{MIN(start, end), MAX(start, end), 0}};
}

/* Where more than two edges coincide they are paired in order, so only an odd one is left over.
 * `first` is used up: the entry of a group's first edge comes to hold the one that is waiting. */
static void pair_edges(uint32_t *twins, uint32_t *first, size_t count)
{
    for (uint32_t edge = 0; edge < count; edge++) {
        uint32_t *const waiting = &first[first[edge]];
        twins[edge] = *waiting == edge ? NO_EDGE : *waiting;
        if (twins[edge] != NO_EDGE)
            twins[twins[edge]] = edge;
        *waiting = twins[edge] == NO_EDGE ? edge : NO_EDGE;
    }
}

status topology_find(topology *out, const mesh *shape)
{
    const size_t corners = 3 * (size_t)shape->triangle_count;
    uint32_t *const first = calloc(MAX(corners, shape->vertex_count), sizeof *first);
    *out = (topology){calloc(corners, sizeof *out->joints), calloc(corners, sizeof *out->twins)};
    status result = first && out->joints && out->twins
                        ? find_firsts(first, shape->vertex_count, place_key, shape->positions)
                        : FAIL_MEMORY();
    for (size_t i = 0; result == STATUS_OK && i < corners; i++)
        out->joints[i] = first[shape->triangles[i]];
    if (result == STATUS_OK)
        result = find_firsts(first, corners, edge_key, out->joints);
    if (result == STATUS_OK)
        pair_edges(out->twins, first, corners);
    else
        topology_free(out);
    free(first);
    return result;
}

void topology_free(topology *joins)
{
    free(joins->joints);
    free(joins->twins);
    *joins = (topology){0};
}
