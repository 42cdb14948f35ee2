/* The kernels of pixels.h. The plain loops are written so that the compiler vectorises them. */
#include "descriptors/image/pixels.h"
#include "base/simd/vector.h"

static size_t count_marks(const uint8_t *marks, size_t count)
{
    vu64 sums = {0};
    size_t at = 0, rest = 0;
    for (; at + VECTOR_BYTES <= count; at += VECTOR_BYTES)
        sums += vector_sad(vector_load(marks + at), (vu8){0});
    for (; at < count; at++)
        rest += marks[at];
    return vector_sum_u64(sums) + rest;
}

static size_t mark_outside(uint8_t *restrict marks, const uint8_t *restrict pixels, size_t count,
                           const colour_box *given)
{
    /* Modulo 2^16, low <= v <= high is the one comparison v - low <= high - low. */
    const colour_box box = *given;
    uint16_t starts[3], ranges[3];
    for (size_t axis = 0; axis < 3; axis++) {
        int32_t start = box.low[axis];
        for (size_t channel = 0; channel < 3; channel++)
            start += box.axes[axis][channel] * box.centre.rgb[channel];
        starts[axis] = (uint16_t)start;
        ranges[axis] = (uint16_t)(box.high[axis] - box.low[axis]);
    }
    for (size_t at = 0; at < count; at++) {
        const uint8_t *const rgb = pixels + 3 * at;
        uint8_t outside = 0;
        for (size_t axis = 0; axis < 3; axis++) {
            const int16_t *const along = box.axes[axis];
            outside |= (uint16_t)(along[0] * rgb[0] + along[1] * rgb[1] + along[2] * rgb[2] -
                                  starts[axis]) > ranges[axis];
        }
        marks[at] = outside;
    }
    return count_marks(marks, count);
}

static void paint_unmarked(uint8_t *restrict pixels, const uint8_t *restrict marks, size_t count,
                           colour paint)
{
    for (size_t at = 0; at < count; at++) {
        const uint8_t keep = (uint8_t)-marks[at];
        for (size_t channel = 0; channel < 3; channel++)
            pixels[3 * at + channel] =
                (uint8_t)((pixels[3 * at + channel] & keep) | (paint.rgb[channel] & ~keep));
    }
}

static size_t erode(uint8_t *restrict out, const uint8_t *restrict marks, size_t count,
                    size_t width)
{
    for (size_t at = 0; at < count; at++) {
        const uint8_t *const mark = marks + at;
        out[at] = *(mark - width) & mark[-1] & mark[0] & mark[1] & mark[width];
    }
    return count_marks(out, count);
}

static void flatten(uint8_t *restrict out, const uint8_t *restrict pixels, size_t count,
                    colour under)
{
    for (size_t at = 0; at < count; at++) {
        const uint8_t alpha = pixels[4 * at + 3];
        for (size_t channel = 0; channel < 3; channel++) {
            const uint16_t sum = (uint16_t)(pixels[4 * at + channel] * alpha +
                                            under.rgb[channel] * (255 - alpha) + 128);
            out[3 * at + channel] = (uint8_t)((uint16_t)(sum + (sum >> 8)) >> 8); /* / 255 */
        }
    }
}

/* A weighted sum of vectors of bytes, kept as the sums of the even and of the odd bytes. */
typedef struct {
    vu16 even, odd;
} mixture;

ALWAYS_INLINE mixture mixture_start(void)
{
    const vu16 half = (vu16){0} + WEIGHT_ONE / 2;
    return (mixture){half, half};
}

ALWAYS_INLINE void mixture_add(mixture *sum, vu16 bytes, vu16 weights)
{
    sum->even += (bytes & 0xff) * weights;
    sum->odd += (bytes >> 8) * weights;
}

ALWAYS_INLINE vu8 mixture_bytes(mixture sum)
{
    return (vu8)(sum.even >> 8 | (sum.odd & 0xff00));
}

static void mix_rows(uint8_t *restrict out, const uint8_t *rows, size_t size, size_t stride,
                     const filter *down, uint32_t y)
{
    rows += down->first[y] * stride;
    for (size_t at = 0; at < size; at += VECTOR_BYTES) {
        mixture sum = mixture_start();
        for (size_t tap = 0; tap < down->taps; tap++)
            mixture_add(&sum, (vu16)vector_load(rows + tap * stride + at),
                        (vu16)((vu32){0} + down->weights[tap * down->padded + y]));
        vector_store(out + at, mixture_bytes(sum));
    }
}

/* Each lane gets pixel first[lane] of the row in its low three bytes. `first` does not fall. */
ALWAYS_INLINE vu16 gather_pixels(const uint8_t *row, const uint32_t *first)
{
#if defined(SIMD_AVX512)
    if (first[LANES_32 - 1] - first[0] < VECTOR_BYTES / 3) {
        const vu16 offsets = (vu16)((vu32)vector_load(first) - first[0]);
        const vu32 bytes = (vu32)(offsets * 0x0303);
        return (vu16)_mm512_permutexvar_epi8((native)((bytes | bytes << 16) + 0x020100),
                                             (native)vector_load(row + 3 * (size_t)first[0]));
    }
#endif
    vu32 pixels = {0};
    for (size_t lane = 0; lane < LANES_32; lane++)
        pixels[lane] = load_u32(row + 3 * (size_t)first[lane]);
    return (vu16)pixels;
}

/* Stores the low three bytes of each lane, and may write a whole vector. */
ALWAYS_INLINE void store_pixels(uint8_t *out, vu8 pixels)
{
#if defined(SIMD_AVX512)
    vector_store(out, (vu8)_mm512_maskz_compress_epi8(0x7777777777777777, (native)pixels));
#else
    for (size_t lane = 0; lane < LANES_32; lane++)
        memcpy(out + 3 * lane, &(uint32_t){((vu32)pixels)[lane]}, 4);
#endif
}

static void mix_columns(uint8_t *restrict out, const uint8_t *row, const filter *across)
{
    for (size_t x = 0; x < across->count; x += LANES_32) {
        mixture sum = mixture_start();
        for (size_t tap = 0; tap < across->taps; tap++)
            mixture_add(&sum, gather_pixels(row + 3 * tap, across->first + x),
                        (vu16)vector_load(across->weights + tap * across->padded + x));
        store_pixels(out + 3 * x, mixture_bytes(sum));
    }
}

const struct pixel_kernels SIMD_NAME(pixel_kernels) = {.mark_outside = mark_outside,
                                                       .paint_unmarked = paint_unmarked,
                                                       .erode = erode,
                                                       .flatten = flatten,
                                                       .mix_rows = mix_rows,
                                                       .mix_columns = mix_columns};
