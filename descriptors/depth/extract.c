/* From a mesh to the stored form of `depth`: six depth images in each frame, and their histograms.
 */
#include "descriptors/depth/form.h"
#include "descriptors/mesh/canvas.h"

#include <math.h>

enum {
    FRAME_VALUES = 6 * GRADIENT_VALUES,
    /* The byte that a share of 1 would have. Sums of four then rarely pass 255, so the bounds need
     * no rounding; a finer step does not retrieve better. */
    GAIN = 640
};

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

/* The histograms of each axis and face in turn. They are normalised together, so that a flat
 * shape's edge-on images weigh as little as they show. */
static void describe_frame(uint8_t out[FRAME_VALUES], canvas *sheet, const surface *skin,
                           const affine *frame)
{
    const affine fitted = fit(frame, skin);
    float values[FRAME_VALUES];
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
    gradient_kernels()->quantise(out, values, FRAME_VALUES, GAIN);
}

/* Sorts a frame's values into the corners, mirroring the right and lower halves of each image. */
static void arrange(depth_form *out, size_t frame, const uint8_t values[FRAME_VALUES])
{
    for (size_t view = 0; view < 6; view++) {
        for (size_t cell = 0; cell < GRADIENT_VALUES / GRADIENT_BINS; cell++) {
            const size_t row = cell / GRADIENT_GRID, column = cell % GRADIENT_GRID;
            const size_t right = column / 2, lower = row / 2;
            depth_corner *const corner =
                &out->corners[view / 2][view % 2 | right << 1 | lower << 2];
            uint8_t *const bins = corner->bins[(row % 2 ^ lower) * 2 + (column % 2 ^ right)][frame];
            for (size_t bin = 0; bin < GRADIENT_BINS; bin++) {
                const size_t mirrored = right ? GRADIENT_BINS / 2 - bin : bin;
                bins[(lower ? -mirrored : mirrored) % GRADIENT_BINS] = *values++;
            }
        }
    }
}

status depth_extract(uint8_t *stored, posed_mesh *subject)
{
    canvas sheet;
    TRY(canvas_create(&sheet, GRADIENT_SIDE));
    for (size_t frame = 0; frame < FRAME_COUNT; frame++) {
        uint8_t values[FRAME_VALUES];
        describe_frame(values, &sheet, posed_mesh_surface(subject),
                       &posed_mesh_pose(subject)->frames[frame]);
        arrange((depth_form *)stored, frame, values);
    }
    canvas_free(&sheet);
    return STATUS_OK;
}
