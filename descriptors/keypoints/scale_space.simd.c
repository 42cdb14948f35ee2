/* The loops over all samples of a scale space: blurring, and looking for extrema. */
#include "descriptors/keypoints/scale_space.h"

#include "base/simd/vector.h"

ALWAYS_INLINE vu16 load(const uint16_t *from)
{
    return (vu16)vector_load(from);
}

static void grey_row(uint16_t *out, const uint8_t *rgb, uint32_t count)
{
    for (size_t x = 0; x < count; x += LANES_16) {
        const size_t left = count - x;
        uint8_t last[3 * LANES_16];
        const uint8_t *pixels = rgb + 3 * x;
        if (left < LANES_16)
            pixels = memcpy(memset(last, 0, sizeof last), pixels, 3 * left);
        vector_store(out + x, (vu8)(38 * vector_load_channel(pixels, 0) +
                                    75 * vector_load_channel(pixels, 1) +
                                    15 * vector_load_channel(pixels, 2)));
    }
}

/* rows[radius] is the centre. Each product is rounded down, which `radius / 2` makes up for. */
ALWAYS_INLINE void convolve(uint16_t *out, const uint16_t *const *rows, uint32_t count,
                            const vu16 *taps, uint32_t radius)
{
    for (size_t x = 0; x < count; x += LANES_16) {
        vu16 sum = vector_high_product(load(rows[radius] + x), taps[0]) + (uint16_t)(radius / 2);
#pragma GCC unroll 9
        for (size_t tap = 1; tap <= radius; tap++)
            sum += vector_high_product(load(rows[radius - tap] + x) + load(rows[radius + tap] + x),
                                       taps[tap]);
        vector_store(out + x, (vu8)sum);
    }
}

ALWAYS_INLINE void blur_with_radius(const octave *self, uint32_t to, uint32_t from,
                                    const blur_filter *filter, uint32_t radius)
{
    _Alignas(CACHE_LINE) uint16_t padded[MAX_SPACE_SIDE + 2 * ROW_BLOCK] = {0};
    uint16_t *const line = padded + ROW_BLOCK;
    const uint16_t *rows[2 * MAX_BLUR_RADIUS + 1], *shifted[2 * MAX_BLUR_RADIUS + 1];
    vu16 taps[MAX_BLUR_RADIUS + 1];
    for (size_t tap = 0; tap <= radius; tap++)
        taps[tap] = (vu16){0} + filter->taps[tap];
    for (size_t tap = 0; tap <= 2 * (size_t)radius; tap++)
        shifted[tap] = line + tap - radius;
    for (uint32_t y = 0; y < self->height; y++) {
        for (uint32_t tap = 0; tap <= 2 * radius; tap++)
            rows[tap] =
                octave_row(self, from, MIN(MAX(y + tap, radius) - radius, self->height - 1));
        convolve(line, rows, self->stride, taps, radius);
        for (size_t tap = 1; tap <= radius; tap++) {
            *(line - tap) = line[0];
            line[self->width - 1 + tap] = line[self->width - 1];
        }
        convolve(octave_row(self, to, y), shifted, self->stride, taps, radius);
    }
}

/* A filter is padded with zeroes to the next radius that has its own unrolled loop. */
static void blur(const octave *self, uint32_t to, uint32_t from, const blur_filter *filter)
{
    if (filter->radius <= 4)
        blur_with_radius(self, to, from, filter, 4);
    else if (filter->radius <= 6)
        blur_with_radius(self, to, from, filter, 6);
    else
        blur_with_radius(self, to, from, filter, MAX_BLUR_RADIUS);
}

/* Differences are offset by half their range, so that they compare as unsigned numbers. */
enum { ZERO_DIFFERENCE = 0x8000 };

typedef struct {
    vu16 low, high;
} range;

ALWAYS_INLINE vu16 difference(const uint16_t *at, size_t plane)
{
    return (load(at + plane) - load(at)) ^ ZERO_DIFFERENCE;
}

/* Takes in the 3 by 3 differences around `at`, with or without the middle one. */
ALWAYS_INLINE void widen(range *self, const uint16_t *at, ptrdiff_t stride, size_t plane,
                         bool with_middle)
{
#pragma GCC unroll 9
    for (ptrdiff_t cell = 0; cell < 9; cell++) {
        if (cell == 4 && !with_middle)
            continue;
        const vu16 value = difference(at + (cell / 3 - 1) * stride + cell % 3 - 1, plane);
        self->low = vector_min_u16(self->low, value);
        self->high = vector_max_u16(self->high, value);
    }
}

/* Not zero in the lanes where the value lies outside the range. */
ALWAYS_INLINE vu16 beyond(vu16 value, range limits)
{
    return value ^ vector_min_u16(vector_max_u16(value, limits.low), limits.high);
}

static uint32_t find_extrema(uint16_t *out, const octave *self, uint32_t level, uint32_t y,
                             int16_t least)
{
    const size_t plane = (size_t)self->height * self->stride;
    const uint16_t *const row = octave_row(self, level, y);
    const range weak = {(vu16){0} + (uint16_t)(ZERO_DIFFERENCE - least),
                        (vu16){0} + (uint16_t)(ZERO_DIFFERENCE + least)};
    uint32_t count = 0;
    for (size_t x = 0; x < self->width; x += LANES_16) {
        const vu16 value = difference(row + x, plane);
        range around = weak;
        widen(&around, row + x, self->stride, plane, false);
        if (!vector_any((vu64)beyond(value, around)))
            continue;
        widen(&around, row + x - plane, self->stride, plane, true);
        widen(&around, row + x + plane, self->stride, plane, true);
        const vu32 pairs = (vu32)beyond(value, around);
        const uint32_t all = (uint32_t)((UINT64_C(1) << LANES_32) - 1);
        for (uint32_t bits = all & ~vector_at_most_u32(pairs, 0); bits; bits &= bits - 1) {
            const size_t pair = (size_t)__builtin_ctz(bits);
            if (pairs[pair] & 0xffff)
                out[count++] = (uint16_t)(x + 2 * pair);
            if (pairs[pair] >> 16)
                out[count++] = (uint16_t)(x + 2 * pair + 1);
        }
    }
    return count;
}

const struct scale_space_kernels SIMD_NAME(scale_space_kernels) = {
    .grey_row = grey_row, .blur = blur, .find_extrema = find_extrema};
