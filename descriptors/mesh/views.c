/* A mesh's shaded views, from the 12 vertices of an icosahedron around its principal axes. The
 * vertices lie in opposite pairs, so one pass of the rasteriser gives two views. */
#include "descriptors/mesh/canvas.h"
#include "descriptors/mesh/posed_mesh.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = IMAGE_FRAME_SIDE, PIXELS = SIDE * SIDE, PAIRS = MESH_VIEW_COUNT / 2 };

/* One vertex of each pair. The icosahedron is tilted so that each is at least 9 degrees from every
 * principal plane. No view then shows a flat shape edge-on, and each shows three sides of a box. */
static const double eyes[PAIRS][3] = {
    {0.1628175, -0.5949073, 0.7871314},  {0.4565731, 0.4146869, 0.7871314},
    {-0.5643865, 0.1642162, 0.8090123},  {-0.2294498, 0.9526891, 0.1993397},
    {-0.7047564, -0.6808686, 0.1993397}, {0.9471909, -0.2755985, 0.1639355}};

/* To the right, down, and towards the eye. The shortest axis, z, is upright. */
static affine look_from(const double eye[3], const affine *fitted)
{
    const double level = sqrt(eye[0] * eye[0] + eye[1] * eye[1]), x = eye[0] / level,
                 y = eye[1] / level;
    const double camera[3][3] = {
        {-y, x, 0}, {x * eye[2], y * eye[2], -level}, {eye[0], eye[1], eye[2]}};
    return affine_turn(fitted, camera);
}

/* Settles the signs of the axes, so that a turned copy has the same views. Each points to the side
 * that reaches further from the centroid, except that the most even one keeps the frame from being
 * a mirror image. */
static affine orient(const affine *frame, const surface *skin)
{
    bounding_box box;
    surface_kernels()->box(&box, skin, frame);
    double signs[3][3] = {0}, determinant = 0;
    size_t evenest = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t u = (axis + 1) % 3, v = (axis + 2) % 3;
        const float lean = box.low[axis] + box.high[axis];
        signs[axis][axis] = lean < 0 ? -1 : 1;
        evenest = fabsf(lean) < fabsf(box.low[evenest] + box.high[evenest]) ? axis : evenest;
        determinant += frame->rows[0][axis] * (frame->rows[1][u] * frame->rows[2][v] -
                                               frame->rows[1][v] * frame->rows[2][u]);
    }
    if (determinant * signs[0][0] * signs[1][1] * signs[2][2] < 0)
        signs[evenest][evenest] *= -1;
    return affine_turn(frame, (const double(*)[3])signs);
}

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

status posed_mesh_render_views(image out[MESH_VIEW_COUNT], posed_mesh *subject)
{
    memset(out, 0, MESH_VIEW_COUNT * sizeof *out);
    canvas sheet = {0};
    planes *const scratch = malloc(sizeof *scratch);
    status result = scratch ? canvas_create(&sheet, SIDE) : FAIL_MEMORY();
    for (size_t view = 0; view < MESH_VIEW_COUNT && result == STATUS_OK; view++)
        result = image_create(&out[view], SIDE, SIDE, 3);

    if (result == STATUS_OK) {
        const surface *const skin = posed_mesh_surface(subject);
        const affine oriented = orient(&posed_mesh_pose(subject)->frames[FRAME_OF_POINTS], skin);
        const affine fitted = affine_fit(&oriented, skin, 0.98F);
        for (size_t pair = 0; pair < PAIRS; pair++) {
            const affine camera = look_from(eyes[pair], &fitted);
            render_pair(&out[2 * pair], &sheet, scratch, skin, &camera);
        }
    } else {
        for (size_t view = 0; view < MESH_VIEW_COUNT; view++)
            image_free(&out[view]);
    }
    canvas_free(&sheet);
    free(scratch);
    return result;
}
