/* Splitting a mesh into bodies, and telling copies from variants. */
#include "descriptors/formats/mesh/soup.h"
#include "descriptors/mesh/bodies.h"
#include "descriptors/mesh/congruence.h"
#include "tests/support/mesh_files.h"

/* A round bar whose ends are cut at two different slants, which makes it left- or right-handed. */
typedef struct {
    uint32_t sides;
    bool mirrored;
    bool square; /* with its ends not slanted */
    double radius, length, scale;
    double turn, shift; /* about two axes; along x */
    double jitter;      /* of each corner by itself */
} bar;

static const bar PLAIN = {.sides = 48, .radius = 3, .length = 20, .scale = 1};

static void add_corner(soup *out, const bar *how, uint32_t side, uint32_t end)
{
    const double angle = 2 * M_PI * (side % how->sides) / how->sides;
    const double x = how->radius * cos(angle), y = how->radius * sin(angle);
    soup_vertex vertex = {{how->mirrored ? -x : x, y,
                           (end ? 0.5 : -0.5) * how->length + (how->square ? 0
                                                               : end       ? x
                                                                           : y / 2)},
                          0};
    double *const p = vertex.position;
    for (size_t u = 0; u < 2; u++) {
        const double a = p[u], b = p[u + 1];
        p[u] = a * cos(how->turn) - b * sin(how->turn);
        p[u + 1] = a * sin(how->turn) + b * cos(how->turn);
    }
    for (size_t axis = 0; axis < 3; axis++)
        p[axis] = p[axis] * how->scale + (axis ? 0 : how->shift) +
                  how->jitter * sin((double)soup_vertex_count(out));
    soup_add_corner(out, soup_vertex_count(out));
    soup_add_vertex(out, &vertex);
}

static mesh make_bars(const bar *bars, size_t count)
{
    soup polygons = {0};
    for (const bar *how = bars; how < bars + count; how++) {
        for (uint32_t side = 0; side < how->sides; side++) {
            for (uint32_t k = 0; k < 4; k++)
                add_corner(&polygons, how, side + (k == 1 || k == 2), k / 2);
            soup_add_face(&polygons, 4, 0);
        }
        for (uint32_t end = 0; end < 2; end++) {
            for (uint32_t side = 0; side < how->sides; side++)
                add_corner(&polygons, how, end ? side : how->sides - side, end);
            soup_add_face(&polygons, how->sides, 0);
        }
    }
    mesh shape;
    assert_ok(soup_to_mesh(&shape, &polygons));
    soup_free(&polygons);
    return shape;
}

static congruence compare_with_plain(bar other)
{
    prepared_solid solids[2];
    for (size_t i = 0; i < 2; i++) {
        mesh shape = make_bars(i ? &other : &PLAIN, 1);
        assert_ok(solid_prepare(&solids[i], &shape));
        mesh_free(&shape);
    }
    const congruence found = congruence_find(&solids[0], &solids[1]);
    solid_free(&solids[0]);
    solid_free(&solids[1]);
    return found;
}

static bar make_bar(uint32_t sides, double radius, double length, double scale, double shift)
{
    return (bar){.sides = sides,
                 .radius = radius,
                 .length = length,
                 .scale = scale,
                 .turn = 0.7 + shift,
                 .shift = shift};
}

static void a_copy_is_the_same_in_any_pose_and_tessellation(void **state)
{
    assert_true(congruence_is_same(compare_with_plain(make_bar(48, 3, 20, 1, 100))));
    assert_true(congruence_is_same(compare_with_plain(make_bar(25, 3, 20, 1, 7))));
}

static void variants_come_with_their_difference(void **state)
{
    bar mirrored = make_bar(48, 3, 20, 1, 0);
    mirrored.mirrored = true;
    congruence found = compare_with_plain(mirrored);
    assert_true(found.related && found.mirrored && !found.scaled && !found.changed);

    found = compare_with_plain(make_bar(48, 3, 20, 25.4, 0));
    assert_true(found.related && !found.mirrored && found.scaled && !found.changed);
    assert_true(fabs(found.scale - 25.4) < 0.01);

    found = compare_with_plain(make_bar(48, 3.05, 20, 1, 0));
    assert_true(found.related && !found.mirrored && !found.scaled && found.changed);
    assert_true(found.deviation > 0.045 && found.deviation < 0.09);

    assert_false(congruence_is_same(compare_with_plain(make_bar(6, 3, 20, 1, 0))));
    assert_false(compare_with_plain(make_bar(48, 3, 8, 1, 0)).related);
}

