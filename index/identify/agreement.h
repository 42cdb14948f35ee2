/* How well a query agrees with the thumbnail of a stored view that is laid over it. This tells
 * apart packages that share their logo and layout, and so most of their keypoints. */
#ifndef PIVOTDB_AGREEMENT_H
#define PIVOTDB_AGREEMENT_H

#include "index/identify/geometry.h"

enum { PYRAMID_LEVELS = 5, PALETTE = 6 * 8 * 8 };

/* Luma, blue and red chroma, and an unused fourth. */
typedef float colour_sample __attribute__((vector_size(16)));

/* A query's thumbnail at several sizes. */
typedef struct {
    struct {
        colour_sample *samples;
        uint32_t columns, rows;
        point scale; /* from the units of positions to samples */
    } levels[PYRAMID_LEVELS];
    uint32_t count;
    point origin;
    float palette[PALETTE];
} colour_pyramid;

status colour_pyramid_create(colour_pyramid *out, const keypoints *query);
void colour_pyramid_free(colour_pyramid *self);

typedef struct {
    float visible, area, local, local_sq, global, chroma_local, chroma_corr, chroma_err,
        chroma_bias, good_colour, resid, worst;
} agreement;

agreement agreement_measure(const colour_pyramid *query, const keypoints *view,
                            const transform *placement);
float colours_alike(const colour_pyramid *query, const keypoints *view, point from, point to);
float palettes_alike(const colour_pyramid *query, const keypoints *view);

#endif
