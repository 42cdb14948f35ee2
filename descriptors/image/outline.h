/* An object's outline in curvature scale space, after Mokhtarian and Abbasi. */
#ifndef PIVOTDB_OUTLINE_H
#define PIVOTDB_OUTLINE_H

#include "descriptors/image/image.h"

typedef struct {
    uint32_t count;
    struct {
        float position, scale;
    } maxima[32];
} outline;

status outline_trace(outline *out, const image *view);
uint32_t outline_distance(const outline *a, const outline *b);

#endif
