/* Hamming distances, a signature in each 64-bit lane. */
#include "index/identify/hamming.h"

#include "base/simd/vector.h"

/* Few are near, and which is hard to predict, so they are listed without a branch where the level
 * can, and their distances are taken again. */
static uint32_t list_near(uint32_t *out, const uint8_t *signatures, uint32_t count, uint64_t wanted,
                          uint32_t limit)
{
    /* Distances are in the even 32-bit lanes. */
    const uint32_t even = (uint32_t)(0x5555 & ((UINT64_C(1) << LANES_32) - 1));
    uint32_t listed = 0;
    for (uint32_t first = 0; first < count; first += LANES_64) {
        const vu64 stored = (vu64)vector_load(signatures + first * sizeof(uint64_t));
        const uint32_t near = vector_at_most_u32((vu32)vector_count_bits(stored ^ wanted), limit);
        listed += vector_list_bits(out + listed, near & even, 2 * first);
    }
    while (listed > 0 && out[listed - 1] / 2 >= count)
        listed--;
    for (uint32_t index = 0; index < listed; index++) {
        const uint32_t place = out[index] / 2;
        const uint64_t apart = load_u64(signatures + place * sizeof(uint64_t)) ^ wanted;
        out[index] = place << DISTANCE_BITS | (uint32_t)__builtin_popcountll(apart);
    }
    return listed;
}

/* Two vectors of distances travel together, in the halves of the lanes. */
static void nearest(uint32_t *out, const signature_list *query, const keypoint *points,
                    uint32_t count)
{
    enum { VECTORS = 4 };
    for (size_t first = 0; first < query->count; first += VECTORS * (size_t)LANES_64) {
        vu64 low[VECTORS], high[VECTORS];
        vu32 least[VECTORS / 2] = {~(vu32){0}, ~(vu32){0}};
        for (size_t part = 0; part < VECTORS; part++) {
            low[part] = (vu64)vector_load(&query->halves[0][first + part * LANES_64]);
            high[part] = (vu64)vector_load(&query->halves[1][first + part * LANES_64]);
        }
        for (uint32_t index = 0; index < count; index++) {
            vu64 apart[VECTORS];
            for (size_t part = 0; part < VECTORS; part++)
                apart[part] = vector_count_bits(low[part] ^ points[index].signature[0]) +
                              vector_count_bits(high[part] ^ points[index].signature[1]);
            for (size_t pair = 0; pair < VECTORS / 2; pair++) {
                const vu64 both = apart[2 * pair] << NEAREST_SHIFT | apart[2 * pair + 1]
                                                                         << (32 + NEAREST_SHIFT);
                least[pair] = vector_min_u32(least[pair], (vu32)both | index);
            }
        }
        for (size_t part = 0; part < VECTORS; part++)
            for (size_t lane = 0; lane < LANES_64; lane++)
                out[first + part * LANES_64 + lane] = least[part / 2][2 * lane + part % 2];
    }
}

const struct hamming_kernels SIMD_NAME(hamming_kernels) = {.list_near = list_near,
                                                           .nearest = nearest};
