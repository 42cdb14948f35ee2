/* A picture squeezed into a small square of mean colours: enough to tell in a microsecond that two
 * pictures cannot be copies, in each of the eight ways to turn and mirror one of them. */
#ifndef PIVOTDB_GRID_H
#define PIVOTDB_GRID_H

#include "descriptors/keypoints/thumbnail.h"

/* Bit 0 of an orientation reverses x, bit 1 reverses y, and bit 2 then swaps the two. */
enum { GRID_SIDE = 10, ORIENTATIONS = 8 };

typedef struct {
    colour_sample cells[GRID_SIDE][GRID_SIDE];
    float deviation; /* of the cells from their mean */
} colour_grid;

void grid_of_thumbnail(colour_grid *out, const thumbnail *from);
status grid_of_picture(colour_grid *out, const image *picture, rectangle part);

/* The mean difference between the cells, as a share of the grids' deviation. */
float grid_difference(const colour_grid *first, const colour_grid *second, uint32_t orientation);

/* The least in any orientation. */
float grid_least_difference(const colour_grid *first, const colour_grid *second);

#endif
