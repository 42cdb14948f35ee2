/* Which pixels of a picture show the object. */
#ifndef PIVOTDB_MASK_H
#define PIVOTDB_MASK_H

#include "descriptors/image/resample.h"

/* A byte for each pixel, 1 on the object and 0 elsewhere. */
typedef struct {
    uint8_t *marks;
    uint32_t width, height;
    rectangle bounds;          /* of the object; empty if none was found */
    size_t area;               /* its pixels */
    uint32_t start_x, start_y; /* the first pixel of its largest piece */
} mask;

static inline uint8_t *mask_row(const mask *object, size_t y)
{
    return object->marks + y * object->width;
}

/* The object on the plain background of an RGB picture. */
status mask_from_colours(mask *out, const image *picture);

/* The visible pixels of an RGBA picture, sampled at this size. Finds none if too little of the
 * picture is transparent for it to be a cut-out. */
status mask_from_alpha(mask *out, const image *picture, uint32_t width, uint32_t height);

/* Takes up to `depth` pixels off the rim, where the object's colour is mixed with the background's.
 * Stops before a thin object would be lost. The other members still describe the whole object. */
status mask_trim(mask *object, uint32_t depth);

void mask_free(mask *object);

#endif
