/* A model's shaded views, from the 12 vertices of an icosahedron around its principal axes. The
 * vertices lie in opposite pairs, so one pass of the rasteriser gives two views. */
#include "descriptors/mesh/canvas.h"
#include "descriptors/mesh/model.h"

#include <stdlib.h>

enum { SIDE = IMAGE_FRAME_SIDE, PIXELS = SIDE * SIDE, PAIRS = MODEL_VIEW_COUNT / 2 };

/* The two coordinates of a unit icosahedron's vertex that are not 0. */
#define SHORT 0.5257311121191336
#define LONG 0.8506508083520399

/* To the right, down, and towards the eye. The longest axis, x, lies across the picture. */
static const double cameras[PAIRS][3][3] = {
    {{1, 0, 0}, {0, -LONG, SHORT}, {0, SHORT, LONG}},
    {{1, 0, 0}, {0, -LONG, -SHORT}, {0, -SHORT, LONG}},
    {{LONG, -SHORT, 0}, {0, 0, 1}, {SHORT, LONG, 0}},
    {{LONG, SHORT, 0}, {0, 0, 1}, {-SHORT, LONG, 0}},
    {{SHORT, 0, -LONG}, {0, -1, 0}, {LONG, 0, SHORT}},
    {{SHORT, 0, LONG}, {0, -1, 0}, {-LONG, 0, SHORT}},
};

typedef struct {
    uint8_t tones[2][3][PIXELS]; /* [face][channel] */
} planes;

static void render_pair(image out[2], canvas *sheet, planes *scratch, const surface *skin,
                        const affine *camera)
{
    const bool coloured = skin->source->colours != NULL;
    for (uint32_t channel = 0; channel < (coloured ? 3 : 1); channel++) {
        canvas_kernels()->draw(sheet, skin, camera, coloured ? (canvas_paint)channel : PAINT_GREY);
        for (canvas_face face = CANVAS_FRONT; face <= CANVAS_BACK; face++)
            canvas_kernels()->tones(scratch->tones[face][channel], sheet, face);
    }
    for (canvas_face face = CANVAS_FRONT; face <= CANVAS_BACK; face++) {
        const uint8_t *const channels[3] = {scratch->tones[face][0], scratch->tones[face][coloured],
                                            scratch->tones[face][2 * coloured]};
        canvas_kernels()->join(out[face].pixels, channels, SIDE, face);
    }
}

status model_render_views(image out[MODEL_VIEW_COUNT], model *subject)
{
    memset(out, 0, MODEL_VIEW_COUNT * sizeof *out);
    canvas sheet = {0};
    planes *const scratch = malloc(sizeof *scratch);
    status result = scratch ? canvas_create(&sheet, SIDE) : FAIL_MEMORY();
    for (size_t view = 0; view < MODEL_VIEW_COUNT && result == STATUS_OK; view++)
        result = image_create(&out[view], SIDE, SIDE, 3);

    if (result == STATUS_OK) {
        const surface *const skin = model_surface(subject);
        const affine fitted =
            affine_fit(&model_pose(subject)->frames[FRAME_OF_POINTS], skin, 0.98F);
        for (size_t pair = 0; pair < PAIRS; pair++) {
            const affine camera = affine_turn(&fitted, cameras[pair]);
            render_pair(&out[2 * pair], &sheet, scratch, skin, &camera);
        }
    } else {
        for (size_t view = 0; view < MODEL_VIEW_COUNT; view++)
            image_free(&out[view]);
    }
    canvas_free(&sheet);
    free(scratch);
    return result;
}
