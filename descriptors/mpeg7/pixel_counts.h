/* What the descriptors count in a picture, before any of it is quantised. */
#ifndef PIVOTDB_MPEG7_PIXEL_COUNTS_H
#define PIVOTDB_MPEG7_PIXEL_COUNTS_H

#include "base/simd/simd.h"
#include "descriptors/image/image.h"

enum {
    COLOUR_CELLS = 256,
    WINDOW_SIDE = 8,
    MINIATURE_SIDE = 8,
    CHANNELS = 3,
    SUB_IMAGES = 16,
    EDGE_TYPES = 5,
    ROW_SLACK = 32 /* spare elements after each array that a kernel fills or reads by vectors */
};

typedef struct {
    uint32_t windows, windows_with[COLOUR_CELLS]; /* by HMMD cell */
    uint32_t pixels, pixels_in[COLOUR_CELLS];     /* by HSV cell: 64 value + 16 saturation + hue */
    uint8_t miniature[CHANNELS][MINIATURE_SIDE][MINIATURE_SIDE]; /* mean Y, Cb and Cr */
    uint32_t blocks[SUB_IMAGES], blocks_with[SUB_IMAGES][EDGE_TYPES];
} pixel_counts;

status pixel_counts_take(pixel_counts *out, const image *view);

void csd_encode(uint8_t *stored, const pixel_counts *counts);
void scd_encode(uint8_t *stored, const pixel_counts *counts);
void cld_encode(uint8_t *stored, const pixel_counts *counts);
void ehd_encode(uint8_t *stored, const pixel_counts *counts);

typedef struct {
    uint8_t hmmd, hsv;
} pixel_cells;

/* One element for each pixel of a row. The cells are overwritten, and the sums are added to. They
 * have room for SUMMED_ROWS rows. */
typedef struct {
    pixel_cells *cells;
    uint16_t *ycbcr_sums[CHANNELS], *grey_sums;
} row_tallies;

enum { SUMMED_ROWS = 256 };

/* A tally holds a count for each edge type, this many bits apart. */
enum { EDGE_TALLY_BITS = 12 };

struct pixel_count_kernels {
    /* Nothing is read at or after `end`. */
    void (*tally_row)(const row_tallies *out, const uint8_t *rgb, size_t width, const uint8_t *end);

    /* Adds, for each cell, the windows of a grid of cells that hold it. */
    void (*count_windows)(uint32_t *counts, const pixel_cells *cells, size_t width, size_t height);

    /* Sums each of `count` runs of `run` values, and clears the values. */
    void (*take_runs)(uint32_t *sums, size_t count, uint16_t *values, size_t run);

    /* Adds the edge of each block in a row to its tally. `upper` and `lower` hold the grey sums of
     * the blocks' quarters, two for each block, and a quarter has `area` pixels. */
    void (*tally_edges)(uint64_t *tallies, const uint32_t *upper, const uint32_t *lower,
                        size_t blocks, uint32_t area);
};
SIMD_DECLARE(pixel_count_kernels)

#endif
