/* Extraction of `depth`, and its row in the table of descriptors. */
#include "descriptors/depth/depth.h"

#include "descriptors/image/gradient.h"
#include "descriptors/mesh/canvas.h"

#include <stdlib.h>

enum { FRAME_BYTES = 6 * GRADIENT_VALUES, DEPTH_BYTES = FRAME_COUNT * FRAME_BYTES };

static status extract(uint8_t *stored, model *subject)
{
    canvas sheet;
    TRY(canvas_create(&sheet, GRADIENT_SIDE));
    const surface *const skin = model_surface(subject);
    for (size_t frame = 0; frame < FRAME_COUNT; frame++) {
        const affine fitted = affine_fit(&model_pose(subject)->frames[frame], skin, true, 1);
        for (size_t axis = 0; axis < 3; axis++) {
            affine camera;
            for (size_t row = 0; row < 3; row++)
                memcpy(camera.rows[row], fitted.rows[(axis + 1 + row) % 3],
                       sizeof camera.rows[row]);
            canvas_kernels()->draw(&sheet, skin, &camera, PAINT_NOTHING);
            for (canvas_face face = CANVAS_FRONT; face <= CANVAS_BACK; face++) {
                uint8_t depths[GRADIENT_SIDE * GRADIENT_SIDE];
                float values[GRADIENT_VALUES];
                canvas_kernels()->depths(depths, &sheet, face);
                gradient_kernels()->histograms(values, depths);
                gradient_kernels()->quantise(stored, values, 640);
                stored += GRADIENT_VALUES;
            }
        }
    }
    canvas_free(&sheet);
    return STATUS_OK;
}

/* Where a value goes when new axis i is old axis order[i], reversed if bit i of `flips` is set. */
static size_t source_of(size_t value, const uint8_t order[3], uint32_t flips)
{
    const size_t axis = value / 256, u = (axis + 1) % 3, v = (axis + 2) % 3;
    size_t row = value / 32 % 4, column = value / 8 % 4, bin = value % 8;
    if (flips >> u & 1)
        column = 3 - column, bin = (12 - bin) % 8;
    if (flips >> v & 1)
        row = 3 - row, bin = (8 - bin) % 8;
    const bool swapped = order[u] != (order[axis] + 1) % 3;
    return order[axis] * 256U + ((value / 128 ^ flips >> axis) & 1) * 128 +
           (swapped ? column * 32 + row * 8 + (10 - bin) % 8 : row * 32 + column * 8 + bin);
}

static void prepare(uint8_t *probe, const uint8_t *stored)
{
    static const uint8_t orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                         {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (size_t frame = 0; frame < FRAME_COUNT; frame++)
        for (uint32_t turn = 0; turn < 48; turn++)
            for (size_t value = 0; value < FRAME_BYTES; value++)
                *probe++ =
                    stored[frame * FRAME_BYTES + source_of(value, orders[turn / 8], turn % 8)];
}

static uint32_t distance(const uint8_t *probe, const uint8_t *stored, uint32_t part, uint32_t limit)
{
    (void)part, (void)limit;
    uint32_t least = DISTANCE_MAX;
    for (size_t turn = 0; turn < FRAME_COUNT * 48; turn++) {
        uint32_t sum = 0;
        for (size_t value = 0; value < FRAME_BYTES; value++)
            sum += (uint32_t)abs(probe[turn * FRAME_BYTES + value] -
                                 stored[turn / 48 * FRAME_BYTES + value]);
        least = MIN(least, sum);
    }
    return least;
}

static const shape_methods methods = {.distance = distance, .extract = extract};

const descriptor depth_descriptor = {.name = "depth",
                                     .version = 1,
                                     .size = DEPTH_BYTES,
                                     .probe_size = 48 * DEPTH_BYTES,
                                     .prepare = prepare,
                                     .parts = 1,
                                     .unit = 1.0 / 640,
                                     .scales = {4},
                                     .shape = &methods};
