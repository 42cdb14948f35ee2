/* Silhouettes of a mesh, a bit a pixel, and their Zernike and Fourier coefficients. */
#ifndef PIVOTDB_SILHOUETTE_H
#define PIVOTDB_SILHOUETTE_H

#include "descriptors/mesh/surface.h"

enum {
    SILHOUETTE_SIDE = 256,
    SILHOUETTE_STRIPS = SILHOUETTE_SIDE / 32,
    ZERNIKE_COUNT = 35,
    FOURIER_COUNT = 10
};

/* Pixel (x, y) is bit x % 32 of strips[x / 32][y], so that one vector spans many rows. */
typedef struct {
    uint32_t strips[SILHOUETTE_STRIPS][SILHOUETTE_SIDE];
} silhouette;

struct silhouette_kernels {
    /* Draws the surface's image under `map`, which must lie in the cube from -1 to 1. Unlike the
     * canvas, it sets each pixel that a triangle touches, so that wires stay connected to the
     * outline and a sheet seen edge-on is a line. The border stays clear. */
    void (*draw)(silhouette *out, const surface *skin, const affine *map);
};
SIMD_DECLARE(silhouette_kernels)

/* The pixels in one word that differ from the pixel to their left. */
static inline uint32_t silhouette_steps(const silhouette *picture, int32_t strip, int32_t y)
{
    const uint32_t word = picture->strips[strip][y];
    return word ^ (word << 1 | (strip > 0 ? picture->strips[strip - 1][y] >> 31 : 0));
}

typedef struct {
    double x, y;
} pixel_point;

/* These two need at least one pixel set, and none on the border. They give magnitudes from 0 to 1,
 * which moving, turning, scaling or mirroring the picture leaves as they are. */

/* The moments up to order 10, in the least disc about the centroid, over the root of the area. That
 * of order 1 is always 0 and is left out. Returns the centroid. */
pixel_point silhouette_zernike(double out[ZERNIKE_COUNT], const silhouette *picture);

/* Frequencies 1 to 10 of the distance from `centre` along the outline of the largest piece, over
 * the mean of that distance. */
void silhouette_fourier(double out[FOURIER_COUNT], const silhouette *picture, pixel_point centre);

#endif
