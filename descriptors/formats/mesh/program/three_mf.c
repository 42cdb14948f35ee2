/* 3MF: a ZIP package whose root model has a build, which places objects, which hold triangles or
 * place other objects. Under the production extension those may lie in other members. */
#include "descriptors/formats/mesh/program/three_mf.h"

#include "descriptors/formats/mesh/program/job.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    three_mf_package package;
    buffer parts;  /* the uint32_t members that hold models, in the order of their first mention */
    uint32_t part; /* the one being read */
    scene_node *build;
    double unit;

    resource *object;       /* being read, or NULL */
    resource *group;        /* of colours, being read, or NULL */
    resource *object_group; /* the object's default, or NULL */
    soup_colour paint;      /* likewise */
    bool in_marker;         /* in metadata that says whether the object is a modifier */
    bool is_modifier;
    beam_lattice lattice;
    resource *slices; /* that stand for the object, or the stack being read, or NULL */
    slice_stack stack;
} model_reader;

static status find_group(resource **out, model_reader *in, const char *id)
{
    return *id ? resource_get(out, &in->package.resources, COLOUR_SCOPES + in->part, id)
               : STATUS_OK;
}

static soup_colour pick_colour(const resource *group, const char *index)
{
    return *index ? resource_colour(group, (uint32_t)strtoul(index, NULL, 10)) : 0;
}

static status read_vertex(model_reader *in, const char **attributes)
{
    static const char *const AXES[] = {"x", "y", "z"};
    soup_vertex vertex = {0};
    for (size_t axis = 0; axis < 3; axis++)
        TRY(xml_numbers(&vertex.position[axis], 1, xml_attribute(attributes, AXES[axis]),
                        "coordinate"));
    soup_add_vertex(&in->object->node.polygons, &vertex);
    return STATUS_OK;
}

/* A corner whose colour differs from the others' gets a vertex of its own. */
static status read_triangle(model_reader *in, const char **attributes)
{
    static const char *const CORNERS[] = {"v1", "v2", "v3"}, *const COLOURS[] = {"p1", "p2", "p3"};
    soup *const out = &in->object->node.polygons;
    soup_colour colours[3] = {in->paint, in->paint, in->paint};
    uint32_t corners[3];
    for (size_t k = 0; k < 3; k++)
        TRY(xml_index(&corners[k], xml_attribute(attributes, CORNERS[k]), "vertex number"));
    if (attributes[6] && *xml_attribute(attributes, "p1")) {
        resource *group = in->object_group;
        TRY(find_group(&group, in, xml_attribute(attributes, "pid")));
        for (size_t k = 0; k < 3; k++) {
            const char *const index = xml_attribute(attributes, COLOURS[k]);
            colours[k] = *index ? pick_colour(group, index) : colours[0];
        }
    }
    const bool plain = colours[0] == colours[1] && colours[0] == colours[2];
    for (size_t k = 0; k < 3; k++) {
        if (!plain && corners[k] < soup_vertex_count(out)) {
            soup_vertex copy = ((const soup_vertex *)(const void *)out->vertices.data)[corners[k]];
            copy.colour = colours[k];
            corners[k] = (uint32_t)soup_vertex_count(out);
            soup_add_vertex(out, &copy);
        }
        soup_add_corner(out, corners[k]);
    }
    soup_add_face(out, 3, plain ? colours[0] : 0);
    return STATUS_OK;
}

static status note_part(uint32_t *out, model_reader *in, const char *path)
{
    const int64_t index = archive_find(in->package.archive, path);
    if (index < 0 || index >= COLOUR_SCOPES)
        return FAIL(STATUS_BAD_INPUT, "the package lacks its part %s", path);
    *out = (uint32_t)index;
    for (size_t at = 0; at < in->parts.size; at += sizeof *out)
        if (load_u32(in->parts.data + at) == *out)
            return STATUS_OK;
    buffer_put_u32(&in->parts, *out);
    return buffer_status(&in->parts);
}

