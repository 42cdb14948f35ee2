/* What the library and the picture workers say to each other.
 *
 * A job's options are the u32 `least_side`. Its reply is the pixels, the ICC profile and a
 * picture_footer: in that order, so that the reply's memory can become the picture's. */
#ifndef PIVOTDB_PICTURE_WORKERS_H
#define PIVOTDB_PICTURE_WORKERS_H

#include "descriptors/formats/image/codec.h"

enum { PROFILE_MAX_SIZE = 1 << 24 };

typedef struct {
    uint32_t width, height, channels;
    picture_tags tags;
} picture_footer;

#endif
