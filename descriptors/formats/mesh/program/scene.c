/* Flattens a scene: each instance of each node, where its parents put it. Instancing lets a small
 * file describe a huge scene, so the scene is measured before it is made. */
#include "descriptors/formats/mesh/program/scene.h"

#include "descriptors/formats/worker/program/caps.h"

enum { MAX_DEPTH = 2000 };

static void transform(double out[3], const placement *where, const double point[4])
{
    for (size_t row = 0; row < 3; row++) {
        out[row] = 0;
        for (size_t k = 0; k < 4; k++)
            out[row] += where->rows[row][k] * point[k];
    }
}

void placement_apply(double point[3], const placement *where)
{
    transform(point, where, (double[]){point[0], point[1], point[2], 1});
}

placement placement_compose(const placement *outer, const placement *inner)
{
    placement result;
    for (size_t k = 0; k < 4; k++) {
        double column[3];
        transform(column, outer,
                  (double[]){inner->rows[0][k], inner->rows[1][k], inner->rows[2][k], k == 3});
        for (size_t row = 0; row < 3; row++)
            result.rows[row][k] = column[row];
    }
    return result;
}

placement placement_scaling(double factor)
{
    return (placement){{{factor, 0, 0, 0}, {0, factor, 0, 0}, {0, 0, factor, 0}}};
}

static status measure_own(scene_size *out, const soup *own)
{
    if (own->vertices.failed || own->faces.failed || own->corners.failed)
        return FAIL_MEMORY();
    *out = (scene_size){soup_vertex_count(own), 0, own->corners.size / sizeof(uint32_t), 1};
    const soup_face *const faces = (const void *)own->faces.data;
    const uint32_t *const corners = (const void *)own->corners.data;
    for (size_t i = 0; i < soup_face_count(own); i++)
        out->triangles += MAX(faces[i].corner_count, 3) - 2;
    for (size_t i = 0; i < out->corners; i++)
        if (corners[i] >= out->vertices)
            return FAIL(STATUS_BAD_INPUT, "a face uses a vertex that the file does not hold");
    return mesh_check_counts(out->vertices, out->triangles);
}

static status measure(scene_node *node, uint32_t depth)
{
    if (node->size.nodes)
        return STATUS_OK;
    if (node->refusal)
        return FAIL(STATUS_UNSUPPORTED, "%s", node->refusal);
    if (depth > MAX_DEPTH)
        return FAIL(STATUS_BAD_INPUT, "a part holds itself, or parts are nested over %d deep",
                    MAX_DEPTH);
    scene_size size;
    TRY(buffer_status(&node->children));
    TRY(measure_own(&size, &node->polygons));
    const scene_child *const children = (const void *)node->children.data;
    for (size_t i = 0; i < node->children.size / sizeof *children; i++) {
        scene_node *const child = children[i].node;
        if (!child)
            continue;
        TRY(measure(child, depth + 1));
        size.vertices += child->size.vertices;
        size.triangles += child->size.triangles;
        size.corners += child->size.corners;
        size.nodes += child->size.nodes;
        TRY(mesh_check_counts(size.vertices, size.triangles));
        if (size.nodes > MESH_MAX_TRIANGLES)
            return FAIL(STATUS_LIMIT, "it places more than %d parts", MESH_MAX_TRIANGLES);
    }
    node->size = size;
    return STATUS_OK;
}

static void add_node(soup *out, const scene_node *node, const placement *where)
{
    const soup *const own = &node->polygons;
    const uint32_t first = (uint32_t)soup_vertex_count(out);
    const soup_vertex *const vertices = (const void *)own->vertices.data;
    const uint32_t *const corners = (const void *)own->corners.data;
    for (size_t i = 0; i < soup_vertex_count(own); i++) {
        soup_vertex vertex = vertices[i];
        placement_apply(vertex.position, where);
        soup_add_vertex(out, &vertex);
    }
    for (size_t i = 0; i < own->corners.size / sizeof *corners; i++)
        soup_add_corner(out, first + corners[i]);
    buffer_put(&out->faces, own->faces.data, own->faces.size);

    const scene_child *const children = (const void *)node->children.data;
    for (size_t i = 0; i < node->children.size / sizeof *children; i++) {
        if (!children[i].node)
            continue;
        const placement within = placement_compose(where, &children[i].where);
        add_node(out, children[i].node, &within);
    }
}

status scene_flatten(mesh *out, scene_node *root)
{
    TRY(measure(root, 0));
    caps_allow_elements(root->size.vertices + root->size.corners);
    soup whole = {0};
    add_node(&whole, root, &UNMOVED);
    const status result = soup_to_mesh(out, &whole);
    soup_free(&whole);
    return result;
}
