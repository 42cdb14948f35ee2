/* The colours of a plain background, estimated from a picture's border. */
#ifndef PIVOTDB_BACKDROP_H
#define PIVOTDB_BACKDROP_H

#include "descriptors/image/pixels.h"

typedef struct {
    colour_box loose; /* allows for compression noise, and for shadows on a coloured background */
    colour_box tight; /* hardly more than the border shows: tells a white object from white */
    bool is_coloured;
    bool is_cloth; /* coloured, and not evenly lit */
} backdrop;

/* Returns false if the border of this RGB picture is not plain. */
bool backdrop_estimate(backdrop *out, const image *picture);

#endif
