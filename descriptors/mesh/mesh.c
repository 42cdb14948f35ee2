/* The checks that make a mesh valid, and its stored form:
 *
 *     u32 vertex count, u32 triangle count, u8 whether it has colours,
 *     f32 positions, the triangles' vertex numbers (u16 if they all fit, else u32), u8 colours */
#include "descriptors/mesh/mesh.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

status mesh_check_counts(uint64_t vertex_count, uint64_t triangle_count)
{
    if (vertex_count > MESH_MAX_VERTICES)
        return FAIL(STATUS_LIMIT, "the mesh claims %" PRIu64 " vertices, and the limit is %d",
                    vertex_count, MESH_MAX_VERTICES);
    if (triangle_count > MESH_MAX_TRIANGLES)
        return FAIL(STATUS_LIMIT, "the mesh claims %" PRIu64 " faces, and the limit is %d",
                    triangle_count, MESH_MAX_TRIANGLES);
    return STATUS_OK;
}

/* Whether the corners lie further from one line than rounding them to floats can explain. */
static bool has_area(const mesh *shape, const uint32_t corners[3])
{
    double u[3], v[3], rounding[3];
    for (size_t axis = 0; axis < 3; axis++) {
        const double a = shape->positions[3 * (size_t)corners[0] + axis];
        const double b = shape->positions[3 * (size_t)corners[1] + axis];
        const double c = shape->positions[3 * (size_t)corners[2] + axis];
        u[axis] = b - a;
        v[axis] = c - a;
        rounding[axis] = FLT_EPSILON * MAX(fabs(a), MAX(fabs(b), fabs(c)));
    }
    for (size_t i = 0; i < 3; i++) {
        const size_t j = (i + 1) % 3;
        const double doubt =
            rounding[i] * (fabs(u[j]) + fabs(v[j])) + rounding[j] * (fabs(u[i]) + fabs(v[i]));
        if (fabs(u[i] * v[j] - u[j] * v[i]) > doubt)
            return true;
    }
    return false;
}

status mesh_check(const mesh *shape)
{
    if (shape->triangle_count == 0)
        return FAIL(STATUS_BAD_INPUT, "the mesh has no triangles");
    for (size_t i = 0; i < 3 * (size_t)shape->vertex_count; i++)
        if (!isfinite(shape->positions[i]))
            return FAIL(STATUS_BAD_INPUT, "a coordinate of vertex %zu is NaN or infinite", i / 3);
    for (size_t i = 0; i < 3 * (size_t)shape->triangle_count; i++)
        if (shape->triangles[i] >= shape->vertex_count)
            return FAIL(STATUS_BAD_INPUT,
                        "triangle %zu uses vertex %" PRIu32 ", but there are %" PRIu32 " vertices",
                        i / 3, shape->triangles[i], shape->vertex_count);
    for (size_t i = 0; i < shape->triangle_count; i++)
        if (has_area(shape, &shape->triangles[3 * i]))
            return STATUS_OK;
    return FAIL(STATUS_BAD_INPUT, "the mesh has zero area: each triangle is a line or a point");
}

/* Makes a mesh of arrays that need not be aligned, with vertex numbers of `index_size` bytes. */
static status assemble(mesh *out, mesh shape, const void *positions, const void *colours,
                       const void *triangles, size_t index_size)
{
    const size_t coordinates = 3 * (size_t)shape.vertex_count;
    const size_t corners = 3 * (size_t)shape.triangle_count;
    if (coordinates == 0 || corners == 0)
        return FAIL(STATUS_BAD_INPUT, "the mesh has no %s", corners ? "vertices" : "triangles");
    shape.positions = malloc(coordinates * sizeof(float));
    shape.triangles = calloc(corners, sizeof(uint32_t));
    shape.colours = colours ? malloc(coordinates) : NULL;
    if (!shape.positions || !shape.triangles || (colours && !shape.colours)) {
        mesh_free(&shape);
        return FAIL_MEMORY();
    }
    memcpy(shape.positions, positions, coordinates * sizeof(float));
    if (colours)
        memcpy(shape.colours, colours, coordinates);
    if (index_size == sizeof(uint32_t))
        memcpy(shape.triangles, triangles, corners * index_size);
    else
        for (size_t i = 0; i < corners; i++)
            shape.triangles[i] = load_u16((const uint8_t *)triangles + i * index_size);
    const status result = mesh_check(&shape);
    if (result != STATUS_OK)
        mesh_free(&shape);
    *out = shape;
    return result;
}

