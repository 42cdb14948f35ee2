/* glTF 2, as JSON or GLB: the nodes of its default scene. Version 1 is left to Assimp. */
#include "descriptors/formats/mesh/program/gltf.h"

#include "descriptors/formats/mesh/scan.h"

#include <stdlib.h>

typedef struct {
    scene_node contents;
    placement local;
    size_t parent; /* SIZE_MAX for none */
    bool read;
} gltf_node;

typedef struct {
    gltf_file file;
    scene_node *root;
    gltf_node *nodes;
    size_t node_count;
    scene_node **meshes; /* each is read once for all the nodes that do not deform it */
} gltf_reader;

/* A required extension that is not known may change the shape. These are read, or do not. */
static status check_extensions(const json_t *required)
{
    static const char *const HARMLESS[] = {"_draco_mesh_compression",
                                           "_meshopt_compression",
                                           "_mesh_quantization",
                                           "_mesh_gpu_instancing",
                                           "_node_",
                                           "_material",
                                           "_texture",
                                           "_light",
                                           "_technique",
                                           "_animation",
                                           "_audio",
                                           "_interactivity",
                                           "_xmp",
                                           "CESIUM_RTC"};
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *const name = json_string_value(json_array_get(required, i));
        bool known = !name;
        for (size_t k = 0; !known && k < COUNT_OF(HARMLESS); k++)
            known = strstr(name, HARMLESS[k]) != NULL;
        if (!known)
            return FAIL(STATUS_UNSUPPORTED, "it needs the glTF extension %.80s, which is not read",
                        name);
    }
    return STATUS_OK;
}

static placement from_columns(const double columns[16])
{
    placement where;
    for (size_t i = 0; i < 12; i++)
        where.rows[i % 3][i / 3] = columns[i / 3 * 4 + i % 3];
    return where;
}

/* Scaled, turned by a quaternion (x, y, z, w) of any length, and shifted. */
static placement from_steps(const double shift[3], const double q[4], const double scale[3])
{
    const double norm = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
    const double twice = norm > 0 ? 2 / norm : 0;
    placement where;
    for (size_t i = 0; i < 3; i++) {
        const size_t j = (i + 1) % 3, k = (i + 2) % 3;
        where.rows[i][i] = (1 - twice * (q[j] * q[j] + q[k] * q[k])) * scale[i];
        where.rows[i][j] = twice * (q[i] * q[j] - q[k] * q[3]) * scale[j];
        where.rows[i][k] = twice * (q[i] * q[k] + q[j] * q[3]) * scale[k];
        where.rows[i][3] = shift[i];
    }
    return where;
}

/* Leaves `out` as it is unless the object has `count` numbers under this key. */
static bool get_numbers(double *out, size_t count, const json_t *object, const char *key)
{
    const json_t *const numbers = json_object_get(object, key);
    for (size_t i = 0; json_array_size(numbers) == count && i < count; i++)
        out[i] = json_number_value(json_array_get(numbers, i));
    return json_array_size(numbers) == count;
}

static placement local_placement(const json_t *node)
{
    double matrix[16] = {0}, shift[3] = {0}, turn[4] = {0, 0, 0, 1}, scale[3] = {1, 1, 1};
    if (get_numbers(matrix, COUNT_OF(matrix), node, "matrix"))
        return from_columns(matrix);
    get_numbers(shift, COUNT_OF(shift), node, "translation");
    get_numbers(turn, COUNT_OF(turn), node, "rotation");
    get_numbers(scale, COUNT_OF(scale), node, "scale");
    return from_steps(shift, turn, scale);
}

static status read_joints(gltf_pose *out, gltf_reader *in, const json_t *skin_index)
{
    const json_t *skin;
    TRY(gltf_entry(&skin, &in->file, "skins", skin_index));
    const json_t *const list = json_object_get(skin, "joints");
    const json_t *const bind = json_object_get(skin, "inverseBindMatrices");
    gltf_array matrices = {0};
    if (bind)
        TRY(gltf_accessor(&matrices, &in->file, bind, 16));
    out->joint_count = json_array_size(list);
    placement *const joints = job_allocate(out->joint_count, sizeof *joints);
    out->joints = joints;
    if (!joints)
        return FAIL_MEMORY();
    for (size_t i = 0; i < out->joint_count; i++) {
        joints[i] = i < matrices.count ? from_columns(&matrices.values[16 * i]) : UNMOVED;
        size_t at = gltf_index(json_array_get(list, i));
        for (size_t steps = 0; at < in->node_count && steps < in->node_count; steps++) {
            joints[i] = placement_compose(&in->nodes[at].local, &joints[i]);
            at = in->nodes[at].parent;
        }
    }
    free(matrices.values);
    return STATUS_OK;
}

/* `node` may be NULL. */
static status read_mesh(scene_node **out, gltf_reader *in, const json_t *entry, const json_t *node)
{
    const json_t *const primitives = json_object_get(entry, "primitives");
    const json_t *const weights = json_object_get(node, "weights");
    const size_t count = json_array_size(primitives);
    gltf_pose pose = {.weights = weights ? weights : json_object_get(entry, "weights")};
    if (json_object_get(node, "skin"))
        TRY(read_joints(&pose, in, json_object_get(node, "skin")));
    scene_node *const parts = *out = job_allocate(count + 1, sizeof *parts);
    if (!parts)
        return FAIL_MEMORY();
    for (size_t i = 0; i < count; i++) {
        TRY(gltf_primitive(&parts[i + 1].polygons, &in->file, json_array_get(primitives, i),
                           &pose));
        scene_place(parts, &parts[i + 1], UNMOVED);
    }
    free(unconst(pose.joints));
    return STATUS_OK;
}

