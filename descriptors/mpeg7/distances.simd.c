/* One stored view against many probes. The stored form is expanded once, into registers, and probes
 * are taken several at a time so that they share the cost of adding up lanes.
 *
 * Each distance is a norm of the difference of two probes, rounded up, or a sum of such. Rounding
 * up keeps the triangle inequality, since ceil(a + b) <= ceil(a) + ceil(b). */
#include "descriptors/mpeg7/distances.h"

#include "base/simd/manhattan.h"
#include "base/simd/segment.h"

#define VECTORS(size) (((size) + VECTOR_BYTES - 1) / VECTOR_BYTES)

static void csd(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                size_t count)
{
    vu8 view[VECTORS(CSD_SIZE)];
#pragma GCC unroll 16 /* or the loop becomes a copy to the stack */
    for (size_t i = 0; i < COUNT_OF(view); i++)
        view[i] = vector_load(stored + i * VECTOR_BYTES);
    byte_distances(out, view, COUNT_OF(view), probes, stride, count);
}

static void scd(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                size_t count)
{
    vu8 view[VECTORS(SCD_SIZE)];
#pragma GCC unroll 4
    for (size_t i = 0; i < VECTORS(SCD_VALUES); i++)
        view[i] = vector_load(stored + i * VECTOR_BYTES);
    view[VECTORS(SCD_VALUES)] = (vu8)(vu32){load_u32(stored + SCD_VALUES)};
    byte_distances(out, view, COUNT_OF(view), probes, stride, count);
}

/* The mask keeps the distance of a damaged record in range. */
ALWAYS_INLINE segment cld_expand(const uint8_t *stored)
{
    typedef uint64_t halves __attribute__((vector_size(sizeof(segment))));
    const uint64_t luma = load_u64(stored) << 16 >> 16, chroma = load_u64(stored + 4) >> 16;
    return (segment)(halves){luma, (chroma & 0xffffff) | chroma >> 24 << 32} &
           CLD_CODE_MASK * 0x101;
}

static void cld_prepare(uint8_t *probe, const uint8_t *stored)
{
    const segment codes = cld_expand(stored);
    memcpy(probe, &codes, sizeof codes);
}

/* Each segment is one pair of views. Its two 64-bit lanes get the parts of their distance. */
ALWAYS_INLINE vu64 cld_parts(vu8 view, vu8 probes)
{
    /* The weights are 2 2 2 1 1 1 for Y, 2 1 1 for Cb and 4 2 2 for Cr. */
    const vi16 even_weights = (vi16)vector_repeat((segment){2, 2, 1, 0, 2, 1, 4, 2});
    const vi16 odd_weights = (vi16)vector_repeat((segment){2, 1, 1, 0, 1, 0, 2, 0});
    const vu64 second_of_luma = (vu64)vector_repeat((segment){0, 0, UINT16_MAX, UINT16_MAX});

    const vi16 bytes = (vi16)(vector_max_u8(view, probes) - vector_min_u8(view, probes));
    const vi16 even = bytes & 0xff, odd = bytes >> 8;
    const vu64 sums = (vu64)vector_dot_i16(vector_dot_i16((vi32){0}, even, even * even_weights),
                                           odd, odd * odd_weights);
    const vu64 by_channel = (sums & ~second_of_luma) + ((sums & second_of_luma) >> 32);
    const vi32 squares = (vi32)by_channel * (CLD_STEPS * CLD_STEPS);
    vi32 roots =
        __builtin_convertvector(vector_sqrt_f32(__builtin_convertvector(squares, vf32)), vi32);
    roots -= vector_dot_i16((vi32){0}, (vi16)roots, (vi16)roots) < squares;
    return ((vu64)roots & UINT32_MAX) + ((vu64)roots >> 32);
}

static void cld(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                size_t count)
{
    const vu8 view = vector_repeat(cld_expand(stored));
    size_t i = 0;
    for (; i + SEGMENTS <= count; i += SEGMENTS) {
        segment batch[SEGMENTS];
        for (size_t turn = 0; turn < SEGMENTS; turn++)
            batch[turn] = segment_load(probes + (i + turn) * stride);
        const vu64 parts = cld_parts(view, vector_of_segments(batch));
        for (size_t turn = 0; turn < SEGMENTS; turn++)
            out[i + turn] = (uint32_t)(parts[2 * turn] + parts[2 * turn + 1]);
    }
    for (; i < count; i++) {
        const vu64 parts = cld_parts(view, vector_repeat(segment_load(probes + i * stride)));
        out[i] = (uint32_t)(parts[0] + parts[1]);
    }
}

#define SHARE(millionths) (((millionths) * (int64_t)EHD_WHOLE + 500000) / 1000000)
#define PICK PICK_IN_SEGMENTS

