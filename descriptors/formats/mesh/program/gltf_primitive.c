/* A glTF primitive as a viewer shows it at rest: morphed, skinned, and in its base colour. */
#include "descriptors/formats/mesh/program/gltf.h"

#include <math.h>
#include <stdlib.h>

enum { POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN };
enum { INFLUENCES = 4 }; /* joints in one set */

typedef struct {
    gltf_file *file;
    const json_t *attributes;
    const json_t *compressed; /* the ids of the attributes that Draco holds */
    draco_mesh *decoded;
    size_t vertex_count; /* SIZE_MAX until it is known */
} primitive_reader;

static status check_count(primitive_reader *in, const gltf_array *array)
{
    in->vertex_count = in->vertex_count == SIZE_MAX ? array->count : in->vertex_count;
    return array->count >= in->vertex_count
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "an attribute has fewer values than there are vertices");
}

/* Leaves `values` NULL if the primitive lacks the attribute. */
static status read_attribute(gltf_array *out, primitive_reader *in, const char *name, size_t width)
{
    const json_t *const index = json_object_get(in->attributes, name);
    const size_t id = gltf_index(json_object_get(in->compressed, name));
    *out = (gltf_array){.count = in->vertex_count, .width = width};
    if (!index)
        return STATUS_OK;
    if (id == SIZE_MAX) {
        TRY(gltf_accessor(out, in->file, index, width));
        return check_count(in, out);
    }
    out->values = job_allocate(out->count * width, sizeof *out->values);
    if (!out->values)
        return FAIL_MEMORY();
    if (!draco_attribute(out->values, width, in->decoded, (int64_t)id))
        return FAIL(STATUS_BAD_INPUT, "its Draco data lacks the attribute %s", name);
    return gltf_normalise(out, in->file, index);
}

static status morph(double *positions, primitive_reader *in, const json_t *targets,
                    const json_t *weights)
{
    for (size_t target = 0; target < json_array_size(targets); target++) {
        const double weight = json_number_value(json_array_get(weights, target));
        const json_t *const index = json_object_get(json_array_get(targets, target), "POSITION");
        if (weight == 0 || !index)
            continue;
        gltf_array shifts;
        TRY(gltf_accessor(&shifts, in->file, index, 3));
        TRY(check_count(in, &shifts));
        for (size_t i = 0; i < 3 * in->vertex_count; i++)
            positions[i] += weight * shifts.values[i];
        free(shifts.values);
    }
    return STATUS_OK;
}

/* Adds each vertex's weighted images under one set of joints, and their weight, to `sums`. */
static status add_influences(double (*sums)[4], const double *positions, const gltf_array *joints,
                             const gltf_array *weights, size_t count, const gltf_pose *pose)
{
    for (size_t i = 0; i < INFLUENCES * count; i++) {
        const double joint = joints->values[i], weight = weights->values[i];
        if (weight == 0)
            continue;
        if (!(joint >= 0 && joint < (double)pose->joint_count))
            return FAIL(STATUS_BAD_INPUT, "a vertex uses a joint that its skin lacks");
        double point[4] = {0, 0, 0, 1};
        memcpy(point, &positions[i / INFLUENCES * 3], 3 * sizeof *point);
        placement_apply(point, &pose->joints[(size_t)joint]);
        for (size_t k = 0; k < 4; k++)
            sums[i / INFLUENCES][k] += weight * point[k];
    }
    return STATUS_OK;
}

static status skin(double *positions, primitive_reader *in, const gltf_pose *pose)
{
    double(*const sums)[4] = job_allocate(in->vertex_count, sizeof *sums);
    if (!sums)
        return FAIL_MEMORY();
    for (uint32_t set = 0;; set++) {
        char name[32];
        gltf_array joints, weights;
        snprintf(name, sizeof name, "JOINTS_%u", set);
        TRY(read_attribute(&joints, in, name, INFLUENCES));
        snprintf(name, sizeof name, "WEIGHTS_%u", set);
        TRY(read_attribute(&weights, in, name, INFLUENCES));
        if (!joints.values || !weights.values)
            break;
        TRY(add_influences(sums, positions, &joints, &weights, in->vertex_count, pose));
        free(joints.values);
        free(weights.values);
    }
    for (size_t i = 0; i < 3 * in->vertex_count; i++)
        if (sums[i / 3][3] > 0)
            positions[i] = sums[i / 3][i % 3] / sums[i / 3][3];
    free(sums);
    return STATUS_OK;
}

