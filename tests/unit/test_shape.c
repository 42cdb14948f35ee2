/* Surflets, their histograms, alpha shapes, and the rows that are made of them. */
#include "descriptors/shape/alpha.h"
#include "descriptors/shape/pairs.h"
#include "descriptors/shape/shape.h"
#include "descriptors/shape/vec3.h"
#include "tests/support/solids.h"
#include "tests/support/support.h"

#include <stdlib.h>

enum { ROOM = 1 << 15 };

static const descriptor_type *const rows[] = {
    &d2_descriptor,    &aad_descriptor,    &sprh_descriptor,    &lfd_descriptor,
    &mr_d2_descriptor, &mr_aad_descriptor, &mr_sprh_descriptor, &mr_lfd_descriptor};
enum { PLAIN_ROWS = COUNT_OF(rows) / 2 };

typedef struct {
    uint8_t of[COUNT_OF(rows)][ROOM];
} stored_forms;

static void describe(stored_forms *out, const mesh *shape, size_t row_count)
{
    posed_mesh *subject;
    memset(out, 0, sizeof *out);
    assert_ok(posed_mesh_create(&subject, shape));
    for (size_t row = 0; row < row_count; row++)
        assert_ok(rows[row]->shape->extract(out->of[row], subject));
    posed_mesh_free(subject);
}

static uint32_t distance(const stored_forms *a, const stored_forms *b, size_t row, uint32_t part)
{
    static _Alignas(PROBE_ALIGNMENT) uint8_t probe[ROOM];
    rows[row]->prepare(probe, a->of[row]);
    return rows[row]->shape->distance(probe, b->of[row], part, UINT32_MAX);
}

static vec3 column(const float arrays[3][SURFLET_ROOM], size_t index)
{
    return (vec3){arrays[0][index], arrays[1][index], arrays[2][index]};
}

static void triangles_are_sampled_by_area(void **state)
{
    /* Areas 3, 0 and 1, facing z, nowhere and x. */
    float positions[] = {0, 0, 0, 3, 0, 0, 0, 2, 0, 0, 0, 1};
    uint32_t triangles[] = {0, 1, 2, 1, 1, 3, 0, 2, 3};
    static surflets points;
    surflets_sample(&points, &(mesh){positions, NULL, triangles, 4, 3, MESH_UP_UNKNOWN});
    size_t facing_z = 0;
    vec3 sum = {0};
    double squares = 0;
    for (size_t i = 0; i < SURFLET_COUNT; i++) {
        const vec3 at = column(((const surflets *)&points)->position, i);
        assert_true(points.normal[0][i] + points.normal[2][i] == 1);
        facing_z += points.normal[2][i] == 1;
        sum = vec3_add(sum, at);
        squares += vec3_dot(at, at);
    }
    assert_int_equal(facing_z, SURFLET_COUNT * 3 / 4);
    assert_true(vec3_length(sum) < 1e-3);
    assert_float_equal(squares / SURFLET_COUNT, 1, 1e-5);
}

static size_t bin_of(double share, size_t bins)
{
    return MIN((size_t)(share * bins), bins - 1);
}

static size_t angle_bin(double angle, size_t bins)
{
    return bin_of(fabs(sin(angle)) / (fabs(sin(angle)) + fabs(cos(angle))), bins);
}

static void assert_histogram(const uint8_t *stored, const double *counts, size_t bins, double gain)
{
    for (size_t bin = 0; bin < bins; bin++) {
        const double share = counts[bin] * 2 / SURFLET_COUNT / (SURFLET_COUNT - 1);
        assert_float_equal(stored[bin], gain * sqrt(share), 0.6);
    }
}

