/* Laying one RGB picture over another: aligning them, and comparing them where they overlap.
 *
 * Positions are in pixels from a picture's top left corner, so the first pixel's centre is at
 * (0.5, 0.5). Both steps work on copies that are reduced and blurred to a common resolution. */
#ifndef PIVOTDB_OVERLAY_H
#define PIVOTDB_OVERLAY_H

#include "descriptors/image/resample.h"

/* Takes (x, y) to (xx x + xy y + x0, yx x + yy y + y0). */
typedef struct {
    float xx, xy, x0, yx, yy, y0;
} affine;

typedef struct {
    const image *under, *over;
    affine map; /* from `under` to `over`; it must be invertible */
} overlay;

affine affine_inverse(affine map);

/* The share of `part` that the map takes into `target`. */
float affine_share_inside(affine map, rectangle part, rectangle target);

/* Improves the map by turning, scaling and shifting it (Lucas and Kanade's method), with the
 * smaller picture reduced to `side` pixels. It corrects errors of one or two such pixels. `misfit`
 * becomes the mean difference in brightness, as a share of the mean deviation in `under`. */
status overlay_align(overlay *self, float *misfit, uint32_t side);

/* The overlap is cut into square cells, which are compared one by one. */
typedef struct {
    uint32_t cells;
    uint32_t detailed;   /* cells that are the same in both pictures, and not plain */
    uint32_t bold;       /* those of them that have strong contrast */
    uint32_t changed;    /* cells that differ by more than resampling and compression explain */
    uint32_t recoloured; /* changed cells that have as much detail in one picture as in the other */
    float noise;     /* median of the difference over the contrast, in cells that are not plain */
    float gained[2]; /* the contrast that the changed cells gain in `under`, and in `over` */
    float lifted[2]; /* likewise the brightness */
} overlay_comparison;

status overlay_compare(overlay_comparison *out, const overlay *self, uint32_t side);

#endif
