/* Histograms of gradient direction over a grid of cells, for a grey picture or a depth image.
 *
 * The picture is blurred (sigma 1.1 pixels) to half its side. Each pixel's gradient then adds a
 * weight to the two nearest of 8 directions, in each cell by a Gaussian of its distance from the
 * cell's centre. Turning or mirroring the picture permutes the values. */
#ifndef PIVOTDB_GRADIENT_H
#define PIVOTDB_GRADIENT_H

#include "base/simd/simd.h"

#include <stddef.h>

enum {
    GRADIENT_SIDE = 128, /* of the picture */
    GRADIENT_GRID = 4,
    GRADIENT_BINS = 8, /* bin b points b * 45 degrees from growing x towards growing y */
    GRADIENT_VALUES = GRADIENT_GRID * GRADIENT_GRID * GRADIENT_BINS
};

typedef struct {
    /* From one cell's centre to the next, and of a cell's Gaussian, in pixels of the half size. */
    float pitch, sigma;
    /* A gradient of length g weighs g / (g + knee), or with a knee of 0 the square root of g. */
    float knee;
} gradient_style;

struct gradient_kernels {
    /* Value (row * GRADIENT_GRID + column) * GRADIENT_BINS + bin. */
    void (*histograms)(float out[GRADIENT_VALUES], const uint8_t *grey, gradient_style style);

    /* The square root of each value's share of their sum, times `gain`, and at most 255. */
    void (*quantise)(uint8_t *out, const float *values, size_t count, float gain);
};
SIMD_DECLARE(gradient_kernels)

#endif
