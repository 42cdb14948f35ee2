/* The vector vocabulary of the *.simd.c files.
 *
 * Vectors are the compiler's own types, so arithmetic, shifts and comparisons are plain operators.
 * The functions here are the operations that have no operator. The last branch of each is portable
 * C and defines what the others must compute. */
#ifndef PIVOTDB_VECTOR_H
#define PIVOTDB_VECTOR_H

#include "base/bytes.h"
#include "base/simd/simd.h"

#include <stddef.h>
#include <string.h>

#if defined(SIMD_AVX512)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define X86(operation) _mm512_##operation
typedef __m512i native;
#elif defined(SIMD_AVX2)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define X86(operation) _mm256_##operation
typedef __m256i native;
#elif defined(SIMD_NEON)
#include <arm_neon.h>
#define VECTOR_BYTES 16
#else
#define VECTOR_BYTES 16
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef uint8_t vu8 __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t vi8 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t vu16 __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t vi16 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vi32 __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vu64 __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vi64 __attribute__((vector_size(VECTOR_BYTES)));
typedef float vf32 __attribute__((vector_size(VECTOR_BYTES)));
typedef double vf64 __attribute__((vector_size(VECTOR_BYTES)));

enum { LANES_16 = VECTOR_BYTES / 2, LANES_32 = VECTOR_BYTES / 4, LANES_64 = VECTOR_BYTES / 8 };

/* Not memcpy, which GCC may turn into 16-byte copies through the stack. */
typedef uint8_t unaligned_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));

/* Loads and stores need no alignment. Cast to and from the lane type that is wanted. */
ALWAYS_INLINE vu8 vector_load(const void *from)
{
    return *(const unaligned_vector *)from;
}

ALWAYS_INLINE void vector_store(void *to, vu8 value)
{
    *(unaligned_vector *)to = value;
}

/* Defines a lane-wise choice between two vectors, as one instruction where there is one. */
#if defined(X86)
#define DEFINE_CHOICE(name, type, x86, neon, keeps_a)                                              \
    ALWAYS_INLINE type name(type a, type b)                                                        \
    {                                                                                              \
        return (type)X86(x86)((native)a, (native)b);                                               \
    }
#elif defined(SIMD_NEON)
#define DEFINE_CHOICE(name, type, x86, neon, keeps_a)                                              \
    ALWAYS_INLINE type name(type a, type b)                                                        \
    {                                                                                              \
        return neon(a, b);                                                                         \
    }
#else
#define DEFINE_CHOICE(name, type, x86, neon, keeps_a)                                              \
    ALWAYS_INLINE type name(type a, type b)                                                        \
    {                                                                                              \
        const type keep = (type)(keeps_a);                                                         \
        return (a & keep) | (b & ~keep);                                                           \
    }
#endif
DEFINE_CHOICE(vector_min_u8, vu8, min_epu8, vminq_u8, a < b)
DEFINE_CHOICE(vector_max_u8, vu8, max_epu8, vmaxq_u8, a > b)
DEFINE_CHOICE(vector_min_u16, vu16, min_epu16, vminq_u16, a < b)
DEFINE_CHOICE(vector_max_u16, vu16, max_epu16, vmaxq_u16, a > b)
DEFINE_CHOICE(vector_min_u32, vu32, min_epu32, vminq_u32, a < b)
DEFINE_CHOICE(vector_max_u32, vu32, max_epu32, vmaxq_u32, a > b)

/* For numbers only: the levels differ on NaN and on the sign of zero. */
ALWAYS_INLINE vf32 vector_min_f32(vf32 a, vf32 b)
{
#if defined(X86)
    return X86(min_ps)(a, b);
#elif defined(SIMD_NEON)
    return vminq_f32(a, b);
#else
    return (vf32)(((vi32)a & (a < b)) | ((vi32)b & ~(a < b)));
#endif
}

ALWAYS_INLINE vf32 vector_max_f32(vf32 a, vf32 b)
{
#if defined(X86)
    return X86(max_ps)(a, b);
#else
    return -vector_min_f32(-a, -b);
#endif
}

ALWAYS_INLINE vf32 vector_sqrt_f32(vf32 lanes)
{
#if defined(X86)
    return X86(sqrt_ps)(lanes);
#else
    for (size_t lane = 0; lane < LANES_32; lane++)
        lanes[lane] = __builtin_sqrtf(lanes[lane]);
    return lanes;
#endif
}

