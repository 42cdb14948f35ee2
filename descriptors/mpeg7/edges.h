/* The edge histogram's grid of blocks, fed with one row of greys after another. */
#ifndef PIVOTDB_MPEG7_EDGES_H
#define PIVOTDB_MPEG7_EDGES_H

#include "descriptors/mpeg7/pixel_counts.h"

typedef struct {
    uint32_t width, height; /* of the picture, after any enlargement */
    double scale;           /* above 1 if the picture is too small as it is */
    uint32_t half;          /* half the side of a block; below SUMMED_ROWS if there are blocks */
    uint32_t columns, rows; /* of blocks */
    uint32_t *quarters[2];  /* the grey sums of the upper and lower halves of a row of blocks */
    uint64_t *tallies;      /* for each column of blocks, since the sub-images' row began */
    uint32_t rows_tallied;
} edge_grid;

status edge_grid_create(edge_grid *grid, const image *view);
void edge_grid_free(edge_grid *grid);

/* For a grid of scale 1. Call it after adding row `y` to the columns' sums, which it clears when it
 * has used them. */
void edge_grid_row_added(edge_grid *grid, pixel_counts *out, uint16_t *grey_sums, uint32_t y);

/* For any other grid: feeds it the whole of the enlarged picture. */
status edge_grid_add_enlarged(edge_grid *grid, pixel_counts *out, const image *view);

#endif
