/* Every part is a few tubes: the solid between two outlines around an axis. */
#include "tests/support/solids.h"

#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *const part_names[PART_KINDS] = {"nut",  "washer", "gear", "keyed gear", "helical gear",
                                            "bolt", "flange", "shim", "cross"};

uint32_t solid_add_vertex(solid *self, const double at[3])
{
    const float position[3] = {(float)at[0], (float)at[1], (float)at[2]};
    buffer_put(&self->positions, position, sizeof position);
    return (uint32_t)(self->positions.size / sizeof position) - 1;
}

void solid_add_triangle(solid *self, uint32_t a, uint32_t b, uint32_t c)
{
    buffer_put(&self->triangles, (uint32_t[]){a, b, c}, 3 * sizeof a);
}

mesh solid_finish(solid *self)
{
    if (self->positions.failed || self->triangles.failed)
        abort();
    return (mesh){.positions = (float *)self->positions.data,
                  .triangles = (uint32_t *)self->triangles.data,
                  .vertex_count = (uint32_t)(self->positions.size / (3 * sizeof(float))),
                  .triangle_count = (uint32_t)(self->triangles.size / (3 * sizeof(uint32_t)))};
}

typedef struct {
    double outer, inner, height;
    uint32_t sides, teeth; /* of the outer outline; with neither it is round */
    double tooth, keyway, twist;
    double centre[3];
    uint32_t axis;
} tube;

static double outer_radius(const tube *shape, uint32_t step, uint32_t steps)
{
    if (shape->teeth)
        return shape->outer - (step % 4 < 2 ? shape->tooth : 0);
    if (!shape->sides)
        return shape->outer;
    const uint32_t along = steps / shape->sides;
    return shape->outer * cos(M_PI / shape->sides) /
           cos(2 * M_PI * (step % along - along / 2.0) / steps);
}

static void add_tube(solid *out, tube shape)
{
    const uint32_t steps = shape.teeth ? 4 * shape.teeth : shape.sides ? 8 * shape.sides : 48;
    const uint32_t first = (uint32_t)(out->positions.size / (3 * sizeof(float)));
    for (uint32_t step = 0; step < steps; step++) {
        for (uint32_t corner = 0; corner < 4; corner++) { /* round the cross-section */
            const double side = corner == 1 || corner == 2 ? 0.5 : -0.5;
            const double angle = 2 * M_PI * step / steps + (corner < 2 ? side * shape.twist : 0);
            const double radius = corner < 2 ? outer_radius(&shape, step, steps)
                                             : shape.inner + (step < steps / 12 ? shape.keyway : 0);
            const double local[3] = {radius * cos(angle), radius * sin(angle), side * shape.height};
            double at[3];
            for (uint32_t i = 0; i < 3; i++)
                at[i] = local[(i + shape.axis) % 3] + shape.centre[i];
            const uint32_t here = solid_add_vertex(out, at),
                           beside = first + 4 * step + (corner + 1) % 4;
            const uint32_t onward = step + 1 < steps ? 4 : 4 - 4 * steps;
            solid_add_triangle(out, here, here + onward, beside + onward);
            solid_add_triangle(out, here, beside + onward, beside);
        }
    }
}

mesh solid_part(part_kind kind, uint64_t seed)
{
    uint64_t state = seed * PART_KINDS + kind;
    tube body = {.outer = 1, .inner = random_between(&state, 0.15, 0.65)};
    body.height = random_between(&state, 0.1, 1.2);
    const double size = random_between(&state, 0, 1);
    solid out = {0};
    if (kind == PART_NUT || kind == PART_BOLT || kind == PART_SHIM)
        body.sides = 4 + random_below(&state, 5);
    if (kind == PART_GEAR || kind == PART_KEYED_GEAR || kind == PART_HELICAL_GEAR) {
        body.teeth = 8 + random_below(&state, 53);
        body.tooth = 2.0 / body.teeth;
        body.keyway = kind == PART_KEYED_GEAR ? 0.08 : 0;
        body.twist = kind == PART_HELICAL_GEAR ? body.height * (0.2 + size / 4) : 0;
    }
    body.height *= kind == PART_SHIM ? 0 : kind == PART_WASHER || kind == PART_FLANGE ? 0.3 : 1;
    if (kind == PART_BOLT)
        add_tube(&out,
                 (tube){.outer = body.inner, .height = 1 + 4 * size, .centre = {0, 0, 2 * size}});
    const uint32_t studs = kind == PART_FLANGE ? 3 + random_below(&state, 6) : 0;
    for (uint32_t stud = 0; stud < studs; stud++)
        add_tube(&out, (tube){.outer = 0.06 + size / 12,
                              .height = 0.6,
                              .centre = {0.8 * cos(2 * M_PI * stud / studs),
                                         0.8 * sin(2 * M_PI * stud / studs), 0.2}});
    for (uint32_t axis = 0; axis < 3 && kind == PART_CROSS; axis++) {
        add_tube(&out, (tube){.outer = body.inner,
                              .inner = body.inner * size,
                              .height = 2 + 2 * body.height,
                              .axis = axis});
        add_tube(&out, (tube){.outer = 1, .sides = 4, .height = 0.2, .axis = axis});
    }
    if (kind != PART_CROSS)
        add_tube(&out, body);
    return solid_finish(&out);
}