/* Each 64-bit lane gets the sum of the absolute differences of its eight bytes. */
ALWAYS_INLINE vu64 vector_sad(vu8 a, vu8 b)
{
#if defined(X86)
    return (vu64)X86(sad_epu8)((native)a, (native)b);
#elif defined(SIMD_NEON)
    return vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vabdq_u8(a, b))));
#else
    const vu16 bytes = (vu16)(vector_max_u8(a, b) - vector_min_u8(a, b));
    const vu32 pairs = (vu32)((bytes & 0xff) + (bytes >> 8));
    const vu64 quads = (vu64)((pairs & 0xffff) + (pairs >> 16));
    return (quads & 0xffffffff) + (quads >> 32);
#endif
}

/* Each 32-bit lane of `sum` gains the products of its two 16-bit lanes of `a` and `b`. */
ALWAYS_INLINE vi32 vector_dot_i16(vi32 sum, vi16 a, vi16 b)
{
#if defined(SIMD_AVX512)
    return (vi32)_mm512_dpwssd_epi32((native)sum, (native)a, (native)b);
#elif defined(SIMD_AVX2)
    return sum + (vi32)_mm256_madd_epi16((native)a, (native)b);
#elif defined(SIMD_NEON)
    return sum + vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#else
    const vi32 low_a = (vi32)((vu32)a << 16) >> 16, low_b = (vi32)((vu32)b << 16) >> 16;
    return sum + low_a * low_b + ((vi32)a >> 16) * ((vi32)b >> 16);
#endif
}

/* Each 32-bit lane of `sum` gains the products of its four bytes of `a`, which are at most 127, and
 * of `b`. */
ALWAYS_INLINE vi32 vector_dot_i8(vi32 sum, vu8 a, vi8 b)
{
#if defined(SIMD_AVX512)
    return (vi32)_mm512_dpbusd_epi32((native)sum, (native)a, (native)b);
#elif defined(SIMD_AVX2)
    return vector_dot_i16(sum, (vi16)_mm256_maddubs_epi16((native)a, (native)b), (vi16){0} + 1);
#else
    const vi16 even = (vi16)((vu16)a & 0xff) * ((vi16)((vu16)b << 8) >> 8);
    return vector_dot_i16(sum, even + (vi16)((vu16)a >> 8) * ((vi16)b >> 8), (vi16){0} + 1);
#endif
}

/* The same for any `a`, with `b` from -127 to 127. */
ALWAYS_INLINE vi32 vector_dot_i8_wide(vi32 sum, vu8 a, vi8 b)
{
#if defined(SIMD_AVX512)
    return vector_dot_i8(sum, a, b);
#else
    return vector_dot_i8(vector_dot_i8(sum, a & 127, b), a & 128, b);
#endif
}

/* The sums of neighbouring lanes: those of `a` in the lower half, and those of `b` in the upper. */
ALWAYS_INLINE vi32 vector_pair_sums(vi32 a, vi32 b)
{
#if VECTOR_BYTES == 64
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28,
                                   30) +
           __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
#elif VECTOR_BYTES == 32
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14) +
           __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
#else
    return __builtin_shufflevector(a, b, 0, 2, 4, 6) + __builtin_shufflevector(a, b, 1, 3, 5, 7);
#endif
}

/* LANES_64 numbers of 32 bits, each in a lane of 64. */
ALWAYS_INLINE vu64 vector_load_halves(const uint32_t *from)
{
#if defined(SIMD_AVX512)
    return (vu64)_mm512_cvtepu32_epi64(_mm256_loadu_si256((const void *)from));
#elif defined(SIMD_AVX2)
    return (vu64)_mm256_cvtepu32_epi64(_mm_loadu_si128((const void *)from));
#else
    return (vu64){from[0], from[1]};
#endif
}

/* LANES_64 floats, each as a double. */
ALWAYS_INLINE vf64 vector_load_floats(const uint8_t *from)
{
#if defined(SIMD_AVX512)
    return _mm512_cvtps_pd(_mm256_loadu_ps((const void *)from));
#elif defined(SIMD_AVX2)
    return _mm256_cvtps_pd(_mm_loadu_ps((const void *)from));
#else
    return (vf64){load_f32(from), load_f32(from + sizeof(float))};
#endif
}

