/* AMF, plain or zipped: objects whose volumes share their vertices, and constellations that place
 * objects and each other. The shape is everything that no constellation places. Curved triangles
 * are read as flat ones. */
#include "descriptors/formats/mesh/program/job.h"
#include "descriptors/formats/mesh/program/resources.h"
#include "descriptors/formats/mesh/program/xml.h"
#include "descriptors/formats/mesh/scan.h"

#include <math.h>
#include <stdlib.h>

enum {
    OBJECTS,
    MATERIALS,
    PLACED
}; /* the scopes of ids; the last marks objects in constellations */

/* The elements that hold one number, in groups of three. */
enum { POSITION = 0, CORNERS = 3, CHANNELS = 6, SHIFT = 9, TURN = 12, VALUE_COUNT = 15 };
static const char *const VALUE_NAMES[VALUE_COUNT] = {
    "x", "y", "z", "v1", "v2", "v3", "r", "g", "b", "deltax", "deltay", "deltaz", "rx", "ry", "rz"};

/* What can have a colour, from the outside in. */
typedef enum { MATERIAL, OBJECT, VOLUME, VERTEX_OR_TRIANGLE, LEVEL_COUNT } amf_level;

typedef struct {
    scene_node *node;
    resource *placed; /* defined if a constellation places the node */
} amf_object;

/* A material may be defined after its use, so volumes are painted last. */
typedef struct {
    soup *polygons;
    size_t first_face, end_face;
    soup_colour own, of_object;
    resource *material;
} amf_volume;

typedef struct {
    resource_table resources;
    buffer objects, volumes;
    double unit, values[VALUE_COUNT];
    amf_level level;
    soup_colour colours[LEVEL_COUNT];
    resource *object, *material, *instance;
    amf_volume volume;
} amf_reader;

static status open_object(amf_reader *in, const char *id)
{
    amf_object listed;
    TRY(resource_define(&in->object, &in->resources, OBJECTS, id));
    TRY(resource_get(&listed.placed, &in->resources, PLACED, id));
    listed.node = &in->object->node;
    buffer_put(&in->objects, &listed, sizeof listed);
    return STATUS_OK;
}

static status open_instance(amf_reader *in, const char *id)
{
    resource *placed;
    memset(&in->values[SHIFT], 0, (VALUE_COUNT - SHIFT) * sizeof *in->values);
    TRY(resource_get(&placed, &in->resources, PLACED, id));
    placed->node.refusal = NULL;
    return resource_get(&in->instance, &in->resources, OBJECTS, id);
}

static void enter(amf_reader *in, amf_level level)
{
    in->level = level;
    in->colours[level] = 0;
}

static status open_element(void *context, const char *name, const char **attributes)
{
    amf_reader *const in = context;
    if (is_named(name, "vertex") || is_named(name, "triangle")) {
        enter(in, VERTEX_OR_TRIANGLE);
        for (size_t i = POSITION; i < CHANNELS; i++)
            in->values[i] = NAN;
    } else if (is_named(name, "amf")) {
        return xml_unit(&in->unit, xml_attribute(attributes, "unit"));
    } else if (is_named(name, "object") || is_named(name, "constellation")) {
        enter(in, OBJECT);
        return open_object(in, xml_attribute(attributes, "id"));
    } else if (is_named(name, "material")) {
        enter(in, MATERIAL);
        in->material = NULL; /* an id that is no number only loses a colour */
        resource_get(&in->material, &in->resources, MATERIALS, xml_attribute(attributes, "id"));
    } else if (is_named(name, "instance")) {
        return open_instance(in, xml_attribute(attributes, "objectid"));
    } else if (is_named(name, "volume") && in->object) {
        soup *const polygons = &in->object->node.polygons;
        enter(in, VOLUME);
        in->volume =
            (amf_volume){polygons, soup_face_count(polygons), .of_object = in->colours[OBJECT]};
        resource_get(&in->volume.material, &in->resources, MATERIALS,
                     xml_attribute(attributes, "materialid"));
    }
    return STATUS_OK;
}

/* Turned about x, y and z in that order, by degrees, and then shifted. */
static placement instance_placement(const double *values)
{
    placement where = UNMOVED;
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t u = (axis + 1) % 3, v = (axis + 2) % 3;
        const double angle = values[TURN + axis] * M_PI / 180;
        placement turn = UNMOVED;
        turn.rows[u][u] = turn.rows[v][v] = cos(angle);
        turn.rows[v][u] = sin(angle);
        turn.rows[u][v] = -sin(angle);
        where = placement_compose(&turn, &where);
    }
    for (size_t axis = 0; axis < 3; axis++)
        where.rows[axis][3] = values[SHIFT + axis];
    return where;
}

