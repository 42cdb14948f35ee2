/* pvdb_mesh_thumbnail: one picture of a mesh for people. The stored views would not do, since they
 * follow the principal axes and so often show it upside down. */
#include "db/describe/input.h"
#include "descriptors/formats/mesh/read.h"
#include "descriptors/mesh/canvas.h"
#include "descriptors/model/upright_views.h"

/* Numbers of upright views. */
enum { FROM_FRONT = 0, FROM_ABOVE = 8 };

/* A mesh whose height is below this share of its width or depth is shown from above. */
static const float flat = 0.4F;

static status read_input(mesh *out, const pvdb_input *input)
{
    const pvdb_triangles *const given = input->triangles;
    mesh_file file = {.name = input_name(input), .path = input->path, .root = input->root};
    if (given) {
        TRY(mesh_from_arrays(out, &(mesh_arrays){given->positions, given->colours, given->indices,
                                                 given->vertex_count, given->triangle_count}));
        out->up = mesh_file_up(&file);
        return STATUS_OK;
    }
    if (input->pixels || input->vectors)
        return FAIL(STATUS_INVALID, "it is not a mesh");
    buffer bytes = {0};
    status result = input_read(&bytes, input);
    file.bytes = buffer_span(&bytes);
    if (result == STATUS_OK)
        result = mesh_read(out, &file);
    buffer_free(&bytes);
    return result;
}

static status draw(buffer *out, const surface *skin, uint32_t max_side)
{
    const affine upright = upright_pose(skin);
    bounding_box box;
    surface_kernels()->box(&box, skin, &upright);
    const float across = MAX(box.high[0] - box.low[0], box.high[2] - box.low[2]);
    const uint32_t view = box.high[1] - box.low[1] < flat * across ? FROM_ABOVE : FROM_FRONT;
    image picture;
    TRY(upright_view(&picture, max_side, skin, &upright, view));
    const status result = image_encode_jpeg(out, &picture);
    image_free(&picture);
    return result;
}

pvdb_status pvdb_mesh_thumbnail(pvdb_bytes *out, const pvdb_input *input, uint32_t max_side)
{
    mesh shape = {0};
    surface skin;
    buffer file = {0};
    *out = (pvdb_bytes){0};
    if (max_side == 0)
        return FAIL(STATUS_INVALID, "a thumbnail is at least 1 pixel wide");
    TRY(input_check(input));
    TRY(input_blame(read_input(&shape, input), input, 0));
    status result = surface_create(&skin, &shape);
    if (result == STATUS_OK) {
        result = draw(&file, &skin, MIN(max_side, CANVAS_MAX_SIDE));
        surface_free(&skin);
    }
    mesh_free(&shape);
    if (result != STATUS_OK)
        buffer_free(&file);
    *out = (pvdb_bytes){file.data, file.size};
    return result;
}
