/* Lays a mesh's triangles out in blocks. */
#include "descriptors/mesh/surface.h"

#include <math.h>
#include <stdlib.h>

static const float *corner_of(const mesh *shape, size_t corner)
{
    return shape->positions + 3 * (size_t)shape->triangles[corner];
}

/* Vertices that no triangle uses do not count. */
static bounding_box box_of(const mesh *shape)
{
    bounding_box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (size_t corner = 0; corner < 3 * (size_t)shape->triangle_count; corner++) {
        const float *const point = corner_of(shape, corner);
#pragma GCC unroll 3
        for (size_t axis = 0; axis < 3; axis++) {
            box.low[axis] = MIN(box.low[axis], point[axis]);
            box.high[axis] = MAX(box.high[axis], point[axis]);
        }
    }
    return box;
}

status surface_create(surface *out, const mesh *shape)
{
    const size_t count = shape->triangle_count, padded = ROUND_UP(count, BLOCK_TRIANGLES);
    *out = (surface){.block_count = padded / BLOCK_TRIANGLES, .source = shape};
    out->blocks = aligned_alloc(64, out->block_count * sizeof *out->blocks);
    if (!out->blocks)
        return FAIL_MEMORY();

    const bounding_box box = box_of(shape);
    double centre[3];
    for (size_t axis = 0; axis < 3; axis++) {
        centre[axis] = ((double)box.low[axis] + box.high[axis]) / 2;
        out->extent[axis] = (double)box.high[axis] - box.low[axis];
        out->scale = MAX(out->scale, out->extent[axis] / 2);
    }

    const double shrink = 1 / out->scale;
    for (size_t triangle = 0; triangle < padded; triangle++) {
        triangle_block *const block = &out->blocks[triangle / BLOCK_TRIANGLES];
#pragma GCC unroll 3
        for (size_t corner = 0; corner < 3; corner++) {
            const float *const point =
                corner_of(shape, triangle < count ? 3 * triangle + corner : 0);
#pragma GCC unroll 3
            for (size_t axis = 0; axis < 3; axis++)
                block->at[corner][axis][triangle % BLOCK_TRIANGLES] =
                    (float)((point[axis] - centre[axis]) * shrink);
        }
    }
    return STATUS_OK;
}

void surface_free(surface *skin)
{
    free(skin->blocks);
    *skin = (surface){0};
}