static status close_in_object(amf_reader *in, const char *name)
{
    soup *const polygons = &in->object->node.polygons;
    const double *const values = in->values;
    const soup_colour colour = in->colours[VERTEX_OR_TRIANGLE];
    if (is_named(name, "vertex")) {
        soup_add_vertex(polygons, &(soup_vertex){{values[0], values[1], values[2]}, colour});
        in->level = OBJECT;
    } else if (is_named(name, "triangle")) {
        for (const double *each = &values[CORNERS]; each < &values[CHANNELS]; each++)
            soup_add_corner(polygons,
                            *each >= 0 && *each < UINT32_MAX ? (uint32_t)*each : UINT32_MAX);
        soup_add_face(polygons, 3, colour);
        in->level = VOLUME;
    } else if (is_named(name, "volume") && in->volume.polygons == polygons) {
        in->volume.end_face = soup_face_count(polygons);
        in->volume.own = in->colours[VOLUME];
        buffer_put(&in->volumes, &in->volume, sizeof in->volume);
        in->level = OBJECT;
    } else if (is_named(name, "instance") && in->instance) {
        scene_place(&in->object->node, &in->instance->node, instance_placement(values));
    }
    return STATUS_OK;
}

static status close_element(void *context, const char *name, const char *text)
{
    amf_reader *const in = context;
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        if (!is_named(name, VALUE_NAMES[i]))
            continue;
        const status result = xml_numbers(&in->values[i], 1, text, "number");
        return i >= CHANNELS && i < SHIFT ? STATUS_OK : result; /* a channel may be a formula */
    }
    if (is_named(name, "color"))
        in->colours[in->level] = soup_rgb_either(&in->values[CHANNELS]);
    else if (is_named(name, "material") && in->material)
        buffer_put_u32(&in->material->colours, in->colours[MATERIAL]);
    return in->object ? close_in_object(in, name) : STATUS_OK;
}

/* A triangle's colour outranks its vertices', and theirs the volume's, object's and material's. */
static void paint(const amf_volume *volume)
{
    const soup *const polygons = volume->polygons;
    const soup_colour colour = volume->own         ? volume->own
                               : volume->of_object ? volume->of_object
                                                   : resource_colour(volume->material, 0);
    const soup_vertex *const vertices = (const void *)polygons->vertices.data;
    const uint32_t *const corners = (const void *)polygons->corners.data;
    soup_face *const faces = (void *)polygons->faces.data;
    for (size_t i = volume->first_face; i < volume->end_face && !polygons->corners.failed; i++)
        if (!faces[i].colour && corners[3 * i] < soup_vertex_count(polygons) &&
            !vertices[corners[3 * i]].colour)
            faces[i].colour = colour;
}

static status parse(amf_reader *in, span bytes)
{
    const xml_handler handler = {open_element, close_element, in};
    if (!starts_with(bytes, "PK"))
        return xml_parse(bytes, &handler);
    zip_t *archive;
    TRY(archive_open(&archive, bytes));
    int64_t chosen = 0;
    for (int64_t i = zip_get_num_entries(archive, 0); i-- > 0;) {
        const char *const name = zip_get_name(archive, (uint64_t)i, 0);
        chosen = name && strcasestr(name, ".amf") && !strstr(name, "__MACOSX") ? i : chosen;
    }
    return xml_parse_member(archive, chosen, &handler);
}

status amf_read(scene_node *root, import_job *job)
{
    amf_reader in = {.unit = 1};
    TRY(parse(&in, job->bytes));
    if (in.objects.failed || in.volumes.failed)
        return FAIL_MEMORY();
    const amf_volume *const volumes = (const void *)in.volumes.data;
    for (size_t i = 0; i < in.volumes.size / sizeof *volumes; i++)
        paint(&volumes[i]);
    const amf_object *const objects = (const void *)in.objects.data;
    for (size_t i = 0; i < in.objects.size / sizeof *objects; i++)
        if (objects[i].placed->node.refusal)
            scene_place(root, objects[i].node, placement_scaling(in.unit));
    return STATUS_OK;
}