/* An <item> or a <component>. Its matrix is written column by column. */
static status read_use(scene_node *parent, model_reader *in, const char **attributes)
{
    const char *const path = xml_attribute(attributes, "path");
    const char *const transform = xml_attribute(attributes, "transform");
    uint32_t part = in->part;
    if (*path)
        TRY(note_part(&part, in, path));
    placement where = UNMOVED;
    if (*transform) {
        double numbers[12];
        TRY(xml_numbers(numbers, COUNT_OF(numbers), transform, "transform"));
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            where.rows[i % 3][i / 3] = numbers[i];
    }
    resource *used;
    TRY(resource_get(&used, &in->package.resources, part, xml_attribute(attributes, "objectid")));
    scene_place(parent, &used->node, where);
    return STATUS_OK;
}

static status open_object(model_reader *in, const char **attributes)
{
    const char *const type = xml_attribute(attributes, "type");
    in->is_modifier = is_named(type, "support") || is_named(type, "solidsupport");
    const char *const slices = xml_attribute(attributes, "slicestackid");
    if (*slices && !is_named(xml_attribute(attributes, "meshresolution"), "fullres"))
        TRY(resource_get(&in->slices, &in->package.resources, in->part, slices));
    in->object_group = NULL;
    TRY(find_group(&in->object_group, in, xml_attribute(attributes, "pid")));
    in->paint = pick_colour(in->object_group, xml_attribute(attributes, "pindex"));
    return resource_define(&in->object, &in->package.resources, in->part,
                           xml_attribute(attributes, "id"));
}

static status read_in_object(model_reader *in, const char *name, const char **attributes)
{
    static const char *const UNREAD[][2] = {
        {"booleanshape", "it uses 3MF's boolean operations, which are not read"},
        {"displacementmesh", "it uses 3MF's displacement maps, which are not read"},
        {"levelset", "it uses 3MF's implicit shapes, which are not read"},
        {"mirrormesh", "it uses 3MF's mirrored meshes, which are not read"}};
    if (is_named(name, "vertex"))
        return read_vertex(in, attributes);
    if (is_named(name, "triangle"))
        return read_triangle(in, attributes);
    if (is_named(name, "component"))
        return read_use(&in->object->node, in, attributes);
    if (is_named(name, "beamlattice") || is_named(name, "beam") || is_named(name, "ball"))
        return lattice_element(&in->lattice, &in->object->node, name, attributes);
    in->in_marker = slicers_key_marks_modifier(xml_attribute(attributes, "name")) ||
                    slicers_key_marks_modifier(xml_attribute(attributes, "key"));
    for (size_t i = 0; i < COUNT_OF(UNREAD); i++)
        if (is_named(name, UNREAD[i][0]))
            in->object->node.refusal = UNREAD[i][1];
    return STATUS_OK;
}

static status open_stack(model_reader *in, const char **attributes)
{
    const char *const bottom = xml_attribute(attributes, "zbottom");
    TRY(resource_define(&in->slices, &in->package.resources, in->part,
                        xml_attribute(attributes, "id")));
    in->stack = (slice_stack){.polygons = &in->slices->node.polygons};
    return *bottom ? xml_numbers(&in->stack.height, 1, bottom, "height") : STATUS_OK;
}

static status read_in_stack(model_reader *in, const char *name, const char **attributes)
{
    if (!is_named(name, "sliceref"))
        return slices_element(&in->stack, name, attributes);
    uint32_t part;
    resource *used;
    TRY(note_part(&part, in, xml_attribute(attributes, "slicepath")));
    TRY(resource_get(&used, &in->package.resources, part,
                     xml_attribute(attributes, "slicestackid")));
    scene_place(&in->slices->node, &used->node, UNMOVED);
    return STATUS_OK;
}

/* #RRGGBB, and perhaps an alpha. */
static soup_colour parse_colour(const char *text)
{
    if (*text != '#' || strlen(text) < 7)
        return 0;
    double channels[3];
    for (size_t i = 0; i < 3; i++)
        channels[i] = (double)strtol((char[]){text[1 + 2 * i], text[2 + 2 * i], '\0'}, NULL, 16);
    return soup_rgb(channels, UINT8_MAX);
}

