/* Measuring, posing and rendering meshes. */
#include "descriptors/mesh/canvas.h"
#include "descriptors/mesh/posed_mesh.h"
#include "tests/support/solids.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = 48, VIEW_BYTES = 3 * IMAGE_FRAME_SIDE * IMAGE_FRAME_SIDE };

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        FAIL_TEST("%.9g is not within %g of %.9g", value, tolerance, expected);
}

/* Its faces are wound both ways, and one far vertex belongs to none. */
static mesh box_of(const double sides[3])
{
    solid out = {0};
    for (uint32_t corner = 0; corner < 8; corner++)
        solid_add_vertex(&out, (double[]){sides[0] * (corner & 1), sides[1] * (corner >> 1 & 1),
                                          sides[2] * (corner >> 2)});
    solid_add_vertex(&out, (double[]){-100 * sides[0], 0, 0});
    for (uint32_t face = 0; face < 6; face++) {
        const uint32_t base = face / 3 << face % 3, u = 1 << (face + 1) % 3,
                       v = 1 << (face + 2) % 3;
        solid_add_triangle(&out, base, base + u, base + u + v);
        solid_add_triangle(&out, base, base + v, base + u + v);
    }
    return solid_finish(&out);
}

/* Frees the mesh. */
static mesh_facts facts_of(mesh shape)
{
    posed_mesh *subject;
    assert_ok(posed_mesh_create(&subject, &shape));
    const mesh_facts facts = *posed_mesh_measure(subject);
    posed_mesh_free(subject);
    mesh_free(&shape);
    return facts;
}

static void render(image views[MESH_VIEW_COUNT], const mesh *shape)
{
    posed_mesh *subject;
    assert_ok(posed_mesh_create(&subject, shape));
    assert_ok(posed_mesh_render_views(views, subject));
    posed_mesh_free(subject);
}

static void a_box_is_measured_at_any_scale(void **state)
{
    static const double scales[] = {1, 1e-40, 1e-20, 1e20, 1e36};
    for (size_t index = 0; index < COUNT_OF(scales); index++) {
        const double scale = scales[index];
        const mesh_facts facts = facts_of(box_of((double[]){scale, 2 * scale, 3 * scale}));
        for (size_t axis = 0; axis < 3; axis++)
            assert_near(facts.extent[axis] / scale, (double)axis + 1, 1e-4);
        assert_near(facts.area / scale / scale, 22, 1e-3);
        /* A face of sides b and c at a / 2 has a mean square of a^2 / 4 + (b^2 + c^2) / 12. */
        assert_near(facts.radius / scale, sqrt((12 * 16 + 6 * 22 + 4 * 32) / 12.0 / 22), 1e-4);
        assert_true(facts.handedness == 0);
        assert_int_equal(facts.triangle_count, 12);
    }
}

static void only_a_mirror_changes_the_handedness(void **state)
{
    for (uint64_t seed = 0; seed < 3 * (uint64_t)PART_KINDS; seed++) {
        const part_kind kind = seed % PART_KINDS;
        const mesh part = solid_part(kind, seed);
        const uint32_t changes = COPY_PLACED | COPY_SUBDIVIDED | COPY_RESAVED;
        const double turned = facts_of(solid_copy(&part, changes, seed)).handedness;
        const double mirrored =
            facts_of(solid_copy(&part, changes | COPY_MIRRORED, seed)).handedness;
        const double own = facts_of(part).handedness;
        assert_int_equal(own != 0, kind == PART_HELICAL_GEAR);
        assert_near(turned, own, fabs(own) / 100);
        assert_near(mirrored, -own, fabs(own) / 100);
    }
}

static void a_surface_lost_in_rounding_is_refused(void **state)
{
    solid out = {0};
    const double corners[4][3] = {{0, 0, 0}, {1e-20, 0, 0}, {0, 1e-20, 0}, {1e20, 1e20, 1e20}};
    for (size_t corner = 0; corner < 4; corner++)
        solid_add_vertex(&out, corners[corner]);
    solid_add_triangle(&out, 0, 1, 2);
    solid_add_triangle(&out, 3, 3, 3);
    mesh shape = solid_finish(&out);
    posed_mesh *subject;
    assert_fails(posed_mesh_create(&subject, &shape), STATUS_BAD_INPUT, "no area");
    assert_null(subject);
    mesh_free(&shape);
}

