/* Segments: 16 bytes, the widest unit that every level shuffles in one instruction. */
#ifndef PIVOTDB_SEGMENT_H
#define PIVOTDB_SEGMENT_H

#include "descriptors/simd/vector.h"

typedef uint16_t segment __attribute__((vector_size(16)));
enum { SEGMENTS = VECTOR_BYTES / sizeof(segment), SEGMENT_LANES = 8 };

ALWAYS_INLINE segment segment_load(const void *from)
{
    segment value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* The first SEGMENTS of `parts`, joined without a trip through memory. */
ALWAYS_INLINE vu8 vector_of_segments(const segment *parts)
{
#if defined(SIMD_AVX512)
    const __m256i low = _mm256_set_m128i((__m128i)parts[1], (__m128i)parts[0]);
    const __m256i high = _mm256_set_m128i((__m128i)parts[3], (__m128i)parts[2]);
    return (vu8)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#elif defined(SIMD_AVX2)
    return (vu8)_mm256_set_m128i((__m128i)parts[1], (__m128i)parts[0]);
#else
    return (vu8)parts[0];
#endif
}

ALWAYS_INLINE vu8 vector_repeat(segment part)
{
#if defined(SIMD_AVX512)
    return (vu8)_mm512_broadcast_i32x4((__m128i)part);
#else
    return vector_of_segments((const segment[]){part, part});
#endif
}

/* Each lane becomes the lane of its own segment of `tables` that its index, below 8, names. */
ALWAYS_INLINE vu16 vector_lookup(vu16 tables, vu16 indices)
{
#if defined(X86)
    return (vu16)X86(shuffle_epi8)((native)tables, (native)(indices * 0x202 + 0x100));
#elif defined(SIMD_NEON)
    return (vu16)vqtbl1q_u8((vu8)tables, (vu8)(indices * 0x202 + 0x100));
#else
    vu16 found = {0};
    for (size_t lane = 0; lane < LANES_16; lane++)
        found[lane] = tables[indices[lane]];
    return found;
#endif
}

/* Lane i is table[indices[i]]. The indices are below 8. */
ALWAYS_INLINE segment segment_lookup(segment table, segment indices)
{
#if defined(X86)
    return (segment)_mm_shuffle_epi8((__m128i)table, (__m128i)(indices * 0x202 + 0x100));
#else
    return vector_lookup(table, indices);
#endif
}

#endif
