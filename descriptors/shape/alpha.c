/* Alpha shapes from one Delaunay tetrahedralisation, by Qhull.
 *
 * The centres of the empty balls through a Delaunay triangle form a segment of its axis, which ends
 * where a ball meets the apex of the tetrahedron on either side. So the triangle belongs to the
 * shapes of one interval of alpha. */
#include "descriptors/shape/alpha.h"

#include "base/random.h"
#include "descriptors/shape/vec3.h"

#include <libqhull_r/qhull_ra.h>

/* In units of the points' root mean square radius. */
static const double alphas[ALPHA_LEVELS] = {INFINITY, 1, 0.5, 0.25, 0.125};

/* Moving each point by up to this much gives flat and straight shapes a volume. */
static const double jitter = 1e-3;

/* Squared radii. */
typedef struct {
    double low, high;
} interval;

/* `outer` is NULL for a triangle of the convex hull. */
static interval empty_balls(const vec3 corners[3], vec3 inner, const vec3 *outer)
{
    const vec3 a = vec3_sub(corners[1], corners[0]), b = vec3_sub(corners[2], corners[0]);
    const vec3 normal = vec3_cross(a, b), axis = vec3_unit(normal);
    const vec3 centre = vec3_scale(
        vec3_cross(vec3_sub(vec3_scale(b, vec3_dot(a, a)), vec3_scale(a, vec3_dot(b, b))), normal),
        0.5 / vec3_dot(normal, normal));
    const double circle = vec3_dot(centre, centre);

    double ends[2];
    for (size_t end = 0; end < 2; end++) {
        const vec3 apex = vec3_sub(vec3_sub(end && outer ? *outer : inner, corners[0]), centre);
        const double height = vec3_dot(apex, axis);
        ends[end] = end && !outer ? copysign(INFINITY, -height)
                                  : (vec3_dot(apex, apex) - circle) / (2 * height);
    }
    const double near = fmin(fabs(ends[0]), fabs(ends[1]));
    const double far = fmax(fabs(ends[0]), fabs(ends[1]));
    return (interval){circle + ((ends[0] < 0) == (ends[1] < 0) ? near * near : 0),
                      circle + far * far};
}

static uint32_t corner_of(qhT *qh, const facetT *cell, size_t corner)
{
    return (uint32_t)qh_pointid(qh, SETelemt_(cell->vertices, corner, vertexT)->point);
}

static vec3 point_of(const alpha_shapes *shapes, size_t point)
{
    return vec3_load(shapes->positions + 3 * point);
}

/* Qhull keeps a simplex's neighbour `side` opposite its corner of the same number. */
static void add_side(alpha_shapes *out, qhT *qh, facetT *cell, size_t side)
{
    facetT *const other = SETelemt_(cell->neighbors, side, facetT);
    if (!other->upperdelaunay && other->id < cell->id)
        return;
    uint32_t triangle[3];
    vec3 corners[3];
    for (size_t corner = 0; corner < 3; corner++) {
        triangle[corner] = corner_of(qh, cell, (side + 1 + corner) % 4);
        corners[corner] = point_of(out, triangle[corner]);
    }
    const size_t back = (size_t)qh_setindex(other->neighbors, cell);
    const vec3 outer = point_of(out, corner_of(qh, other, back));
    const interval radii = empty_balls(corners, point_of(out, corner_of(qh, cell, side)),
                                       other->upperdelaunay ? NULL : &outer);
    for (size_t level = 0; level < ALPHA_LEVELS; level++) {
        const double square = alphas[level] * alphas[level];
        if (isinf(square) ? other->upperdelaunay : radii.low <= square && square <= radii.high)
            buffer_put(&out->triangles[level], triangle, sizeof triangle);
    }
}

/* Qhull writes its messages to `log`, and comes back from every failure with a code. */
static status tetrahedralise(alpha_shapes *out, coordT *points, FILE *log)
{
    /* QJ: every cell is a simplex, and a rounding problem leads to a retry. Its seed is fixed. */
    char command[] = "qhull d Qbb QJ Pp";
    qhT state, *const qh = &state;
    qh_zero(qh, log);
    const int code = qh_new_qhull(qh, 3, SURFLET_COUNT, points, False, command, NULL, log);
    for (facetT *cell = qh->facet_list; code == qh_ERRnone && cell->next; cell = cell->next)
        for (size_t side = 0; side < 4 && !cell->upperdelaunay; side++)
            add_side(out, qh, cell, side);
    int pieces_left, bytes_left;
    qh_freeqhull(qh, !qh_ALL);
    qh_memfreeshort(qh, &pieces_left, &bytes_left);

    if (code == qh_ERRmem)
        return FAIL_MEMORY();
    if (code != qh_ERRnone)
        return FAIL(STATUS_BAD_INPUT, "the mesh has no alpha shapes: Qhull failed with code %d",
                    code);
    for (size_t level = 0; level < ALPHA_LEVELS; level++)
        TRY(buffer_status(&out->triangles[level]));
    return STATUS_OK;
}

status alpha_shapes_build(alpha_shapes *out, const surflets *points)
{
    memset(out, 0, sizeof *out);
    coordT coordinates[SURFLET_COUNT * 3];
    uint64_t seed = 0;
    for (size_t at = 0; at < COUNT_OF(coordinates); at++) {
        const double shift = random_between(&seed, -jitter, jitter);
        coordinates[at] = out->positions[at] = (float)(points->position[at % 3][at / 3] + shift);
    }
    FILE *const discard = fopencookie(NULL, "w", (cookie_io_functions_t){0});
    if (!discard)
        return FAIL_MEMORY();
    const status result = tetrahedralise(out, coordinates, discard);
    fclose(discard);
    return result;
}

void alpha_shapes_free(alpha_shapes *shapes)
{
    for (size_t level = 0; level < ALPHA_LEVELS; level++)
        buffer_free(&shapes->triangles[level]);
}

mesh alpha_shapes_level(alpha_shapes *shapes, uint32_t level)
{
    /* A ball that slips between all the points leaves nothing; a coarser level stands in. */
    while (level > 0 && shapes->triangles[level].size == 0)
        level--;
    const buffer *const triangles = &shapes->triangles[level];
    return (mesh){.positions = shapes->positions,
                  .triangles = (uint32_t *)triangles->data,
                  .vertex_count = SURFLET_COUNT,
                  .triangle_count = (uint32_t)(triangles->size / sizeof(uint32_t[3]))};
}
