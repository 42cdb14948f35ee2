/* Stratified sampling of a surface.
 *
 * The triangles' areas are laid end to end and cut into equal strata, one for each surflet. The
 * place within a stratum is pseudo-random, so that it cannot fall in step with a regular mesh. The
 * place within a triangle follows a low-discrepancy sequence, which covers large ones evenly. */
#include "descriptors/shape/surflets.h"

#include "base/random.h"
#include "descriptors/shape/vec3.h"

typedef struct {
    vec3 corner, sides[2], normal;
    double weight; /* twice the area, and the length of the normal */
} face;

static face face_of(const mesh *shape, size_t triangle)
{
    const uint32_t *const corners = shape->triangles + 3 * triangle;
    face out = {.corner = vec3_load(shape->positions + 3 * (size_t)corners[0])};
    for (size_t side = 0; side < 2; side++)
        out.sides[side] =
            vec3_sub(vec3_load(shape->positions + 3 * (size_t)corners[side + 1]), out.corner);
    out.normal = vec3_cross(out.sides[0], out.sides[1]);
    out.weight = vec3_length(out.normal);
    return out;
}

/* Point `index` of the R2 sequence, whose steps are the inverse powers of the plastic number,
 * folded from the unit square into the triangle. */
static vec3 point_within(const face *within, uint32_t index)
{
    double u = (0xc13fa9a9U * index + 0x80000000U) * 0x1p-32;
    double v = (0x91e10da5U * index + 0x80000000U) * 0x1p-32;
    if (u + v > 1) {
        u = 1 - u;
        v = 1 - v;
    }
    return vec3_add(within->corner,
                    vec3_add(vec3_scale(within->sides[0], u), vec3_scale(within->sides[1], v)));
}

static void put(float out[3][SURFLET_ROOM], size_t index, vec3 value)
{
    out[0][index] = (float)value.x;
    out[1][index] = (float)value.y;
    out[2][index] = (float)value.z;
}

static void put_normalised(surflets *out, const vec3 points[SURFLET_COUNT])
{
    vec3 centre = {0};
    for (size_t index = 0; index < SURFLET_COUNT; index++)
        centre = vec3_add(centre, vec3_scale(points[index], 1.0 / SURFLET_COUNT));
    double squares = 0;
    for (size_t index = 0; index < SURFLET_COUNT; index++) {
        const vec3 offset = vec3_sub(points[index], centre);
        squares += vec3_dot(offset, offset);
    }
    const double scale = squares > 0 ? sqrt(SURFLET_COUNT / squares) : 0;
    for (size_t index = 0; index < SURFLET_COUNT; index++)
        put(out->position, index, vec3_scale(vec3_sub(points[index], centre), scale));
}

void surflets_sample(surflets *out, const mesh *shape)
{
    memset(out, 0, sizeof *out);
    double total = 0;
    for (size_t triangle = 0; triangle < shape->triangle_count; triangle++)
        total += face_of(shape, triangle).weight;

    vec3 points[SURFLET_COUNT];
    uint64_t seed = 0;
    size_t next = 0;
    face current = {0};
    double passed = 0;
    for (uint32_t index = 0; index < SURFLET_COUNT; index++) {
        const double target = total * random_between(&seed, index, index + 1) / SURFLET_COUNT;
        while (passed <= target && next < shape->triangle_count) {
            current = face_of(shape, next++);
            passed += current.weight;
        }
        points[index] = point_within(&current, index);
        put(out->normal, index, vec3_unit(current.normal));
    }
    put_normalised(out, points);
}