static status place_instances(scene_node *parent, scene_node *shape, gltf_file *file,
                              const json_t *attributes)
{
    static const char *const NAMES[] = {"TRANSLATION", "ROTATION", "SCALE"};
    static const double DEFAULTS[][4] = {{0}, {0, 0, 0, 1}, {1, 1, 1}};
    gltf_array steps[3] = {0};
    size_t count = 0;
    for (size_t k = 0; k < 3; k++) {
        if (json_object_get(attributes, NAMES[k]))
            TRY(gltf_accessor(&steps[k], file, json_object_get(attributes, NAMES[k]), 4));
        count = MAX(count, steps[k].count);
    }
    for (size_t i = 0; i < MAX(count, 1); i++) {
        const double *own[3];
        for (size_t k = 0; k < 3; k++)
            own[k] = i < steps[k].count ? &steps[k].values[4 * i] : DEFAULTS[k];
        scene_place(parent, shape, from_steps(own[0], own[1], own[2]));
    }
    for (size_t k = 0; k < 3; k++)
        free(steps[k].values);
    return STATUS_OK;
}

/* Its joints place a skinned mesh, and its node does not. */
static status add_mesh(scene_node *contents, gltf_reader *in, const json_t *node)
{
    const json_t *const index = json_object_get(node, "mesh"), *entry;
    TRY(gltf_entry(&entry, &in->file, "meshes", index));
    const bool skinned = json_object_get(node, "skin") != NULL;
    scene_node *deformed = NULL;
    scene_node **const shape =
        skinned || json_object_get(node, "weights") ? &deformed : &in->meshes[gltf_index(index)];
    if (!*shape)
        TRY(read_mesh(shape, in, entry, node));
    return place_instances(
        skinned ? in->root : contents, *shape, &in->file,
        json_object_get(gltf_extension(node, "EXT_mesh_gpu_instancing"), "attributes"));
}

static status add_node(scene_node *parent, gltf_reader *in, size_t index)
{
    if (index >= in->node_count)
        return FAIL(STATUS_BAD_INPUT, "it uses an entry that its list of nodes lacks");
    const json_t *const node = json_array_get(json_object_get(in->file.document, "nodes"), index);
    if (json_is_false(json_object_get(gltf_extension(node, "KHR_node_visibility"), "visible")))
        return STATUS_OK;
    gltf_node *const own = &in->nodes[index];
    scene_place(parent, &own->contents, own->local);
    if (own->read)
        return STATUS_OK;
    own->read = true;
    if (json_object_get(node, "mesh"))
        TRY(add_mesh(&own->contents, in, node));
    const json_t *const children = json_object_get(node, "children");
    for (size_t i = 0; i < json_array_size(children); i++)
        TRY(add_node(&own->contents, in, gltf_index(json_array_get(children, i))));
    return STATUS_OK;
}

static status list_nodes(gltf_reader *in)
{
    const json_t *const nodes = json_object_get(in->file.document, "nodes");
    in->node_count = json_array_size(nodes);
    in->nodes = job_allocate(in->node_count + 1, sizeof *in->nodes);
    in->meshes = job_allocate(json_array_size(json_object_get(in->file.document, "meshes")),
                              sizeof(scene_node *));
    if (!in->nodes || !in->meshes)
        return FAIL_MEMORY();
    for (size_t i = 0; i < in->node_count; i++)
        in->nodes[i] =
            (gltf_node){.local = local_placement(json_array_get(nodes, i)), .parent = SIZE_MAX};
    for (size_t i = 0; i < in->node_count; i++) {
        const json_t *const children = json_object_get(json_array_get(nodes, i), "children");
        for (size_t k = 0; k < json_array_size(children); k++)
            in->nodes[MIN(gltf_index(json_array_get(children, k)), in->node_count)].parent = i;
    }
    return STATUS_OK;
}

/* A file without a scene is a library: all its nodes are taken, or failing them all its meshes. */
static status add_scene(gltf_reader *in)
{
    const json_t *const document = in->file.document, *const chosen =
                                                          json_object_get(document, "scene");
    const json_t *const scene =
        json_array_get(json_object_get(document, "scenes"), chosen ? gltf_index(chosen) : 0);
    const json_t *const tops = json_object_get(scene, "nodes"), *const meshes = json_object_get(
                                                                    document, "meshes");
    for (size_t i = 0; i < json_array_size(tops); i++)
        TRY(add_node(in->root, in, gltf_index(json_array_get(tops, i))));
    for (size_t i = 0; !json_array_size(tops) && i < in->node_count; i++)
        if (in->nodes[i].parent == SIZE_MAX)
            TRY(add_node(in->root, in, i));
    for (size_t i = 0; !in->node_count && i < json_array_size(meshes); i++) {
        TRY(read_mesh(&in->meshes[i], in, json_array_get(meshes, i), NULL));
        scene_place(in->root, in->meshes[i], UNMOVED);
    }
    return STATUS_OK;
}

status gltf_read(scene_node *root, import_job *job)
{
    if (starts_with(job->bytes, "glTF\1"))
        return assimp_read(root, job);
    gltf_reader in = {.root = root};
    TRY(gltf_open(&in.file, job));
    if (json_is_object(json_object_get(in.file.document, "meshes")))
        return assimp_read(root, job);
    TRY(check_extensions(json_object_get(in.file.document, "extensionsRequired")));
    TRY(list_nodes(&in));
    return add_scene(&in);
}