/* glTF's colours are linear, and a vertex's is multiplied by the material's. */
static soup_colour shade(const json_t *factor, const double *of_vertex)
{
    double channels[3];
    for (size_t i = 0; i < 3; i++) {
        const double linear = (factor ? json_number_value(json_array_get(factor, i)) : 1) *
                              (of_vertex ? of_vertex[i] : 1);
        channels[i] = linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
    }
    return soup_rgb(channels, 1);
}

static const json_t *base_colour(const gltf_file *file, const json_t *primitive)
{
    const json_t *const material =
        json_array_get(json_object_get(file->document, "materials"),
                       gltf_index(json_object_get(primitive, "material")));
    const json_t *const diffuse = json_object_get(
        gltf_extension(material, "KHR_materials_pbrSpecularGlossiness"), "diffuseFactor");
    return diffuse ? diffuse
                   : json_object_get(json_object_get(material, "pbrMetallicRoughness"),
                                     "baseColorFactor");
}

static void add_corner(soup *out, const gltf_array *indices, size_t at)
{
    const double index = indices->values ? indices->values[at] : (double)at;
    soup_add_corner(out, index >= 0 && index < UINT32_MAX ? (uint32_t)index : UINT32_MAX);
}

static status read_faces(soup *out, primitive_reader *in, const json_t *primitive)
{
    const json_t *const given = json_object_get(primitive, "mode");
    const size_t mode = given ? gltf_index(given) : TRIANGLES;
    if (mode > TRIANGLE_FAN)
        return FAIL(STATUS_BAD_INPUT, "a primitive has an unknown mode");
    gltf_array indices = {.count = in->vertex_count};
    if (json_object_get(primitive, "indices"))
        TRY(gltf_accessor(&indices, in->file, json_object_get(primitive, "indices"), 1));
    if (mode != POINTS && mode < TRIANGLES && indices.count >= 2) {
        add_corner(out, &indices, 0); /* one line stands for all: it only words the refusal */
        add_corner(out, &indices, 1);
        soup_add_face(out, 2, 0);
    }
    for (size_t i = 0; mode >= TRIANGLES && i + 2 < indices.count; i += mode == TRIANGLES ? 3 : 1) {
        const size_t swapped = mode == TRIANGLE_STRIP && i % 2 == 1;
        add_corner(out, &indices, mode == TRIANGLE_FAN ? 0 : i + swapped);
        add_corner(out, &indices, i + 1 - swapped);
        add_corner(out, &indices, i + 2);
        soup_add_face(out, 3, 0);
    }
    free(indices.values);
    return STATUS_OK;
}

status gltf_primitive(soup *out, gltf_file *file, const json_t *primitive, const gltf_pose *pose)
{
    const json_t *const draco = gltf_extension(primitive, "KHR_draco_mesh_compression");
    primitive_reader in = {file, json_object_get(primitive, "attributes"),
                           json_object_get(draco, "attributes"), NULL, SIZE_MAX};
    if (draco) {
        span bytes;
        TRY(gltf_view(&bytes, file, json_object_get(draco, "bufferView")));
        TRY(draco_open(&in.decoded, &in.vertex_count, out, bytes));
    }
    gltf_array positions, colours;
    TRY(read_attribute(&positions, &in, "POSITION", 3));
    if (!positions.values) {
        soup_free(out);
        return STATUS_OK;
    }
    TRY(read_attribute(&colours, &in, "COLOR_0", 3));
    TRY(morph(positions.values, &in, json_object_get(primitive, "targets"), pose->weights));
    if (pose->joints)
        TRY(skin(positions.values, &in, pose));
    const json_t *const factor = base_colour(file, primitive);
    const soup_colour paint = shade(factor, NULL);
    for (size_t i = 0; i < in.vertex_count; i++) {
        const double *const at = &positions.values[3 * i];
        soup_add_vertex(
            out, &(soup_vertex){{at[0], at[1], at[2]},
                                colours.values ? shade(factor, &colours.values[3 * i]) : paint});
    }
    free(positions.values);
    free(colours.values);
    draco_free(in.decoded);
    return draco ? STATUS_OK : read_faces(out, &in, primitive);
}