/* The least of the even 32-bit lanes, and above it the least of the odd ones. */
ALWAYS_INLINE uint64_t vector_least_halves(vu32 lanes)
{
#define FOLD(...)                                                                                  \
    lanes = vector_min_u32(lanes,                                                                  \
                           (vu32)__builtin_shufflevector((vu64)lanes, (vu64)lanes, __VA_ARGS__))
#if VECTOR_BYTES == 64
    FOLD(4, 5, 6, 7, 0, 1, 2, 3);
    FOLD(2, 3, 0, 1, 6, 7, 4, 5);
    FOLD(1, 0, 3, 2, 5, 4, 7, 6);
#elif VECTOR_BYTES == 32
    FOLD(2, 3, 0, 1);
    FOLD(1, 0, 3, 2);
#else
    FOLD(1, 0);
#endif
#undef FOLD
    return ((vu64)lanes)[0];
}

/* Bit i is set if lane i is at most `limit`. */
ALWAYS_INLINE uint32_t vector_at_most_u32(vu32 lanes, uint32_t limit)
{
    const vu32 limits = (vu32){0} + limit;
#if defined(SIMD_AVX512)
    return _mm512_cmple_epu32_mask((native)lanes, (native)limits);
#elif defined(SIMD_AVX2)
    return (uint32_t)_mm256_movemask_ps((__m256)(lanes <= limits));
#else
    const vu32 bits = (vu32)(lanes <= limits) & (vu32){1, 2, 4, 8};
    return bits[0] | bits[1] | bits[2] | bits[3];
#endif
}

/* Bit i is set if byte i is zero. */
ALWAYS_INLINE uint64_t vector_zero_bytes(vu8 bytes)
{
#if defined(SIMD_AVX512)
    return _mm512_testn_epi8_mask((native)bytes, (native)bytes);
#elif defined(SIMD_AVX2)
    return (uint32_t)_mm256_movemask_epi8((native)(bytes == 0));
#else
    const vu64 bits = (vu64)(bytes == 0) & 0x8040201008040201;
    return bits[0] * 0x0101010101010101 >> 56 | bits[1] * 0x0101010101010101 >> 56 << 8;
#endif
}

/* Writes the lanes whose bits are set, and returns how many. `out` has room for a vector. */
ALWAYS_INLINE uint32_t vector_compress(uint32_t *out, uint32_t bits, vu32 lanes)
{
#if defined(SIMD_AVX512)
    vector_store(out, (vu8)_mm512_maskz_compress_epi32((__mmask16)bits, (native)lanes));
    return (uint32_t)__builtin_popcount(bits);
#else
    uint32_t count = 0;
    for (; bits; bits &= bits - 1)
        out[count++] = lanes[__builtin_ctz(bits)];
    return count;
#endif
}

/* Lane i is first + i. */
ALWAYS_INLINE vu32 vector_count_from(uint32_t first)
{
    static const uint32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vu32)vector_load(numbers) + first;
}

/* Writes first + i for each bit i that is set, and returns how many. `out` has room for a vector.
 */
ALWAYS_INLINE uint32_t vector_list_bits(uint32_t *out, uint32_t bits, uint32_t first)
{
    return vector_compress(out, bits, vector_count_from(first));
}

ALWAYS_INLINE uint64_t vector_sum_u64(vu64 lanes)
{
#if defined(SIMD_AVX512)
    return (uint64_t)_mm512_reduce_add_epi64((native)lanes);
#else
    uint64_t sum = 0;
    for (size_t lane = 0; lane < LANES_64; lane++)
        sum += lanes[lane];
    return sum;
#endif
}

/* Each lane is that of `chosen` where the comparison `where` held, or else that of `other`. */
ALWAYS_INLINE vi16 vector_select_i16(vi16 where, vi16 chosen, vi16 other)
{
    return (chosen & where) | (other & ~where);
}

