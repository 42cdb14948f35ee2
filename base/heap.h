/* A binary min-heap of 64-bit keys in a buffer. */
#ifndef PIVOTDB_HEAP_H
#define PIVOTDB_HEAP_H

#include "base/bytes.h"

static inline size_t heap_count(const buffer *heap)
{
    return heap->size / sizeof(uint64_t);
}

/* The heap is not empty. */
static inline uint64_t heap_least(const buffer *heap)
{
    return load_u64(heap->data);
}

static inline status heap_push(buffer *heap, uint64_t key)
{
    size_t at = heap_count(heap);
    if (!buffer_extend(heap, sizeof key))
        return FAIL_MEMORY();
    uint64_t *const keys = (uint64_t *)heap->data;
    for (; at > 0 && keys[(at - 1) / 2] > key; at = (at - 1) / 2)
        keys[at] = keys[(at - 1) / 2];
    keys[at] = key;
    return STATUS_OK;
}

/* Puts `key` at the place `at` of a heap of `count`, or below it. */
static inline void heap_sink(uint64_t *keys, size_t count, size_t at, uint64_t key)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && keys[child + 1] < keys[child];
        if (keys[child] >= key)
            break;
        keys[at] = keys[child];
    }
    keys[at] = key;
}

/* The heap is not empty. */
static inline uint64_t heap_pop(buffer *heap)
{
    uint64_t *const keys = (uint64_t *)heap->data;
    heap->size -= sizeof *keys;
    const uint64_t least = keys[0];
    heap_sink(keys, heap_count(heap), 0, keys[heap_count(heap)]);
    return least;
}

#endif
