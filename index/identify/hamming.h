/* The loops that compare signatures: how many of their bits differ. */
#ifndef PIVOTDB_HAMMING_H
#define PIVOTDB_HAMMING_H

#include "base/simd/simd.h"
#include "descriptors/keypoints/keypoints.h"

enum {
    SIGNATURE_BLOCK = 32, /* signatures that `nearest` takes at once, at the widest level */
    NEAREST_SHIFT = 16,
    DISTANCE_BITS = 8
};

/* The signatures of a query, half by half, so that a vector holds several. */
typedef struct {
    _Alignas(CACHE_LINE) uint64_t halves[2][ROUND_UP(KEYPOINTS_OF_QUERY, SIGNATURE_BLOCK)];
    uint32_t count;
} signature_list;

struct hamming_kernels {
    /* Lists the 64-bit signatures within `limit` of `wanted`, each as its place above DISTANCE_BITS
     * of its distance, and returns how many. It works in whole vectors, so it needs a cache line
     * more of both `out` and `signatures`. */
    uint32_t (*list_near)(uint32_t *out, const uint8_t *signatures, uint32_t count, uint64_t wanted,
                          uint32_t limit);
    /* For each of the query's signatures, the distance of the nearest keypoint, shifted left by
     * NEAREST_SHIFT, and its number. `out` has room for whole blocks. */
    void (*nearest)(uint32_t *out, const signature_list *query, const keypoint *points,
                    uint32_t count);
};
SIMD_DECLARE(hamming_kernels)

#endif