/* The frame and the angles are built here as Wahl et al. define them. */
static void histograms_count_every_pair_by_its_definition(void **state)
{
    static surflets sample;
    const surflets *const points = &sample;
    uint64_t seed = 4;
    solid soup = {0};
    for (uint32_t i = 0; i < 300; i++) {
        const double x = random_between(&seed, 0, 4), y = random_between(&seed, 0, 2);
        solid_add_vertex(&soup, (double[]){x, y, random_between(&seed, 0, 1)});
        if (i >= 2)
            solid_add_triangle(&soup, i - 2, i - 1, i);
    }
    mesh shape = solid_finish(&soup);
    surflets_sample(&sample, &shape);
    mesh_free(&shape);

    static double d2[D2_BINS], aad[AAD_BINS], sprh[SPRH_BINS];
    for (size_t i = 0; i < SURFLET_COUNT; i++) {
        for (size_t j = 0; j < i; j++) {
            const vec3 line = vec3_sub(column(points->position, i), column(points->position, j));
            const vec3 a = column(points->normal, i), b = column(points->normal, j);
            const bool on_a = fabs(vec3_dot(a, line)) < fabs(vec3_dot(b, line));
            const vec3 u = on_a ? a : b, other = on_a ? b : a;
            const vec3 v = vec3_unit(vec3_cross(line, u)), w = vec3_cross(u, v);
            const double length = vec3_length(line);
            const double between = atan2(vec3_length(vec3_cross(a, b)), vec3_dot(a, b));
            const double angles[] = {atan2(vec3_dot(w, other), vec3_dot(u, other)),
                                     asin(vec3_dot(v, other)), asin(vec3_dot(u, line) / length)};
            d2[bin_of(length / 4, D2_BINS)]++;
            aad[bin_of(length / 3.5, AAD_DISTANCES) * AAD_ANGLES +
                angle_bin(between, AAD_ANGLES)]++;
            size_t bin = bin_of(length / 3, SPRH_DISTANCES);
            for (size_t angle = 0; angle < 3; angle++)
                bin = bin * SPRH_ANGLES + angle_bin(angles[angle], SPRH_ANGLES);
            sprh[bin]++;
        }
    }
    uint8_t stored[HISTOGRAM_SIZE(SPRH_BINS)];
    pair_kernels()->d2(stored, points);
    assert_histogram(stored, d2, D2_BINS, D2_GAIN);
    pair_kernels()->aad(stored, points);
    assert_histogram(stored, aad, AAD_BINS, AAD_GAIN);
    pair_kernels()->sprh(stored, points);
    assert_histogram(stored, sprh, SPRH_BINS, SPRH_GAIN);

    uint8_t flipped[sizeof stored];
    for (size_t i = 0; i < 3 * SURFLET_COUNT; i++)
        sample.normal[i % 3][i / 3] *= i / 3 % 5 < 2 ? -1 : 1;
    pair_kernels()->sprh(flipped, points);
    assert_memory_equal(flipped, stored, sizeof stored);
}

/* Whether a ball of this radius through the corners, on either side, holds no other point. */
static bool has_empty_ball(const mesh *shape, const uint32_t corners[3], double radius)
{
    const vec3 origin = vec3_load(shape->positions + 3 * corners[0]);
    const vec3 a = vec3_sub(vec3_load(shape->positions + 3 * corners[1]), origin);
    const vec3 b = vec3_sub(vec3_load(shape->positions + 3 * corners[2]), origin);
    const double aa = vec3_dot(a, a), ab = vec3_dot(a, b), bb = vec3_dot(b, b);
    const vec3 centre =
        vec3_scale(vec3_add(vec3_scale(a, bb * (aa - ab)), vec3_scale(b, aa * (bb - ab))),
                   0.5 / (aa * bb - ab * ab));
    const double height = sqrt(radius * radius - vec3_dot(centre, centre));
    for (int32_t side = -1; side <= 1 && !isnan(height); side += 2) {
        const vec3 ball = vec3_add(vec3_add(origin, centre),
                                   vec3_scale(vec3_unit(vec3_cross(a, b)), side * height));
        size_t point = 0;
        while (point < shape->vertex_count &&
               vec3_length(vec3_sub(vec3_load(shape->positions + 3 * point), ball)) > radius - 1e-7)
            point++;
        if (point == shape->vertex_count)
            return true;
    }
    return false;
}

static void alpha_shapes_are_the_triangles_that_a_ball_can_touch(void **state)
{
    static surflets points;
    static alpha_shapes shapes;
    mesh part = solid_part(PART_CROSS, 1);
    surflets_sample(&points, &part);
    mesh_free(&part);
    assert_ok(alpha_shapes_build(&shapes, &points));
    const double radii[ALPHA_LEVELS] = {1e7, 1, 0.5, 0.25, 0.125};
    for (uint32_t level = 0; level < ALPHA_LEVELS; level++) {
        const mesh shape = alpha_shapes_level(&shapes, level);
        size_t listed = 0, touched = 0;
        for (size_t i = 0; i < shape.triangle_count; i++) {
            assert_true(has_empty_ball(&shape, shape.triangles + 3 * i, radii[level]));
            listed += MAX(MAX(shape.triangles[3 * i], shape.triangles[3 * i + 1]),
                          shape.triangles[3 * i + 2]) < 60;
        }
        /* None is missing either, among the triples of the first points. */
        for (uint32_t a = 0; a < 60; a++)
            for (uint32_t b = 0; b < a; b++)
                for (uint32_t c = 0; c < b; c++)
                    touched += has_empty_ball(&shape, (uint32_t[]){a, b, c}, radii[level]);
        assert_true(touched > 0);
        assert_int_equal(listed, touched);
    }
    alpha_shapes_free(&shapes);
}

