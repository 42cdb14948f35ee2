/* Extraction of `depth`, and its row in the table of descriptors. */
#include "descriptors/depth/depth.h"

#include "descriptors/image/gradient.h"
#include "descriptors/mesh/canvas.h"

#include <math.h>
#include <stdlib.h>

enum { FRAME_BYTES = 6 * GRADIENT_VALUES, DEPTH_BYTES = FRAME_COUNT * FRAME_BYTES };

/* These were chosen on the training half of the Princeton Shape Benchmark. */
static const gradient_style style = {.pitch = 13, .sigma = 6, .knee = 6};

/* Centres the shape midway between its centroid and the middle of its box, takes the square root of
 * the ratios of the box's sides, and scales it midway between touching the unit ball and the cube.
 */
static affine fit(const affine *frame, const surface *skin)
{
    bounding_box box;
    surface_kernels()->box(&box, skin, frame);
    float longest = 0, overhang = 0;
    for (size_t axis = 0; axis < 3; axis++)
        longest = MAX(longest, box.high[axis] - box.low[axis]);
    affine out = *frame;
    for (size_t axis = 0; axis < 3; axis++) {
        const float centre = (box.low[axis] + box.high[axis]) / 4;
        const float factor = 1 / sqrtf(MAX(box.high[axis] - box.low[axis], longest / 50));
        out.rows[axis][3] -= centre;
        for (size_t column = 0; column < 4; column++)
            out.rows[axis][column] *= factor;
        overhang = MAX(overhang, factor * MAX(box.high[axis] - centre, centre - box.low[axis]));
    }
    affine_scale(&out, 1 / sqrtf(overhang * surface_kernels()->reach(skin, &out)));
    return out;
}

static void describe_frame(uint8_t out[FRAME_BYTES], canvas *sheet, const surface *skin,
                           const affine *frame)
{
    const affine fitted = fit(frame, skin);
    float values[FRAME_BYTES];
    for (size_t axis = 0; axis < 3; axis++) {
        affine camera;
        for (size_t row = 0; row < 3; row++)
            memcpy(camera.rows[row], fitted.rows[(axis + 1 + row) % 3], sizeof camera.rows[row]);
        canvas_kernels()->draw(sheet, skin, &camera, PAINT_NOTHING);
        for (canvas_face face = CANVAS_FRONT; face <= CANVAS_BACK; face++) {
            uint8_t depths[GRADIENT_SIDE * GRADIENT_SIDE];
            canvas_kernels()->depths(depths, sheet, face);
            gradient_kernels()->histograms(values + (2 * axis + face) * GRADIENT_VALUES, depths,
                                           style);
        }
    }
    gradient_kernels()->quantise(out, values, FRAME_BYTES, 1568);
}

static status extract(uint8_t *stored, model *subject)
{
    canvas sheet;
    TRY(canvas_create(&sheet, GRADIENT_SIDE));
    for (size_t frame = 0; frame < FRAME_COUNT; frame++)
        describe_frame(stored + frame * FRAME_BYTES, &sheet, model_surface(subject),
                       &model_pose(subject)->frames[frame]);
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
