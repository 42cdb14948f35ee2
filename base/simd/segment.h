/* Segments: 16 bytes, the widest unit that every level shuffles in one instruction. */
#ifndef PIVOTDB_SEGMENT_H
#define PIVOTDB_SEGMENT_H

#include "base/simd/vector.h"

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

/* Segment i of the result is segment `which` of parts[i]. */
ALWAYS_INLINE vu16 vector_gather_segments(const vu16 parts[SEGMENTS], size_t which)
{
#if defined(SIMD_AVX512)
    const native lanes = (native)((vu64){0, 1, 8, 9, 0, 1, 8, 9} + 2 * which);
    return (vu16)_mm512_mask_blend_epi64(
        0xf0, _mm512_permutex2var_epi64((native)parts[0], lanes, (native)parts[1]),
        _mm512_permutex2var_epi64((native)parts[2], lanes, (native)parts[3]));
#elif defined(SIMD_AVX2)
    const vu64 a = (vu64)parts[0], b = (vu64)parts[1];
    return (vu16)(which ? __builtin_shufflevector(a, b, 2, 3, 6, 7)
                        : __builtin_shufflevector(a, b, 0, 1, 4, 5));
#else
    (void)which;
    return parts[0];
#endif
}

/* Within each segment, picks 8 lanes: 0 to 7 are those of `a`, and 8 to 15 those of `b`. */
#define PICK_IN_SEGMENTS(a, b, ...) __builtin_shufflevector(a, b, PICK_IN_ALL(__VA_ARGS__))
#define PICK_LANE(at, lane)                                                                        \
    ((at)*SEGMENT_LANES + (lane) % SEGMENT_LANES + (lane) / SEGMENT_LANES * LANES_16)
#define PICK_IN(at, a, b, c, d, e, f, g, h)                                                        \
    PICK_LANE(at, a), PICK_LANE(at, b), PICK_LANE(at, c), PICK_LANE(at, d), PICK_LANE(at, e),      \
        PICK_LANE(at, f), PICK_LANE(at, g), PICK_LANE(at, h)
#if VECTOR_BYTES == 64
#define PICK_IN_ALL(...)                                                                           \
    PICK_IN(0, __VA_ARGS__), PICK_IN(1, __VA_ARGS__), PICK_IN(2, __VA_ARGS__),                     \
        PICK_IN(3, __VA_ARGS__)
#elif VECTOR_BYTES == 32
#define PICK_IN_ALL(...) PICK_IN(0, __VA_ARGS__), PICK_IN(1, __VA_ARGS__)
#else
#define PICK_IN_ALL(...) PICK_IN(0, __VA_ARGS__)
#endif

#endif
