/* The loops over pixels that framing spends its time in. Rows are RGB. */
#ifndef PIVOTDB_PIXELS_H
#define PIVOTDB_PIXELS_H

#include "base/simd/simd.h"
#include "descriptors/image/image.h"

enum {
    WEIGHT_ONE = 256, /* the weights of one output pixel add up to this */
    PIXEL_BLOCK = 16, /* pixels in the widest vector */
    AXIS_ONE = 64     /* the length of a colour axis */
};

typedef struct {
    uint8_t rgb[3];
} colour;

/* The colours whose offsets from `centre`, measured along three axes, are all within bounds. */
typedef struct {
    colour centre;
    int16_t axes[3][3];
    int16_t low[3], high[3];
} colour_box;

/* Output pixel i is the weighted sum of the `taps` source pixels from first[i] on. The weight of
 * its tap t is in both halves of weights[t * padded + i]. */
typedef struct {
    uint32_t *first, *weights;
    uint32_t taps;
    uint32_t count, padded; /* output pixels; the same rounded up to PIXEL_BLOCK */
} filter;

struct pixel_kernels {
    /* marks[i] = 1 if pixel i is outside the box, else 0. Returns their sum. */
    size_t (*mark_outside)(uint8_t *marks, const uint8_t *pixels, size_t count,
                           const colour_box *box);
    /* Paints the pixels whose mark is 0. */
    void (*paint_unmarked)(uint8_t *pixels, const uint8_t *marks, size_t count, colour paint);
    /* Keeps a mark only if those of its four neighbours are set, which must all be readable.
     * Returns how many are kept. */
    size_t (*erode)(uint8_t *out, const uint8_t *marks, size_t count, size_t width);
    /* Lays RGBA pixels over a colour, giving RGB. */
    void (*flatten)(uint8_t *out, const uint8_t *pixels, size_t count, colour under);
    /* Output row `y` of a vertical filter, from rows of `size` bytes that are `stride` apart. These
     * two may read and write up to IMAGE_SLACK bytes past a row. */
    void (*mix_rows)(uint8_t *out, const uint8_t *rows, size_t size, size_t stride,
                     const filter *down, uint32_t y);
    void (*mix_columns)(uint8_t *out, const uint8_t *row, const filter *across);
};
SIMD_DECLARE(pixel_kernels)

#endif