mesh solid_scrap(uint64_t seed)
{
    solid out = {0};
    for (uint32_t vertex = 0; vertex < 20; vertex++) {
        double at[3];
        for (size_t axis = 0; axis < 3; axis++)
            at[axis] = random_between(&seed, -1, 1);
        solid_add_vertex(&out, at);
        if (vertex >= 2)
            solid_add_triangle(&out, vertex - 2, vertex - 1, vertex);
    }
    return solid_finish(&out);
}

void random_rotation(double out[3][3], uint64_t *state)
{
    double q[4], square;
    do {
        square = 0;
        for (size_t i = 0; i < 4; i++) {
            q[i] = random_between(state, -1, 1);
            square += q[i] * q[i];
        }
    } while (square > 1 || square < 0.01);
    for (size_t i = 0; i < 3; i++) {
        const size_t j = (i + 1) % 3, k = (i + 2) % 3;
        out[i][i] = 1 - 2 * (q[j] * q[j] + q[k] * q[k]) / square;
        out[i][j] = 2 * (q[i] * q[j] - q[k] * q[3]) / square;
        out[j][i] = 2 * (q[i] * q[j] + q[k] * q[3]) / square;
    }
}

static double six_digits(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.6g", value);
    return strtod(text, NULL);
}

typedef struct {
    double turn[3][3], shift[3], scale;
    uint32_t changes;
} placement;

static uint32_t add_placed(solid *out, const placement *place, const double at[3])
{
    double placed[3];
    for (size_t i = 0; i < 3; i++) {
        const double *const row = place->turn[i];
        placed[i] =
            place->scale * (row[0] * at[0] + row[1] * at[1] + row[2] * at[2] + place->shift[i]);
        placed[i] *= i == 0 && place->changes & COPY_MIRRORED ? -1 : 1;
        placed[i] = place->changes & COPY_RESAVED ? six_digits(placed[i]) : placed[i];
    }
    return solid_add_vertex(out, placed);
}

mesh solid_copy(const mesh *original, uint32_t changes, uint64_t seed)
{
    placement place = {.turn = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, .scale = 1, .changes = changes};
    if (changes & COPY_PLACED) {
        random_rotation(place.turn, &seed);
        for (size_t i = 0; i < 3; i++)
            place.shift[i] = random_between(&seed, -3, 3);
        place.scale = pow(10, random_between(&seed, -3, 3));
    }
    solid out = {0};
    for (size_t triangle = 0; triangle < original->triangle_count; triangle++) {
        const size_t stride = changes & COPY_RESAVED ? 1 + random_below(&seed, 2) : 1;
        double at[3][3], cut[3];
        uint32_t corners[3];
        for (size_t corner = 0; corner < 3; corner++) {
            const size_t vertex = original->triangles[3 * triangle + corner * stride % 3];
            for (size_t i = 0; i < 3; i++)
                at[corner][i] = original->positions[3 * vertex + i];
            corners[corner] = add_placed(&out, &place, at[corner]);
        }
        if (changes & COPY_SUBDIVIDED && random_below(&seed, 2)) {
            const double share = random_between(&seed, 0.1, 0.9);
            for (size_t i = 0; i < 3; i++)
                cut[i] = at[1][i] + share * (at[2][i] - at[1][i]);
            const uint32_t middle = add_placed(&out, &place, cut);
            solid_add_triangle(&out, corners[0], middle, corners[2]);
            corners[2] = middle;
        }
        solid_add_triangle(&out, corners[0], corners[1], corners[2]);
    }
    return solid_finish(&out);
}