/* The depths that a ray through the point meets first and last, or 0. Returns false if the point is
 * so near an edge that snapping may decide. */
static bool cast_ray(double depths[2], const mesh *shape, double x, double y)
{
    depths[CANVAS_FRONT] = depths[CANVAS_BACK] = 0;
    for (size_t triangle = 0; triangle < shape->triangle_count; triangle++) {
        const float *const at = shape->positions + 9 * triangle;
        double weights[3], whole = 0, z = 0;
        for (size_t i = 0; i < 3; i++) {
            const float *const a = at + 3 * ((i + 1) % 3), *const b = at + 3 * ((i + 2) % 3);
            whole += weights[i] = (a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x);
            z += weights[i] * at[3 * i + 2];
        }
        const double least = fmin(weights[0] / whole, fmin(weights[1] / whole, weights[2] / whole));
        if (fabs(least * whole) < 5e-4)
            return false;
        for (size_t face = 0; face < 2 && least > 0; face++)
            depths[face] = fmax(depths[face], 143.5 + (face ? -111.5 : 111.5) * z / whole);
    }
    return true;
}

static void the_rasteriser_agrees_with_rays(void **state)
{
    uint64_t random = 1;
    solid out = {0};
    for (uint32_t triangle = 0; triangle < 21; triangle++) {
        for (size_t corner = 0; corner < 3; corner++) {
            double at[3];
            for (size_t axis = 0; axis < 3; axis++) /* the first makes the box the cube */
                at[axis] = triangle ? random_between(&random, -1, 1) : corner == axis ? 1 : -1;
            solid_add_vertex(&out, at);
        }
        solid_add_triangle(&out, 3 * triangle, 3 * triangle + 1, 3 * triangle + 2);
    }
    mesh shape = solid_finish(&out);
    surface skin;
    canvas sheet;
    assert_ok(surface_create(&skin, &shape));
    assert_ok(canvas_create(&sheet, SIDE));
    FOR_EACH_SIMD_LEVEL (level) {
        uint8_t drawn[2][SIDE][SIDE];
        canvas_kernels()->draw(&sheet, &skin, &AFFINE_IDENTITY, PAINT_NOTHING);
        for (canvas_face face = 0; face < 2; face++)
            canvas_kernels()->depths(drawn[face][0], &sheet, face);
        size_t covered = 0;
        for (size_t pixel = 0; pixel < (size_t)SIDE * SIDE; pixel++) {
            const size_t x = pixel % SIDE, y = pixel / SIDE;
            double depths[2];
            if (!cast_ray(depths, &shape, (double)(2 * x + 1) / SIDE - 1,
                          (double)(2 * y + 1) / SIDE - 1))
                continue;
            covered += depths[0] > 0;
            for (size_t face = 0; face < 2; face++)
                assert_near(drawn[face][y][x] + 0.5, depths[face], 1);
        }
        assert_in_range(covered, SIDE * SIDE / 2, SIDE * SIDE - SIDE);
    }
    canvas_free(&sheet);
    surface_free(&skin);
    mesh_free(&shape);
}

/* The box runs from red at one end to blue at the other, and its longest axis lies across view 0.
 */
static void views_show_colours_from_both_sides(void **state)
{
    mesh shape = box_of((double[]){3, 2, 1});
    shape.colours = calloc(shape.vertex_count, 3);
    for (size_t vertex = 0; vertex < 8; vertex++)
        shape.colours[3 * vertex + 2 * (vertex & 1)] = 255;
    image views[MESH_VIEW_COUNT];
    render(views, &shape);
    const size_t row = 3 * (size_t)IMAGE_FRAME_SIDE * 64;
    const uint8_t *const left = views[0].pixels + row + 3 * (size_t)20, *const middle =
                                                                            views[0].pixels + row +
                                                                            3 * (size_t)64;
    const uint8_t *const behind = views[1].pixels + row + 3 * (size_t)20;
    assert_true(abs(left[0] - left[2]) > 150 && left[1] == 0);
    assert_true((left[0] - left[2]) * (behind[0] - behind[2]) < 0);
    assert_true(middle[0] > 60 && middle[2] > 60);
    for (size_t view = 0; view < MESH_VIEW_COUNT; view++) {
        assert_memory_equal(views[view].pixels, "\0\0\0", 3);
        image_free(&views[view]);
    }
    mesh_free(&shape);
}

