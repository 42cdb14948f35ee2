/* The kernels of the descriptor `gradient` that are not the histograms themselves. */
#include "descriptors/gradient/gradient.h"

#include "base/simd/manhattan.h"
#include "descriptors/image/gradient.h"

/* ITU-R BT.601, in 256ths. */
static void luma(uint8_t *restrict out, const uint8_t *restrict rgb, size_t count)
{
    for (size_t at = 0; at < count; at++, rgb += 3)
        out[at] = (uint8_t)((uint16_t)(77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8);
}

static void distances(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                      size_t count)
{
    vu8 view[GRADIENT_VALUES / VECTOR_BYTES];
    memcpy(view, stored, sizeof view);
    byte_distances(out, view, COUNT_OF(view), probes, stride, count);
}

const struct gradient_view_kernels SIMD_NAME(gradient_view_kernels) = {.luma = luma,
                                                                       .distances = distances};