/* The upper 16 bits of each product. */
ALWAYS_INLINE vu16 vector_high_product(vu16 a, vu16 b)
{
#if defined(X86)
    return (vu16)X86(mulhi_epu16)((native)a, (native)b);
#elif defined(SIMD_NEON)
    return vuzp2q_u16((vu16)vmull_u16(vget_low_u16(a), vget_low_u16(b)),
                      (vu16)vmull_high_u16(a, b));
#else
    for (size_t lane = 0; lane < LANES_16; lane++)
        a[lane] = (uint16_t)((uint32_t)a[lane] * b[lane] >> 16);
    return a;
#endif
}

ALWAYS_INLINE bool vector_any(vu64 lanes)
{
#if defined(SIMD_AVX512)
    return _mm512_test_epi64_mask((native)lanes, (native)lanes) != 0;
#elif defined(SIMD_AVX2)
    return !_mm256_testz_si256((native)lanes, (native)lanes);
#else
    return (lanes[0] | lanes[1]) != 0;
#endif
}

/* The number of set bits in each 64-bit lane. */
ALWAYS_INLINE vu64 vector_count_bits(vu64 lanes)
{
#if defined(SIMD_AVX512)
    return (vu64)_mm512_popcnt_epi64((native)lanes);
#elif defined(SIMD_AVX2)
    const native in_nibble = (native)(vu64){0x0302020102010100, 0x0403030203020201,
                                            0x0302020102010100, 0x0403030203020201};
    const vu8 low = (vu8)_mm256_shuffle_epi8(in_nibble, (native)((vu8)lanes & 15));
    const vu8 high = (vu8)_mm256_shuffle_epi8(in_nibble, (native)((vu8)(lanes >> 4) & 15));
    return vector_sad(low + high, (vu8){0});
#elif defined(SIMD_NEON)
    return vector_sad(vcntq_u8((vu8)lanes), (vu8){0});
#else
    lanes -= lanes >> 1 & 0x5555555555555555;
    lanes = (lanes & 0x3333333333333333) + (lanes >> 2 & 0x3333333333333333);
    return vector_sad((vu8)((lanes + (lanes >> 4)) & 0x0f0f0f0f0f0f0f0f), (vu8){0});
#endif
}

/* LANES_16 bytes, each in a lane of its own. */
ALWAYS_INLINE vu16 vector_load_widened(const uint8_t *from)
{
#if defined(SIMD_AVX512)
    return (vu16)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
#elif defined(SIMD_AVX2)
    return (vu16)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
#else
    const vu8 bytes = (vu8)(vu64){load_u64(from)};
    return (vu16)__builtin_shufflevector(bytes, (vu8){0}, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                         6, 22, 7, 23);
#endif
}

/* Of LANES_16 pixels with three bytes each, the given byte of each. */
ALWAYS_INLINE vu16 vector_load_channel(const uint8_t *pixels, uint8_t channel)
{
#if defined(SIMD_AVX512)
    const vu16 starts = {0,  3,  6,  9,  12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45,
                         48, 51, 54, 57, 60, 63, 66, 69, 72, 75, 78, 81, 84, 87, 90, 93};
    const native rest = _mm512_castsi256_si512(_mm256_loadu_si256((const void *)(pixels + 64)));
    return (vu16)_mm512_maskz_permutex2var_epi8(0x5555555555555555, (native)vector_load(pixels),
                                                (native)(starts + channel), rest);
#elif defined(SIMD_AVX2)
    /* Each half takes four pixels from each of two loads. An index of 0x80 or more gives 0. */
    const vu16 first = {0, 3, 6, 9, 128, 128, 128, 128, 0, 3, 6, 9, 128, 128, 128, 128};
    const vu16 second = {128, 128, 128, 128, 4, 7, 10, 13, 128, 128, 128, 128, 4, 7, 10, 13};
    const native early = _mm256_loadu2_m128i((const void *)(pixels + 24), (const void *)pixels);
    const native late =
        _mm256_loadu2_m128i((const void *)(pixels + 32), (const void *)(pixels + 8));
    return (vu16)(_mm256_shuffle_epi8(early, (native)((first + channel) | 0x8000)) |
                  _mm256_shuffle_epi8(late, (native)((second + channel) | 0x8000)));
#elif defined(SIMD_NEON)
    return vmovl_u8(vld3_u8(pixels).val[channel]);
#else
    const uint8_t *const at = pixels + channel;
    return (vu16){at[0], at[3], at[6], at[9], at[12], at[15], at[18], at[21]};
#endif
}

#endif
