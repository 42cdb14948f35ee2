/* The view descriptor `gradient`: which way edges run in each part of the picture. It ignores
 * colour, which makes it the better one for finding objects of the same category. */
#ifndef PIVOTDB_GRADIENT_DESCRIPTOR_H
#define PIVOTDB_GRADIENT_DESCRIPTOR_H

#include "base/simd/simd.h"
#include "descriptors/descriptor.h"

extern const descriptor_type gradient_descriptor;

struct gradient_view_kernels {
    void (*luma)(uint8_t *out, const uint8_t *rgb, size_t count);
    void (*distances)(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                      size_t count);
};
SIMD_DECLARE(gradient_view_kernels)

#endif
