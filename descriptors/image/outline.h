/* An object's outline in curvature scale space, after Mokhtarian and Abbasi.
 *
 * As a closed curve is smoothed, its inflection points meet in pairs and vanish until it is convex.
 * Where and when each pair vanishes is a maximum of the curvature scale space image. */
#ifndef PIVOTDB_OUTLINE_H
#define PIVOTDB_OUTLINE_H

#include "descriptors/image/image.h"

enum { OUTLINE_MAX_MAXIMA = 16 };

/* Both members are shares of the outline's length. */
typedef struct {
    float position;
    float scale; /* the deviation of the Gaussian that smooths the pair away */
} outline_maximum;

typedef struct {
    uint32_t count;
    outline_maximum maxima[OUTLINE_MAX_MAXIMA]; /* highest first */
} outline;

/* The outline of the largest piece of the object in an RGB view. It has no maxima if it is convex
 * or if the view has no plain background. */
status outline_trace(outline *out, const image *view);

/* The cost of the best match under any rotation and mirroring, in millionths of the outline's
 * length. It is symmetric, and not a metric. */
uint32_t outline_distance(const outline *a, const outline *b);

#endif
