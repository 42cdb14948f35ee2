/* Histograms over all pairs of surflets: D2 (Osada et al.), AAD (Ohbuchi et al.) and SPRH (Wahl et
 * al.). None depends on the side to which a normal points, or changes in a mirror. */
#ifndef PIVOTDB_PAIRS_H
#define PIVOTDB_PAIRS_H

#include "base/simd/simd.h"
#include "descriptors/shape/surflets.h"

enum {
    D2_BINS = 64,
    AAD_DISTANCES = 18,
    AAD_ANGLES = 7, /* odd, so that 45 degrees is not on the edge of a bin */
    AAD_BINS = AAD_DISTANCES * AAD_ANGLES,
    SPRH_DISTANCES = 8,
    SPRH_ANGLES = 5, /* for each of three angles */
    SPRH_BINS = SPRH_DISTANCES * SPRH_ANGLES * SPRH_ANGLES * SPRH_ANGLES,
    HISTOGRAM_STEP = 64 /* a stored histogram is padded with zeroes to a multiple of this */
};

/* A bin that holds the share s of the pairs is stored as gain * root s, up to 255. */
enum { D2_GAIN = 800, AAD_GAIN = 640, SPRH_GAIN = 512 };

#define HISTOGRAM_SIZE(bins) ROUND_UP(bins, HISTOGRAM_STEP)

struct pair_kernels {
    /* Each writes a stored histogram, a byte a bin. */
    void (*d2)(uint8_t *out, const surflets *points);
    void (*aad)(uint8_t *out, const surflets *points);
    void (*sprh)(uint8_t *out, const surflets *points);

    /* The L1 distance of two stored histograms of `size` bytes, of which `probe` is aligned. */
    uint32_t (*distance)(const uint8_t *probe, const uint8_t *stored, size_t size);
};
SIMD_DECLARE(pair_kernels)

#endif