status mesh_from_arrays(mesh *out, const mesh_arrays *arrays)
{
    *out = (mesh){0};
    const mesh shape = {.vertex_count = arrays->vertex_count,
                        .triangle_count = arrays->triangle_count};
    TRY(mesh_check_counts(shape.vertex_count, shape.triangle_count));
    if ((shape.vertex_count && !arrays->positions) || (shape.triangle_count && !arrays->triangles))
        return FAIL(STATUS_INVALID, "the mesh's positions or triangles are NULL");
    return assemble(out, shape, arrays->positions, arrays->colours, arrays->triangles,
                    sizeof(uint32_t));
}

void mesh_free(mesh *shape)
{
    free(shape->positions);
    free(shape->colours);
    free(shape->triangles);
    *shape = (mesh){0};
}

static size_t stored_index_size(uint32_t vertex_count)
{
    return vertex_count <= UINT16_MAX + 1 ? sizeof(uint16_t) : sizeof(uint32_t);
}

status mesh_encode(buffer *out, const mesh *shape)
{
    const size_t coordinates = 3 * (size_t)shape->vertex_count;
    const size_t corners = 3 * (size_t)shape->triangle_count;
    const size_t index_size = stored_index_size(shape->vertex_count);
    buffer_put_u32(out, shape->vertex_count);
    buffer_put_u32(out, shape->triangle_count);
    buffer_put_u8(out, shape->colours != NULL);
    buffer_put(out, shape->positions, coordinates * sizeof(float));
    uint8_t *const indices = buffer_extend(out, corners * index_size);
    if (indices && index_size == sizeof(uint32_t))
        memcpy(indices, shape->triangles, corners * index_size);
    else if (indices)
        for (size_t i = 0; i < corners; i++)
            memcpy(indices + i * sizeof(uint16_t), &shape->triangles[i], sizeof(uint16_t));
    if (shape->colours)
        buffer_put(out, shape->colours, coordinates);
    return buffer_status(out);
}

bool mesh_layout_of(mesh_layout *out, span encoded)
{
    reader in = {.rest = encoded};
    out->vertex_count = reader_u32(&in);
    out->triangle_count = reader_u32(&in);
    const uint8_t coloured = reader_u8(&in);
    const size_t coordinates = 3 * (size_t)out->vertex_count;
    out->coloured = coloured;
    out->index_size = stored_index_size(out->vertex_count);
    out->triangles_at = MESH_HEADER_SIZE + coordinates * sizeof(float);
    out->colours_at = out->triangles_at + 3 * out->index_size * out->triangle_count;
    out->size = out->colours_at + (coloured ? coordinates : 0);
    return !in.failed && coloured <= 1 &&
           mesh_check_counts(out->vertex_count, out->triangle_count) == STATUS_OK;
}

status mesh_decode(mesh *out, span encoded)
{
    *out = (mesh){0};
    mesh_layout layout;
    if (!encoded.data || !mesh_layout_of(&layout, encoded) || layout.size != encoded.size)
        return FAIL(STATUS_DAMAGED, "the stored mesh is damaged: its size does not fit its header");
    const mesh shape = {.vertex_count = layout.vertex_count,
                        .triangle_count = layout.triangle_count};
    const status result = assemble(out, shape, encoded.data + MESH_HEADER_SIZE,
                                   layout.coloured ? encoded.data + layout.colours_at : NULL,
                                   encoded.data + layout.triangles_at, layout.index_size);
    return result == STATUS_BAD_INPUT ? FAIL_WITHIN(STATUS_DAMAGED, "the stored mesh is damaged")
                                      : result;
}
