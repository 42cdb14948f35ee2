/* The rasteriser: orthographic pictures of a surface, from the front and the back in one pass.
 *
 * A canvas shows the cube from -1 to 1: x grows along a row, y from row to row, and the front is
 * seen from positive z. The back has the same x and y, so it is the mirror image of what an eye
 * behind would see. A pixel shows what lies on its centre, so a picture does not depend on the
 * winding or order of the triangles, nor on how the surface is cut into them. */
#ifndef PIVOTDB_CANVAS_H
#define PIVOTDB_CANVAS_H

#include "descriptors/mesh/surface.h"

enum { CANVAS_MAX_SIDE = 256, CANVAS_TILE_SIDE = 4 };

typedef enum { CANVAS_FRONT, CANVAS_BACK } canvas_face;

/* What a pixel holds besides its depth. Colours need a mesh that has them. */
typedef enum { PAINT_RED, PAINT_GREEN, PAINT_BLUE, PAINT_GREY, PAINT_NOTHING } canvas_paint;

/* For each face and pixel, row after row: 0, or the nearness above a byte of tone. */
typedef struct {
    uint32_t keys[2][CANVAS_TILE_SIDE * CANVAS_TILE_SIDE];
} canvas_tile;

typedef struct {
    canvas_tile *tiles;
    uint32_t side;
} canvas;

/* `side` is a multiple of 16, and at most CANVAS_MAX_SIDE. */
status canvas_create(canvas *out, uint32_t side);
void canvas_free(canvas *sheet);

struct canvas_kernels {
    /* Replaces the picture with the surface's image under `map`, which must lie in the cube. Tones
     * are lit from the eye. */
    void (*draw)(canvas *sheet, const surface *skin, const affine *map, canvas_paint paint);

    /* These write side * side bytes, row after row, with 0 for the background. Depths run from 32
     * (the far side of the cube) to 254, so a silhouette is the depths that are not 0. */
    void (*depths)(uint8_t *out, const canvas *sheet, canvas_face face);
    void (*tones)(uint8_t *out, const canvas *sheet, canvas_face face);

    /* Joins planes of tones into RGB pixels. The back is turned round, so that it is what an eye
     * behind the surface sees. */
    void (*join)(uint8_t *out, const uint8_t *const planes[3], size_t side, canvas_face face);
};
SIMD_DECLARE(canvas_kernels)

#endif
