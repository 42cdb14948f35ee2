/* The memory of a canvas. canvas.simd.c draws on it. */
#include "descriptors/mesh/canvas.h"

#include <stdlib.h>

status canvas_create(canvas *out, uint32_t side)
{
    const size_t across = side / CANVAS_TILE_SIDE;
    *out = (canvas){aligned_alloc(64, across * across * sizeof *out->tiles), side};
    return out->tiles ? STATUS_OK : FAIL_MEMORY();
}

void canvas_free(canvas *sheet)
{
    free(sheet->tiles);
    *sheet = (canvas){0};
}
