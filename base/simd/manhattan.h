/* L1 distances from one run of bytes, held in vectors, to many that lie `stride` bytes apart. */
#ifndef PIVOTDB_MANHATTAN_H
#define PIVOTDB_MANHATTAN_H

#include "base/simd/vector.h"

ALWAYS_INLINE vu64 byte_differences(const vu8 *view, size_t vectors, const uint8_t *probe)
{
    vu64 sums = {0};
    for (size_t i = 0; i < vectors; i++)
        sums += vector_sad(view[i], vector_load(probe + i * VECTOR_BYTES));
    return sums;
}

/* No total passes 16 bits, so four travel in one lane. */
ALWAYS_INLINE void byte_distances(uint32_t *out, const vu8 *view, size_t vectors,
                                  const uint8_t *probes, size_t stride, size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        vu64 packed = {0};
        for (size_t turn = 0; turn < 4; turn++)
            packed |= byte_differences(view, vectors, probes + (i + turn) * stride) << 16 * turn;
        const uint64_t totals = vector_sum_u64(packed);
        for (size_t turn = 0; turn < 4; turn++)
            out[i + turn] = (uint16_t)(totals >> 16 * turn);
    }
    for (; i < count; i++)
        out[i] = (uint32_t)vector_sum_u64(byte_differences(view, vectors, probes + i * stride));
}

#endif
