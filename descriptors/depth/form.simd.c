/* The distance of `depth` and its two bounds, as sums of absolute differences. */
#include "descriptors/depth/form.h"

#include "base/simd/vector.h"

enum { CORNER_BYTES = sizeof(depth_corner) };
_Static_assert(FRAME_COUNT == 2 && (int)GRADIENT_BINS == (int)WORD_BYTES, "lanes alternate frames");

#define FOR_EACH_PIECE(offset)                                                                     \
    for (size_t offset = 0; (offset) < CORNER_BYTES; (offset) += VECTOR_BYTES)

ALWAYS_INLINE vu8 piece(const depth_corner *corner, size_t offset)
{
    return vector_load((const uint8_t *)corner + offset);
}

/* Leaves in every lane the sum of the lanes of its frame. */
ALWAYS_INLINE vu64 sum_frames(vu64 lanes)
{
#if VECTOR_BYTES == 64
    lanes += __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3);
    lanes += __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1, 6, 7, 4, 5);
#elif VECTOR_BYTES == 32
    lanes += __builtin_shufflevector(lanes, lanes, 2, 3, 0, 1);
#endif
    return lanes;
}

/* The distances of one order under the 8 reversals, the least of each pair in a 16-bit lane. Each
 * axis has `count` corners. No total passes 16 bits, so four travel in one word. */
ALWAYS_INLINE vu16 reversals(const depth_corner *probe, const depth_corner *stored, size_t count)
{
    vu64 totals[DEPTH_CORNERS] = {0};
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; axis++, probe += count, stored += count) {
        vu64 sums[DEPTH_CORNERS] = {0};
        FOR_EACH_PIECE (offset)
            for (size_t corner = 0; corner < count; corner++)
#pragma GCC unroll 8
                for (size_t flips = 0; flips < count; flips++)
                    sums[flips] += vector_sad(piece(stored + corner, offset),
                                              piece(probe + (corner ^ flips), offset));
                    /* Bit i reverses axis i. The images along an axis see the bits from that axis
                     * on. */
#pragma GCC unroll 8
        for (size_t flips = 0; flips < DEPTH_CORNERS; flips++)
            totals[flips] += sums[((flips | flips << 3) >> axis & 7) * count / DEPTH_CORNERS];
    }
    return vector_min_u16(
        (vu16)sum_frames(totals[0] | totals[1] << 16 | totals[2] << 32 | totals[3] << 48),
        (vu16)sum_frames(totals[4] | totals[5] << 16 | totals[6] << 32 | totals[7] << 48));
}

ALWAYS_INLINE uint32_t least_distance(const depth_corner *probes, const depth_corner *stored,
                                      size_t count)
{
    vu16 lanes = ~(vu16){0};
#pragma GCC unroll 1
    for (size_t order = 0; order < DEPTH_ORDERS; order++)
        lanes = vector_min_u16(lanes, reversals(probes + order * 3 * count, stored, count));
    uint16_t least = UINT16_MAX;
    for (size_t lane = 0; lane < 4 * (size_t)FRAME_COUNT; lane++)
        least = MIN(least, lanes[lane]);
    return least;
}

static uint32_t distance(const depth_probe *probe, const depth_form *stored)
{
    return least_distance((const depth_corner *)probe->forms, (const depth_corner *)stored,
                          DEPTH_CORNERS);
}

static uint32_t sketch_bound(const depth_probe *probe, const depth_sketch *stored)
{
    return least_distance((const depth_corner *)probe->sketches, (const depth_corner *)stored,
                          DEPTH_CORNERS / 2);
}

/* A lane holds an object. Memory is the limit, and delivers most when each load asks for as much
 * again. */
static void summary_bounds(uint32_t *out, const depth_probe *probe, word_columns summaries,
                           span ahead)
{
    size_t fetched = 0;
    typedef uint32_t bounds __attribute__((vector_size(VECTOR_BYTES / 2)));
    for (size_t first = 0; first < summaries.count; first += LANES_64) {
        vu32 least = ~(vu32){0};
        for (size_t frame = 0; frame < FRAME_COUNT; frame++) {
            vu64 sums[DEPTH_ORDERS] = {0};
            for (size_t word = frame; word < sizeof(depth_summary) / WORD_BYTES;
                 word += FRAME_COUNT) {
                if (fetched < ahead.size)
                    __builtin_prefetch(ahead.data + fetched);
                fetched += VECTOR_BYTES;
                const vu8 stored =
                    vector_load(summaries.data + (word * summaries.count + first) * WORD_BYTES);
                for (size_t order = 0; order < DEPTH_ORDERS; order++) {
                    const uint64_t own =
                        load_u64((const uint8_t *)&probe->summaries[order] + word * WORD_BYTES);
                    sums[order] += vector_sad(stored, (vu8)((vu64){0} + own));
                }
            }
            for (size_t order = 0; order < DEPTH_ORDERS; order++)
                least = vector_min_u32(least, (vu32)sums[order]);
        }
        const bounds narrow = __builtin_convertvector((vu64)least, bounds);
        memcpy(out + first, &narrow, sizeof narrow);
    }
}

ALWAYS_INLINE void store_sum(depth_corner *out, size_t offset, vu8 a, vu8 b)
{
    vector_store((uint8_t *)out + offset, a + vector_min_u8(b, ~a));
}

static void sketch(depth_sketch *out, const depth_form *stored)
{
    for (size_t axis = 0; axis < 3; axis++)
        for (size_t corner = 0; corner < DEPTH_CORNERS; corner += 2)
            FOR_EACH_PIECE (offset)
                store_sum(&out->corners[axis][corner / 2], offset,
                          piece(&stored->corners[axis][corner], offset),
                          piece(&stored->corners[axis][corner + 1], offset));
}

static void summarise(depth_summary *out, const depth_sketch *from)
{
    for (size_t axis = 0; axis < 3; axis++) {
        FOR_EACH_PIECE (offset) {
            const depth_corner *const four = from->corners[axis];
            const vu8 a = piece(four, offset), b = piece(four + 1, offset);
            const vu8 c = piece(four + 2, offset), d = piece(four + 3, offset);
            const vu8 low_ab = vector_min_u8(a, b), high_ab = vector_max_u8(a, b);
            const vu8 low_cd = vector_min_u8(c, d), high_cd = vector_max_u8(c, d);
            store_sum(&out->corners[axis][0], offset, vector_min_u8(low_ab, high_cd),
                      vector_min_u8(low_cd, high_ab));
            store_sum(&out->corners[axis][1], offset, vector_max_u8(low_ab, high_cd),
                      vector_max_u8(low_cd, high_ab));
        }
    }
}

const struct depth_kernels SIMD_NAME(depth_kernels) = {.distance = distance,
                                                       .sketch_bound = sketch_bound,
                                                       .summary_bounds = summary_bounds,
                                                       .sketch = sketch,
                                                       .summarise = summarise};