static void every_kernel_level_gives_the_same_bytes(void **state)
{
    static stored_forms forms[SIMD_LEVEL_COUNT], other;
    mesh gear = solid_part(PART_HELICAL_GEAR, 1), nut = solid_part(PART_NUT, 1);
    uint32_t distances[SIMD_LEVEL_COUNT][PLAIN_ROWS];
    describe(&other, &gear, PLAIN_ROWS);
    FOR_EACH_SIMD_LEVEL (level) {
        describe(&forms[level], &nut, PLAIN_ROWS);
        assert_memory_equal(&forms[level], forms, sizeof *forms);
        for (size_t row = 0; row < PLAIN_ROWS; row++)
            distances[level][row] = distance(forms, &other, row, 0);
        assert_memory_equal(distances[level], distances, sizeof *distances);
    }
    mesh_free(&gear);
    mesh_free(&nut);
}

static void a_copy_is_far_nearer_than_another_part_at_every_level(void **state)
{
    static stored_forms forms[3];
    mesh shapes[3] = {solid_part(PART_BOLT, 2), [2] = solid_part(PART_FLANGE, 2)};
    shapes[1] = solid_copy(shapes, COPY_PLACED | COPY_MIRRORED | COPY_SUBDIVIDED | COPY_RESAVED, 5);
    for (size_t i = 0; i < 3; i++) {
        describe(&forms[i], &shapes[i], COUNT_OF(rows));
        mesh_free(&shapes[i]);
    }
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        for (uint32_t part = 0; part < rows[row]->parts; part++) {
            const uint32_t apart = distance(&forms[0], &forms[2], row, part);
            assert_int_equal(distance(&forms[2], &forms[0], row, part), apart);
            assert_int_equal(distance(&forms[0], &forms[0], row, part), 0);
            assert_in_range(distance(&forms[0], &forms[1], row, part), 0, apart / 3);
            assert_true(apart > 0);
        }
    }
    for (size_t row = 0; row < PLAIN_ROWS; row++)
        assert_memory_equal(forms->of[PLAIN_ROWS + row] + ALPHA_LEVELS * rows[row]->size,
                            forms->of[row], rows[row]->size);
}

static void degenerate_meshes_are_described(void **state)
{
    static float positions[][18] = {
        {0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 1, 0, 0, 0, 1, 0},                  /* flat */
        {0, 0, 0, 1, 0, 0, 0, 1e-6F, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0},              /* a needle */
        {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1e5F, 1, 0, 1e5F, 0, 1, 1e5F},         /* two specks */
        {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1e4F, 0, 0, 1e4F, 0, 0, 1e4F},         /* a stray point */
        {0, 0, 0, 3e38F, 0, 0, 0, 3e38F, 0, 0, 0, 0, -3e38F, 0, 0, 0, 0, 3e38F}, /* huge */
        {0, 0, 0, 1e-30F, 0, 0, 0, 1e-30F, 0, 0, 0, 0, 1e-30F, 0, 0, 0, 0, 1e-30F},
    };
    static stored_forms forms, blank;
    uint32_t triangles[] = {0, 1, 2, 3, 4, 5};
    for (size_t i = 0; i < COUNT_OF(positions); i++) {
        describe(&forms, &(mesh){positions[i], NULL, triangles, 6, 2, MESH_UP_UNKNOWN},
                 COUNT_OF(rows));
        for (size_t row = 0; row < COUNT_OF(rows); row++)
            for (uint32_t part = 0; part < rows[row]->parts; part++)
                assert_in_range(distance(&forms, &blank, row, part), 1, DISTANCE_MAX);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triangles_are_sampled_by_area),
        cmocka_unit_test(histograms_count_every_pair_by_its_definition),
        cmocka_unit_test(alpha_shapes_are_the_triangles_that_a_ball_can_touch),
        cmocka_unit_test(every_kernel_level_gives_the_same_bytes),
        cmocka_unit_test(a_copy_is_far_nearer_than_another_part_at_every_level),
        cmocka_unit_test(degenerate_meshes_are_described),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