enum { EHD_VECTORS = VECTORS(EHD_PROBE_SIZE), TYPE_SEGMENTS = EHD_BINS / SEGMENT_LANES };

/* Expands SEGMENTS edge types side by side, one in each segment. */
ALWAYS_INLINE void ehd_expand_types(vu16 out[TYPE_SEGMENTS], const uint8_t *stored, vu16 table)
{
    const vu16 codes = vector_load_widened(stored);
    const vu16 top = out[0] = vector_lookup(table, codes % EHD_CODES);
    const vu16 bottom = out[1] = vector_lookup(table, (codes >> 4) % EHD_CODES);

    /* The sums of the left and right half of each row give the rows and the quadrants. */
    const vu16 halves =
        PICK(top, bottom, 0, 2, 4, 6, 8, 10, 12, 14) + PICK(top, bottom, 1, 3, 5, 7, 9, 11, 13, 15);
    const vu16 means = out[2] = (PICK(halves, halves, 0, 2, 4, 6, 0, 1, 4, 5) +
                                 PICK(halves, halves, 1, 3, 5, 7, 2, 3, 6, 7)) >>
                                2;

    /* Four terms for each of: the columns, the centre, and the mean of the rows three times. */
    const vu16 folded = top + bottom, middle = PICK(top, bottom, 4, 5, 6, 7, 8, 9, 10, 11);
    const vu16 terms = PICK(middle, means, 1, 2, 5, 6, 8, 9, 10, 11);
    const vu16 pairs = terms + PICK(terms, terms, 1, 0, 3, 2, 5, 4, 7, 6);
    const vu16 sums = PICK(folded, pairs, 0, 1, 2, 3, 8, 12, 12, 12) +
                      PICK(folded, pairs, 4, 5, 6, 7, 10, 14, 14, 14);
    out[3] = (sums >> 2) * (vu16)vector_repeat((segment){1, 1, 1, 1, 1, 2, 2, 1});
}

ALWAYS_INLINE void ehd_expand(vu16 view[EHD_VECTORS], const uint8_t *stored)
{
    static const segment shares[EDGE_TYPES] = EHD_REPRESENTATIVES(SHARE);
#pragma GCC unroll EDGE_TYPES
    for (size_t type = 0; type < EDGE_TYPES; type += SEGMENTS) {
        const size_t first = MIN(type, EDGE_TYPES - SEGMENTS); /* the last batch overlaps */
        vu16 parts[TYPE_SEGMENTS];
        ehd_expand_types(parts, stored + first * SEGMENT_LANES, (vu16)vector_load(shares + first));
        for (size_t which = type - first; which < SEGMENTS; which++)
            for (size_t i = 0; i < TYPE_SEGMENTS; i += SEGMENTS)
                *view++ = vector_gather_segments(parts + i, which);
    }
}

static void ehd_prepare(uint8_t *probe, const uint8_t *stored)
{
    vu16 view[EHD_VECTORS];
    ehd_expand(view, stored);
    memcpy(probe, view, sizeof view);
}

/* In the low halves of the lanes. */
ALWAYS_INLINE vu64 share_differences(const vu16 view[EHD_VECTORS], const uint8_t *probe)
{
    vi32 sums = {0};
    for (size_t i = 0; i < EHD_VECTORS; i++) {
        const vu16 other = (vu16)vector_load(probe + i * VECTOR_BYTES);
        const vu16 difference = vector_max_u16(view[i], other) - vector_min_u16(view[i], other);
        sums = vector_dot_i16(sums, (vi16)difference, (vi16){0} + 1);
    }
    return ((vu64)sums & UINT32_MAX) + ((vu64)sums >> 32);
}

ALWAYS_INLINE uint32_t ehd_steps(uint64_t shares)
{
    return ((uint32_t)shares + EHD_STEP_SHARES - 1) / EHD_STEP_SHARES;
}

static void ehd(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                size_t count)
{
    vu16 view[EHD_VECTORS];
    ehd_expand(view, stored);
    size_t i = 0;
    for (; i + 2 <= count; i += 2) {
        const uint64_t totals =
            vector_sum_u64(share_differences(view, probes + i * stride) |
                           share_differences(view, probes + (i + 1) * stride) << 32);
        out[i] = ehd_steps(totals);
        out[i + 1] = ehd_steps(totals >> 32);
    }
    if (i < count)
        out[i] = ehd_steps(vector_sum_u64(share_differences(view, probes + i * stride)));
}

const struct mpeg7_distances SIMD_NAME(mpeg7_distances) = {
    csd, scd, cld, ehd, .cld_prepare = cld_prepare, .ehd_prepare = ehd_prepare};