static double view_difference(const mesh *a, const mesh *b)
{
    image views[2][MESH_VIEW_COUNT];
    render(views[0], a);
    render(views[1], b);
    double sum = 0;
    for (size_t view = 0; view < MESH_VIEW_COUNT; view++) {
        for (size_t at = 0; at < VIEW_BYTES; at++)
            sum += abs(views[0][view].pixels[at] - views[1][view].pixels[at]);
        image_free(&views[0][view]);
        image_free(&views[1][view]);
    }
    return sum / MESH_VIEW_COUNT / VIEW_BYTES;
}

static void a_turned_copy_has_the_same_views_and_a_mirrored_one_has_not(void **state)
{
    mesh scrap = solid_scrap(5);
    for (uint64_t seed = 0; seed < 16; seed++) {
        mesh copy = solid_copy(&scrap, COPY_PLACED | (seed % 4 ? 0 : COPY_MIRRORED), seed);
        const double difference = view_difference(&scrap, &copy);
        assert_true(seed % 4 ? difference < 0.1 : difference > 5);
        mesh_free(&copy);
    }
    mesh_free(&scrap);
}

static void every_level_renders_the_same(void **state)
{
    for (part_kind kind = 0; kind < PART_KINDS; kind++) {
        mesh part = solid_part(kind, 1);
        uint64_t random = kind;
        part.colours = kind % 2 ? malloc(3 * (size_t)part.vertex_count) : NULL;
        for (size_t index = 0; part.colours && index < 3 * (size_t)part.vertex_count; index++)
            part.colours[index] = (uint8_t)random_next(&random);
        image expected[MESH_VIEW_COUNT], views[MESH_VIEW_COUNT];
        render(expected, &part);
        FOR_EACH_SIMD_LEVEL (level) {
            render(views, &part);
            for (size_t view = 0; view < MESH_VIEW_COUNT; view++) {
                assert_memory_equal(views[view].pixels, expected[view].pixels, VIEW_BYTES);
                image_free(&views[view]);
            }
        }
        for (size_t view = 0; view < MESH_VIEW_COUNT; view++)
            image_free(&expected[view]);
        mesh_free(&part);
    }
}

static uint32_t products_made;

static status make_product(void **out, posed_mesh *subject)
{
    if (products_made++ == 0)
        return FAIL(STATUS_LIMIT, "not yet");
    *out = malloc(1);
    return STATUS_OK;
}

static void shared_work_is_done_once_it_succeeds(void **state)
{
    static const posed_mesh_product product = {make_product, free};
    mesh shape = box_of((double[]){1, 1, 1});
    posed_mesh *subject;
    const void *first, *second;
    assert_ok(posed_mesh_create(&subject, &shape));
    assert_fails(posed_mesh_share(&first, subject, &product), STATUS_LIMIT, "not yet");
    assert_ok(posed_mesh_share(&first, subject, &product));
    assert_ok(posed_mesh_share(&second, subject, &product));
    assert_ptr_equal(first, second);
    assert_int_equal(products_made, 2);
    posed_mesh_free(subject);
    mesh_free(&shape);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_is_measured_at_any_scale),
        cmocka_unit_test(only_a_mirror_changes_the_handedness),
        cmocka_unit_test(a_surface_lost_in_rounding_is_refused),
        cmocka_unit_test(the_rasteriser_agrees_with_rays),
        cmocka_unit_test(views_show_colours_from_both_sides),
        cmocka_unit_test(a_turned_copy_has_the_same_views_and_a_mirrored_one_has_not),
        cmocka_unit_test(every_level_renders_the_same),
        cmocka_unit_test(shared_work_is_done_once_it_succeeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
