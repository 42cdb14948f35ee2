/* How well a query agrees with the thumbnail of a stored view that is laid over it. This tells
 * apart packages that share their logo and layout, and so most of their keypoints.
 *
 * The measures are correlations, which another exposure or white balance leaves as they are. */
#ifndef PIVOTDB_AGREEMENT_H
#define PIVOTDB_AGREEMENT_H

#include "index/identify/geometry.h"

enum { PYRAMID_LEVELS = 5 };

typedef struct {
    colour_sample *samples;
    uint32_t columns, rows;
    point scale; /* from the units of positions to samples */
} pyramid_level;

/* A query's thumbnail, halved again and again. */
typedef struct {
    pyramid_level levels[PYRAMID_LEVELS];
    uint32_t count;
    point origin; /* where it starts in the picture */
} colour_pyramid;

status colour_pyramid_create(colour_pyramid *out, const keypoints *query);
void colour_pyramid_free(colour_pyramid *self);

typedef struct {
    float visible;       /* the share of the view's box that lies inside the query */
    float detail;        /* the correlation of luma within small blocks */
    float colour_detail; /* the same of chroma */
    float colour_layout; /* that of chroma over the whole box */
} agreement;

/* `placement` takes the view's positions to the query's. */
agreement agreement_measure(const colour_pyramid *query, const keypoints *view,
                            const transform *placement);

#endif
