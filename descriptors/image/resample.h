/* Changing the size of RGB pictures: bilinear when enlarging, by area when reducing. */
#ifndef PIVOTDB_RESAMPLE_H
#define PIVOTDB_RESAMPLE_H

#include "descriptors/image/image.h"

typedef struct {
    uint32_t left, top, width, height;
} rectangle;

static inline rectangle image_bounds(const image *picture)
{
    return (rectangle){0, 0, picture->width, picture->height};
}

/* A rectangle of the same proportions whose longer side is `side`, at the origin. */
rectangle rectangle_fit(rectangle shape, uint32_t side);
/* The same, but never larger than `shape`. */
rectangle rectangle_shrink(rectangle shape, uint32_t side);

/* Draws `part` of `source` over `place` in `target`. Nothing outside either counts or changes. */
status image_draw(image *target, rectangle place, const image *source, rectangle part);

/* The same, with each pixel the mean of a square that is `spread` of the target's pixels wide. */
status image_draw_blurred(image *target, rectangle place, const image *source, rectangle part,
                          uint32_t spread);

/* Replaces a picture by one of this size. */
status image_resize(image *picture, uint32_t width, uint32_t height);

#endif
