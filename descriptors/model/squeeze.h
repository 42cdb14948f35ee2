/* Brings a picture to the model's square, with the filter that the model was trained with. */
#ifndef PIVOTDB_MODEL_SQUEEZE_H
#define PIVOTDB_MODEL_SQUEEZE_H

#include "descriptors/image/image.h"
#include "descriptors/model/config.h"

#define OBJECT_FILL 0.9F /* the share of the square's side that a framed object takes up */

/* A rectangle that may reach past a picture, whose outermost pixels are then repeated. */
typedef struct {
    int64_t left, top;
    uint32_t width, height;
} region;

static inline region region_of(const image *picture)
{
    return (region){0, 0, picture->width, picture->height};
}

/* Makes an RGB picture of `side` by `side` pixels from `part` of an RGB or RGBA one, whatever its
 * proportions. What is transparent is laid over the grey level `under`. */
status picture_squeeze(image *out, uint32_t side, const image *picture, region part, uint8_t under);

#endif
