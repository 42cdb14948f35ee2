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

/* The sides, with no planes, of the thumbnail of a stored view's box and of a query. */
thumbnail thumbnail_for_box(uint32_t width, uint32_t height);
thumbnail thumbnail_for_query(uint32_t width, uint32_t height);

/* Appends the planes of `part` of an RGB picture, with the sides of `shape`. */
status thumbnail_put(buffer *out, thumbnail shape, const image *picture, rectangle part);

/* What is left of an RGB picture without the rows and columns of one colour around it. */
rectangle thumbnail_trim_margins(const image *picture);

#endif
