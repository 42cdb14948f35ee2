/* The colours in the middle of a picture, wherever they lie. They are all that is left to go by
 * when an object is seen from another side. */
#ifndef PIVOTDB_PALETTE_H
#define PIVOTDB_PALETTE_H

#include "descriptors/keypoints/thumbnail.h"

enum { PALETTE_LUMAS = 4, PALETTE_CHROMAS = 8 };

/* A histogram over blue and red chroma, each cell with a bin for each luma. It adds up to 1. */
typedef struct {
    colour_sample cells[PALETTE_CHROMAS][PALETTE_CHROMAS];
} palette;

void palette_of(palette *out, const thumbnail *picture);

/* The Bhattacharyya coefficient: 1 for equal palettes, 0 for those that share no colour. */
float palette_overlap(const palette *a, const palette *b);

#endif