/* Rings of 50 and 47 facets line up in one turn only, which the pose need not find. */
static void a_round_solid_is_the_same_after_any_turn(void **state)
{
    prepared_solid solids[2];
    for (uint32_t i = 0; i < 12; i++) {
        bar rings[] = {make_bar(50, 9, 2, 1, 0.3 * i), make_bar(47, 8, 6, 1, 0.3 * i)};
        rings[0].square = rings[1].square = true;
        mesh shape = make_bars(rings, 2);
        assert_ok(solid_prepare(&solids[i > 0], &shape));
        mesh_free(&shape);
        if (i > 0) {
            assert_true(congruence_is_same(congruence_find(&solids[0], &solids[1])));
            solid_free(&solids[1]);
        }
    }
    solid_free(&solids[0]);
}

/* `copies` has a digit for each body. */
static void assert_bodies(const bar *bars, size_t count, const char *copies)
{
    static body_list list;
    mesh shape = make_bars(bars, count);
    assert_ok(mesh_split(&list, &shape));
    assert_int_equal(list.count, strlen(copies));
    for (uint32_t i = 0; i < list.count; i++)
        assert_int_equal(list.bodies[i].copies, copies[i] - '0');
    mesh_free(&shape);
    body_list_free(&list);
}

static void equal_bodies_are_counted_once(void **state)
{
    bar plate[] = {make_bar(48, 3, 20, 1, 0), make_bar(48, 3, 20, 1, 40),
                   make_bar(48, 3.05, 20, 1, 80), make_bar(48, 3, 20, 1, 120),
                   make_bar(48, 3, 20, 1, 160)};
    plate[4].mirrored = true;
    assert_bodies(plate, COUNT_OF(plate), "131");
    assert_bodies((bar[]){PLAIN, make_bar(48, 3, 20, 1, 1)}, 2, "2");
    /* Two of three touch: their group, and the solid, of which there are three. */
    assert_bodies((bar[]){PLAIN, make_bar(48, 3, 20, 1, 1), plate[1]}, 3, "13");
    assert_bodies(&PLAIN, 1, "");
}

/* Mirroring also turns the small bar inside out. */
static void a_cavity_is_no_body(void **state)
{
    assert_bodies(
        (bar[]){PLAIN, {.sides = 9, .radius = 1, .length = 4, .scale = 1, .mirrored = true}}, 2,
        "");
}

static void a_soup_stays_whole(void **state)
{
    bar soups[] = {make_bar(400, 3, 20, 1, 0), make_bar(300, 3, 9, 1, 50)};
    soups[0].jitter = soups[1].jitter = 0.001;
    assert_bodies(soups, 2, "11");
}

static void only_the_largest_of_too_many_bodies_are_listed(void **state)
{
    static bar dust[MESH_MAX_BODIES + 1];
    for (uint32_t i = 0; i < COUNT_OF(dust); i++)
        dust[i] = make_bar(3, 3, 20, pow(1.02, i), 5000.0 * i);
    static char ones[MESH_MAX_BODIES + 1];
    assert_bodies(dust, COUNT_OF(dust), memset(ones, '1', MESH_MAX_BODIES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_is_the_same_in_any_pose_and_tessellation),
        cmocka_unit_test(a_round_solid_is_the_same_after_any_turn),
        cmocka_unit_test(variants_come_with_their_difference),
        cmocka_unit_test(equal_bodies_are_counted_once),
        cmocka_unit_test(a_cavity_is_no_body),
        cmocka_unit_test(a_soup_stays_whole),
        cmocka_unit_test(only_the_largest_of_too_many_bodies_are_listed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
