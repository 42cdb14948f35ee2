/* Small colour pictures, kept with the keypoints to test whether two aligned pictures agree. */
#ifndef PIVOTDB_THUMBNAIL_H
#define PIVOTDB_THUMBNAIL_H

#include "descriptors/image/resample.h"

enum {
    THUMBNAIL_PIXELS = 1600,   /* at most, in a stored view's */
    THUMBNAIL_LONGEST = 128,   /* side of a stored view's */
    THUMBNAIL_QUERY_SIDE = 192 /* the longer side of a query's */
};

/* Three planes of bytes, as in JPEG: luma, then blue and red chroma at half the width and height.
 * Both sides are even. */
typedef struct {
    const uint8_t *planes;
    uint32_t columns, rows;
} thumbnail;

static inline size_t thumbnail_size(const thumbnail *picture)
{
    return (size_t)picture->columns * picture->rows * 3 / 2;
}

/* Luma, then blue and red chroma around 0, and a fourth that is unused. */
typedef float colour_sample __attribute__((vector_size(16)));

static inline colour_sample thumbnail_at(const thumbnail *from, size_t x, size_t y)
{
    typedef int32_t whole_sample __attribute__((vector_size(16)));
    const size_t pixels = (size_t)from->columns * from->rows;
    const uint8_t *const blue = from->planes + pixels + y / 2 * (from->columns / 2) + x / 2;
    const whole_sample levels = {from->planes[y * from->columns + x], blue[0] - 128,
                                 blue[pixels / 4] - 128};
    return __builtin_convertvector(levels, colour_sample);
}

/* The sides, with no planes, of the thumbnail of a stored view's box and of a query. */
thumbnail thumbnail_for_box(uint32_t width, uint32_t height);
thumbnail thumbnail_for_query(uint32_t width, uint32_t height);

/* Appends the planes of `part` of an RGB picture, with the sides of `shape`. */
status thumbnail_put(buffer *out, thumbnail shape, const image *picture, rectangle part);

/* What is left of an RGB picture without the rows and columns of one colour around it. */
rectangle thumbnail_trim_margins(const image *picture);

#endif
