/* Renders the model's views of a mesh with the rasteriser of mesh/canvas.h. */
#include "descriptors/model/upright_views.h"

#include "descriptors/mesh/canvas.h"
#include "descriptors/mesh/pose.h"
#include "descriptors/model/squeeze.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLES = 4, CANVAS_STEP = 16, MAX_PIXELS = CANVAS_MAX_SIDE * CANVAS_MAX_SIDE };

static const float plain_gain = 0.8F; /* makes grey stand out from the white background */
static const double light_left = 0.3, light_up = 0.4;
static const double foot_height = 0.02; /* as a share of the mesh's height */

/* In degrees: around the object, and above the horizon. */
static const double eyes[UPRIGHT_VIEW_COUNT][2] = {{20, 18},  {65, 18},  {110, 18}, {155, 18},
                                                   {200, 18}, {245, 18}, {290, 18}, {335, 18},
                                                   {35, 55},  {155, 55}, {275, 55}, {215, -45}};

/* How broadly the mesh would stand with this axis up: the box around its lowest vertices, as a
 * share of the box around them all, seen from above. */
static double footing(const surface *skin, size_t up)
{
    const mesh *const shape = skin->source;
    const size_t corners = 3 * (size_t)shape->triangle_count;
    double lowest = INFINITY, share = 1;
    for (size_t corner = 0; corner < corners; corner++)
        lowest = MIN(lowest, shape->positions[3 * (size_t)shape->triangles[corner] + up]);
    for (size_t axis = (up + 1) % 3; axis != up; axis = (axis + 1) % 3) {
        double least = INFINITY, most = -INFINITY;
        for (size_t corner = 0; corner < corners; corner++) {
            const float *const at = shape->positions + 3 * (size_t)shape->triangles[corner];
            if (at[up] <= lowest + foot_height * skin->extent[up]) {
                least = MIN(least, at[axis]);
                most = MAX(most, at[axis]);
            }
        }
        share *= skin->extent[axis] > 0 ? (most - least) / skin->extent[axis] : 1;
    }
    return share;
}

affine upright_pose(const surface *skin)
{
    static const double z_to_y[3][3] = {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}};
    const mesh_up up = skin->source->up;
    const bool y_up = up == MESH_UP_UNKNOWN ? footing(skin, 1) > footing(skin, 2) : up == MESH_UP_Y;
    return y_up ? AFFINE_IDENTITY : affine_turn(&AFFINE_IDENTITY, z_to_y);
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
    canvas sheet;
    uint8_t depths[MAX_PIXELS], lights[MAX_PIXELS], tones[MAX_PIXELS];
    uint16_t sums[3][MAX_PIXELS];
    /* What a tone is multiplied by, in 256ths, for each tone that a grey surface would have. */
    uint16_t gains[UINT8_MAX + 1];
} studio;

/* Colours get only the square root of the shading, or they would look duller than in any viewer. */
static void set_gains(studio *self, bool coloured)
{
    for (size_t light = 0; light < COUNT_OF(self->gains); light++)
        self->gains[light] =
            (uint16_t)(256 * (coloured ? sqrtf(UINT8_MAX / (float)MAX(light, 1)) : plain_gain));
}

static void add_sample(studio *self, const surface *skin, const affine *camera, size_t channels)
{
    const struct canvas_kernels *const kernels = canvas_kernels();
    const size_t pixels = (size_t)self->sheet.side * self->sheet.side;
    kernels->draw(&self->sheet, skin, camera, PAINT_GREY);
    kernels->depths(self->depths, &self->sheet, CANVAS_FRONT);
    kernels->tones(self->lights, &self->sheet, CANVAS_FRONT);
    for (size_t channel = 0; channel < channels; channel++) {
        if (skin->source->colours)
            kernels->draw(&self->sheet, skin, camera, (canvas_paint)channel);
        kernels->tones(self->tones, &self->sheet, CANVAS_FRONT);
        uint16_t *const sums = self->sums[channel];
        for (size_t at = 0; at < pixels; at++) {
            const int32_t tone = self->tones[at] * self->gains[self->lights[at]] >> 8;
            sums[at] = (uint16_t)(sums[at] + (self->depths[at] ? MIN(tone, UINT8_MAX) : UINT8_MAX));
        }
    }
}

/* Each pixel is the mean of samples on a rotated grid, so that thin parts do not break up. */
static void render(image *out, studio *self, const surface *skin, const affine *camera)
{
    static const float eighths[SAMPLES][2] = {{-3, 1}, {-1, -3}, {1, 3}, {3, -1}};
    const size_t channels = skin->source->colours ? 3 : 1;
    set_gains(self, skin->source->colours != NULL);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        affine moved = *camera;
        for (size_t axis = 0; axis < 2; axis++)
            moved.rows[axis][3] += eighths[sample][axis] / (float)(4 * out->width);
        add_sample(self, skin, &moved, channels);
    }
    for (size_t channel = 0; channel < 3; channel++) {
        const uint16_t *const sums = self->sums[channel % channels];
        for (size_t at = 0; at < (size_t)out->width * out->height; at++)
            out->pixels[3 * at + channel] = (uint8_t)((sums[at] + SAMPLES / 2) / SAMPLES);
    }
}

status upright_view(image *out, uint32_t side, const surface *skin, const affine *upright,
                    uint32_t view)
{
    const uint32_t drawn_side = MIN(ROUND_UP(side, CANVAS_STEP), CANVAS_MAX_SIDE);
    studio *const self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    image drawn = {0};
    status result = canvas_create(&self->sheet, drawn_side);
    if (result == STATUS_OK)
        result = image_create(&drawn, drawn_side, drawn_side, 3);
    if (result == STATUS_OK) {
        const affine camera = camera_of(skin, upright, view);
        render(&drawn, self, skin, &camera);
        result = picture_squeeze(out, side, &drawn, region_of(&drawn), 0);
    }
    image_free(&drawn);
    canvas_free(&self->sheet);
    free(self);
    return result;
}
