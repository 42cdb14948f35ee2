/* Normalises a mesh's triangles, estimates their slack and samples them. */
#include "descriptors/mesh/solid.h"

#include "descriptors/mesh/topology.h"

#include <stdlib.h>

/* Faces that meet at a sharper angle, in radians, meet at an edge of the design. An octagon's do.
 */
static const double SHARP = 0.7;
/* In radii. A coarser mesh than this is a shape of its own. */
static const double MOST_SLACK = 0.01, MOST_ROUNDING = 0.002;

static vec3 corner_at(const bvh_triangle *triangles, size_t corner)
{
    return vec3_load(triangles[corner / 3].corners[corner % 3]);
}

static vec3 normal_at(const bvh_triangle *triangles, size_t corner)
{
    const size_t first = corner - corner % 3;
    return vec3_normal(corner_at(triangles, first), corner_at(triangles, first + 1),
                       corner_at(triangles, first + 2));
}

/* Chords of width w that turn by a small angle t lie w t / 8 from their arc. The narrower of the
 * two triangles gives w, as the other may be a flat face beside the curve. Twice that is allowed,
 * since the turn on to a tangent face is only half a step. */
static float edge_slack(const bvh_triangle *triangles, size_t edge, size_t twin)
{
    const vec3 own = normal_at(triangles, edge), other = normal_at(triangles, twin);
    const double length = vec3_length(
        vec3_minus(corner_at(triangles, edge), corner_at(triangles, next_corner(edge))));
    const double turn = atan2(vec3_length(vec3_cross(own, other)), fabs(vec3_dot(own, other)));
    if (length == 0 || turn > SHARP)
        return 0;
    return (float)fmin(fmin(vec3_length(own), vec3_length(other)) / length * turn / 4, MOST_SLACK);
}

/* A triangle takes the greatest slack at its corners: a flat face shares the error of its rim. */
static status find_slack(bvh_triangle *triangles, const mesh *shape)
{
    topology joins;
    TRY(topology_find(&joins, shape));
    const size_t corners = 3 * (size_t)shape->triangle_count;
    float *const at_joint = calloc(shape->vertex_count, sizeof *at_joint);
    for (size_t edge = 0; at_joint && edge < corners; edge++) {
        if (joins.twins[edge] > edge)
            continue;
        const float slack = edge_slack(triangles, edge, joins.twins[edge]);
        float *const start = &at_joint[joins.joints[edge]],
                     *const end = &at_joint[joins.joints[next_corner(edge)]];
        *start = MAX(*start, slack);
        *end = MAX(*end, slack);
    }
    for (size_t i = 0; at_joint && i < corners; i++)
        triangles[i / 3].slack = MAX(triangles[i / 3].slack, at_joint[joins.joints[i]]);
    const status result = at_joint ? STATUS_OK : FAIL_MEMORY();
    free(at_joint);
    topology_free(&joins);
    return result;
}

static size_t reverse_bits(size_t sample)
{
    size_t reversed = 0;
    for (size_t bit = 1; bit < SOLID_SAMPLES; bit *= 2)
        reversed = 2 * reversed + ((sample & bit) != 0);
    return reversed;
}

/* The triangles are in the tree's order, so equal steps of area go evenly through space. */
static void take_samples(prepared_solid *solid)
{
    const bvh_triangle *const triangles = solid->surface.triangles;
    double total = 0, passed = 0;
    for (size_t i = 0; i < solid->surface.count; i++)
        total += vec3_length(normal_at(triangles, 3 * i));
    for (size_t i = 0, taken = 0; i < solid->surface.count; i++) {
        passed += vec3_length(normal_at(triangles, 3 * i));
        for (; taken < SOLID_SAMPLES && ((double)taken + 0.5) * total <= passed * SOLID_SAMPLES;
             taken++) {
            const double u = fmod(0.3 + 0.754878 * (double)taken, 1),
                         v = fmod(0.4 + 0.569840 * (double)taken, 1);
            const vec3 a = corner_at(triangles, 3 * i);
            const vec3 ab = vec3_minus(corner_at(triangles, 3 * i + 1), a),
                       ac = vec3_minus(corner_at(triangles, 3 * i + 2), a);
            solid->samples[reverse_bits(taken)] =
                vec3_add(vec3_add(a, u + v > 1 ? 1 - u : u, ab), u + v > 1 ? 1 - v : v, ac);
        }
    }
}

static status normalise(prepared_solid *out, const surface *skin)
{
    pose stance;
    TRY(pose_find(&stance, skin));
    out->radius = stance.radius * skin->scale;
    out->area = stance.area * skin->scale * skin->scale;
    double reach = 0;
    for (size_t i = 0; i < 3 * (size_t)skin->source->triangle_count; i++)
        reach = fmax(reach, vec3_length(mesh_corner(skin->source, i)));
    out->rounding = fmin(1e-5 * reach / out->radius, MOST_ROUNDING);
    vec3 centroid = {{0}};
    for (size_t axis = 0; axis < 3; axis++) {
        out->frames[0][axis].at[axis] = 1;
        for (size_t frame = 0; frame < FRAME_COUNT; frame++)
            out->frames[frame + 1][axis] = vec3_load(stance.frames[frame].rows[axis]);
        centroid = vec3_add(centroid, -stance.frames[0].rows[axis][3], out->frames[1][axis]);
    }
    out->surface.count = skin->source->triangle_count;
    out->surface.triangles = calloc(out->surface.count, sizeof *out->surface.triangles);
    if (!out->surface.triangles)
        return FAIL_MEMORY();
    for (size_t i = 0; i < out->surface.count; i++)
        for (size_t k = 0; k < 9; k++) {
            const float value =
                skin->blocks[i / BLOCK_TRIANGLES].at[k / 3][k % 3][i % BLOCK_TRIANGLES];
            out->surface.triangles[i].corners[k / 3][k % 3] =
                (float)((value - centroid.at[k % 3]) / stance.radius);
        }
    return STATUS_OK;
}

status solid_prepare(prepared_solid *out, const mesh *shape)
{
    *out = (prepared_solid){0};
    surface skin;
    TRY(surface_create(&skin, shape));
    status result = normalise(out, &skin);
    surface_free(&skin);
    if (result == STATUS_OK)
        result = find_slack(out->surface.triangles, shape);
    if (result == STATUS_OK)
        result = bvh_build(&out->surface);
    if (result == STATUS_OK)
        take_samples(out);
    else
        solid_free(out);
    return result;
}

void solid_free(prepared_solid *solid)
{
    bvh_free(&solid->surface);
}
