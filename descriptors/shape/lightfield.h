/* The Light Field Descriptor (Chen et al.): 45 coefficients for each of 100 silhouettes.
 *
 * The distance is the least, over every pair of light fields and every rotation of one, of the sum
 * of the ten views' L1 distances. It is symmetric but not a metric. */
#ifndef PIVOTDB_LIGHTFIELD_H
#define PIVOTDB_LIGHTFIELD_H

#include "descriptors/descriptor.h"
#include "descriptors/shape/cameras.h"
#include "descriptors/shape/silhouette.h"

enum {
    LFD_VIEWS = FIELD_VIEWS * FIELD_COUNT,
    LFD_VIEW_SIZE = ROUND_UP(ZERNIKE_COUNT + FOURIER_COUNT, WORD_BYTES),
    LFD_VIEW_WORDS = LFD_VIEW_SIZE / WORD_BYTES,
    LFD_SIZE = LFD_VIEWS * LFD_VIEW_SIZE, /* by view, then by field; a byte a coefficient */
    LFD_PROBE_VIEWS = ROUND_UP(LFD_VIEWS, WORD_LANES),
    LFD_PROBE_SIZE = LFD_PROBE_VIEWS * LFD_VIEW_SIZE,  /* by word, then as stored */
    LFD_VIEW_DISTANCE_MAX = DISTANCE_MAX / FIELD_VIEWS /* two views count as no further apart */
};

void lightfield_extract(uint8_t stored[LFD_SIZE], const posed_mesh *subject);
void lightfield_prepare(uint8_t probe[LFD_PROBE_SIZE], const uint8_t stored[LFD_SIZE]);

struct lightfield_kernels {
    uint32_t (*distance)(const uint8_t *probe, const uint8_t *stored);
};
SIMD_DECLARE(lightfield_kernels)

#endif
