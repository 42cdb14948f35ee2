/* 3MF's beam lattices. Each beam becomes a six-sided rod, and each ball a rod of no length with
 * round ends. They are not merged where they meet. */
#include "descriptors/formats/mesh/program/three_mf.h"
#include "descriptors/formats/worker/program/caps.h"

#include <math.h>
#include <stdlib.h>

enum { SIDES = 6, RINGS = 4 };

typedef struct {
    double centre[3], radius;
    bool flat;
} rod_end;

static void cross(double out[3], const double a[3], const double b[3])
{
    for (size_t i = 0; i < 3; i++)
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static double normalise(double vector[3])
{
    const double length = hypot(vector[0], hypot(vector[1], vector[2]));
    for (size_t i = 0; length > 0 && i < 3; i++)
        vector[i] /= length;
    return length;
}

/* Four rings of vertices: at each end one of the full radius, and a smaller one that rounds it. */
static void add_rod(soup *out, const rod_end ends[2], const double along[3])
{
    double u[3], v[3];
    cross(u, along, fabs(along[0]) < 0.5 ? (double[]){1, 0, 0} : (double[]){0, 1, 0});
    normalise(u);
    cross(v, along, u);
    caps_allow_elements(3 * RINGS * SIDES);
    const uint32_t first = (uint32_t)soup_vertex_count(out);
    for (uint32_t ring = 0; ring < RINGS; ring++) {
        const rod_end *const end = &ends[ring / 2];
        const double outward = ring == 0 ? -1 : ring == RINGS - 1;
        const double radius = end->radius * (outward != 0 ? 0.5 : 1);
        const double offset = end->flat ? 0 : outward * end->radius * sqrt(0.75);
        for (uint32_t side = 0; side < SIDES; side++) {
            const double angle = 2 * M_PI * side / SIDES;
            soup_vertex vertex = {0};
            for (size_t i = 0; i < 3; i++)
                vertex.position[i] = end->centre[i] + offset * along[i] +
                                     radius * (cos(angle) * u[i] + sin(angle) * v[i]);
            soup_add_vertex(out, &vertex);
            if (outward != 0)
                soup_add_corner(out, first + ring * SIDES + (ring ? side : SIDES - 1 - side));
        }
        if (outward != 0)
            soup_add_face(out, SIDES, 0);
    }
    for (uint32_t at = 0; at < (RINGS - 1) * SIDES; at++) {
        const uint32_t next = at - at % SIDES + (at + 1) % SIDES;
        const uint32_t quad[4] = {first + at, first + next, first + next + SIDES,
                                  first + at + SIDES};
        buffer_put(&out->corners, quad, sizeof quad);
        soup_add_face(out, 4, 0);
    }
}

static void add_ball(soup *out, rod_end at, double radius)
{
    at.radius = radius;
    at.flat = false;
    add_rod(out, (rod_end[]){at, at}, (double[]){0, 0, 1});
}

static status optional_number(double *out, const char **attributes, const char *name)
{
    const char *const text = xml_attribute(attributes, name);
    return *text ? xml_numbers(out, 1, text, name) : STATUS_OK;
}

static status locate(rod_end *out, const soup *joints, const char *number)
{
    uint32_t index;
    TRY(xml_index(&index, number, "vertex number"));
    if (index >= soup_vertex_count(joints))
        return FAIL(STATUS_BAD_INPUT, "a beam lattice uses a vertex that the file does not hold");
    memcpy(out->centre, ((const soup_vertex *)(const void *)joints->vertices.data)[index].position,
           sizeof out->centre);
    return STATUS_OK;
}

static status read_beam(const beam_lattice *lattice, const soup *joints, const char **attributes)
{
    static const char *const NAMES[2][3] = {{"v1", "r1", "cap1"}, {"v2", "r2", "cap2"}};
    rod_end ends[2];
    for (size_t k = 0; k < 2; k++) {
        const char *const cap = xml_attribute(attributes, NAMES[k][2]);
        ends[k].radius = k ? ends[0].radius : lattice->radius;
        ends[k].flat = *cap ? is_named(cap, "butt") : lattice->flat_ends;
        TRY(locate(&ends[k], joints, xml_attribute(attributes, NAMES[k][0])));
        TRY(optional_number(&ends[k].radius, attributes, NAMES[k][1]));
    }
    double along[3];
    for (size_t i = 0; i < 3; i++)
        along[i] = ends[1].centre[i] - ends[0].centre[i];
    const double length = normalise(along);
    if (length == 0 || length < lattice->shortest)
        return STATUS_OK;
    add_rod(lattice->polygons, ends, along);
    for (size_t k = 0; lattice->balls_everywhere && k < 2; k++)
        add_ball(lattice->polygons, ends[k], lattice->ball_radius);
    return mesh_check_counts(soup_vertex_count(lattice->polygons), 0);
}

static status open_lattice(beam_lattice *out, scene_node *object, const char **attributes)
{
    const char *const clipping = xml_attribute(attributes, "clippingmode");
    if (*clipping && !is_named(clipping, "none"))
        object->refusal = "it has a beam lattice that is clipped by a mesh, which is not read";
    scene_node *const rods = calloc(1, sizeof *rods);
    if (!rods)
        return FAIL_MEMORY();
    scene_place(object, rods, UNMOVED);
    *out =
        (beam_lattice){.polygons = &rods->polygons,
                       .flat_ends = is_named(xml_attribute(attributes, "cap"), "butt"),
                       .balls_everywhere = is_named(xml_attribute(attributes, "ballmode"), "all")};
    TRY(optional_number(&out->radius, attributes, "radius"));
    TRY(optional_number(&out->shortest, attributes, "minlength"));
    return optional_number(&out->ball_radius, attributes, "ballradius");
}

status lattice_element(beam_lattice *lattice, scene_node *object, const char *name,
                       const char **attributes)
{
    if (is_named(name, "beamlattice"))
        return open_lattice(lattice, object, attributes);
    if (!lattice->polygons)
        return STATUS_OK;
    if (is_named(name, "beam"))
        return read_beam(lattice, &object->polygons, attributes);
    rod_end ball = {.radius = lattice->ball_radius};
    TRY(locate(&ball, &object->polygons, xml_attribute(attributes, "vindex")));
    TRY(optional_number(&ball.radius, attributes, "r"));
    add_ball(lattice->polygons, ball, ball.radius);
    return STATUS_OK;
}