static status open_element(void *context, const char *name, const char **attributes)
{
    model_reader *const in = context;
    const bool in_root = in->part == in->package.root_part;
    if (in->object)
        return read_in_object(in, name, attributes);
    if (in->slices)
        return read_in_stack(in, name, attributes);
    if (is_named(name, "slicestack"))
        return open_stack(in, attributes);
    if (is_named(name, "object"))
        return open_object(in, attributes);
    if (in_root && is_named(name, "model"))
        return xml_unit(&in->unit, xml_attribute(attributes, "unit"));
    if (in_root && is_named(name, "item"))
        return read_use(in->build, in, attributes);
    if (is_named(name, "basematerials") || is_named(name, "colorgroup"))
        return find_group(&in->group, in, xml_attribute(attributes, "id"));
    if (in->group && (is_named(name, "base") || is_named(name, "color")))
        buffer_put_u32(
            &in->group->colours,
            parse_colour(xml_attribute(attributes, *name == 'b' ? "displaycolor" : "color")));
    return STATUS_OK;
}

static status close_element(void *context, const char *name, const char *text)
{
    model_reader *const in = context;
    in->is_modifier |= in->in_marker && strncasecmp(text, "true", 4) == 0;
    in->in_marker = false;
    if (in->object && is_named(name, "object")) {
        if (in->is_modifier || in->slices)
            in->object->node = (scene_node){0};
        if (!in->is_modifier && in->slices)
            scene_place(&in->object->node, &in->slices->node, UNMOVED);
        in->object = in->slices = NULL;
        in->lattice = (beam_lattice){0};
    } else if (!in->object && in->slices &&
               (is_named(name, "slice") || is_named(name, "slicestack"))) {
        in->slices = is_named(name, "slice") ? in->slices : NULL;
        return slices_finish(&in->stack);
    }
    return STATUS_OK;
}

static status find_root(void *context, const char *name, const char **attributes)
{
    model_reader *const in = context;
    const char *const type = strrchr(xml_attribute(attributes, "Type"), '/');
    if (!is_named(name, "Relationship") || !type)
        return STATUS_OK;
    if (strcmp(type, "/keystore") == 0)
        return FAIL(STATUS_UNSUPPORTED, "its models are encrypted");
    return strcmp(type, "/3dmodel") == 0 && !in->parts.size
               ? note_part(&in->package.root_part, in, xml_attribute(attributes, "Target"))
               : STATUS_OK;
}

static bool holds_gcode(zip_t *archive)
{
    for (int64_t i = zip_get_num_entries(archive, 0); i-- > 0;) {
        const char *const name = zip_get_name(archive, (uint64_t)i, 0);
        if (name && strstr(name, ".gcode"))
            return true;
    }
    return false;
}

status three_mf_read(scene_node *root, import_job *job)
{
    static scene_node build;
    model_reader in = {.build = &build, .unit = 1};
    TRY(archive_open(&in.package.archive, job->bytes));
    zip_t *const archive = in.package.archive;
    const int64_t relationships = archive_find(archive, "_rels/.rels");
    if (relationships >= 0)
        TRY(xml_parse_member(archive, relationships, &(xml_handler){find_root, NULL, &in}));
    if (!in.parts.size)
        TRY(note_part(&in.package.root_part, &in, "3D/3dmodel.model"));
    for (size_t at = 0; at < in.parts.size; at += sizeof in.part) {
        in.part = load_u32(in.parts.data + at);
        TRY(xml_parse_member(archive, in.part, &(xml_handler){open_element, close_element, &in}));
    }
    if (!build.children.size && holds_gcode(archive))
        return FAIL(STATUS_UNSUPPORTED, "it is a sliced 3MF file, which holds G-code and no model: "
                                        "save the project instead");
    scene_place(root, &build, placement_scaling(in.unit));
    return slicers_remove_modifiers(&in.package);
}
