/* Renders the model's views of a mesh with the rasteriser of mesh/canvas.h. */
#include "descriptors/model/upright_views.h"

#include "descriptors/mesh/canvas.h"
#include "descriptors/mesh/pose.h"
#include "descriptors/model/squeeze.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 4, CANVAS_STEP = 16, PLAIN_GAIN = 204 /* of 256: grey stands out from white */ };

static const double light_left = 0.3, light_up = 0.4;

/* In degrees: around the object, and above the horizon. */
static const double eyes[UPRIGHT_VIEW_COUNT][2] = {{20, 18},  {65, 18},  {110, 18}, {155, 18},
                                                   {200, 18}, {245, 18}, {290, 18}, {335, 18},
                                                   {35, 55},  {155, 55}, {275, 55}, {215, -45}};

affine upright_pose(const surface *skin)
{
    static const double z_to_y[3][3] = {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}};
    return skin->source->up == MESH_UP_Y ? AFFINE_IDENTITY : affine_turn(&AFFINE_IDENTITY, z_to_y);
}

/* The axes run to the right, down and towards the eye, and the object fills the canvas. */
static affine camera_of(const surface *skin, const affine *upright, uint32_t view)
{
    const double around = eyes[view][0] * M_PI / 180, above = eyes[view][1] * M_PI / 180;
    const double s = sin(around), c = cos(around), rise = sin(above), level = cos(above);
    double turn[3][3] = {{c, 0, -s}, {s * rise, -level, c * rise}, {s * level, rise, c * level}};
    /* The rasteriser lights from the eye. Shearing the depths hides nothing new, and moves the
     * light up and to the left, so that the faces of a box differ. */
    for (size_t axis = 0; axis < 3; axis++)
        turn[2][axis] -= light_left * turn[0][axis] + light_up * turn[1][axis];
    affine camera = affine_turn(upright, (const double(*)[3])turn);
    bounding_box box;
    surface_kernels()->box(&box, skin, &camera);
    const float across = MAX(box.high[0] - box.low[0], box.high[1] - box.low[1]);
    for (size_t axis = 0; axis < 3; axis++) {
        const float factor =
            2 * OBJECT_FILL / MAX(MAX(across, box.high[axis] - box.low[axis]), 1e-6F);
        camera.rows[axis][3] -= (box.low[axis] + box.high[axis]) / 2;
        for (size_t column = 0; column < 4; column++)
            camera.rows[axis][column] *= factor;
    }
    return camera;
}

typedef struct {
    uint8_t depths[CANVAS_MAX_SIDE * CANVAS_MAX_SIDE], tones[CANVAS_MAX_SIDE * CANVAS_MAX_SIDE];
    uint16_t sums[CANVAS_MAX_SIDE * CANVAS_MAX_SIDE];
} planes;

/* One channel, as the mean of samples on a rotated grid within each pixel. */
static void draw_channel(planes *out, canvas *sheet, const surface *skin, const affine *camera,
                         canvas_paint paint)
{
    static const float eighths[SAMPLES][2] = {{-3, 1}, {-1, -3}, {1, 3}, {3, -1}};
    const size_t pixels = (size_t)sheet->side * sheet->side;
    const uint32_t gain = paint == PAINT_GREY ? PLAIN_GAIN : 256;
    memset(out->sums, 0, sizeof out->sums);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        affine moved = *camera;
        for (size_t axis = 0; axis < 2; axis++)
            moved.rows[axis][3] += eighths[sample][axis] / (float)(4 * sheet->side);
        canvas_kernels()->draw(sheet, skin, &moved, paint);
        canvas_kernels()->depths(out->depths, sheet, CANVAS_FRONT);
        canvas_kernels()->tones(out->tones, sheet, CANVAS_FRONT);
        for (size_t at = 0; at < pixels; at++)
            out->sums[at] = (uint16_t)(out->sums[at] +
                                       (out->depths[at] ? out->tones[at] * gain >> 8 : UINT8_MAX));
    }
}

status upright_view(image *out, uint32_t side, const surface *skin, const affine *upright,
                    uint32_t view)
{
    const uint32_t drawn_side = MIN(ROUND_UP(side, CANVAS_STEP), CANVAS_MAX_SIDE);
    canvas sheet = {0};
    image drawn = {0};
    planes *const scratch = malloc(sizeof *scratch);
    status result = scratch ? canvas_create(&sheet, drawn_side) : FAIL_MEMORY();
    if (result == STATUS_OK)
        result = image_create(&drawn, drawn_side, drawn_side, 3);
    const affine camera = camera_of(skin, upright, view);
    const bool coloured = skin->source->colours != NULL;
    for (canvas_paint channel = PAINT_RED; result == STATUS_OK && channel <= PAINT_BLUE;
         channel++) {
        if (coloured || channel == PAINT_RED)
            draw_channel(scratch, &sheet, skin, &camera, coloured ? channel : PAINT_GREY);
        for (size_t at = 0; at < (size_t)drawn_side * drawn_side; at++)
            drawn.pixels[3 * at + channel] = (uint8_t)((scratch->sums[at] + SAMPLES / 2) / SAMPLES);
    }
    if (result == STATUS_OK)
        result = picture_squeeze(out, side, &drawn, image_bounds(&drawn), 0);
    image_free(&drawn);
    canvas_free(&sheet);
    free(scratch);
    return result;
}
