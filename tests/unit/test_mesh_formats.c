/* OBJ, OFF, PLY and STL as people write them, and meshes from arrays. */
#include "descriptors/mesh/pack.h"
#include "tests/support/mesh_files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define POINTS "0 0 0\n1 0 0\n0 1 0\n"
#define OBJ_POINTS "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
#define PLY_START(encoding, count)                                                                 \
    "ply\nformat " encoding " 1.0\nelement vertex " count                                          \
    "\nproperty float x\nproperty float y\nproperty float z\n"
#define PLY_RGB(type) "property " type " red\nproperty " type " green\nproperty " type " blue\n"
#define PLY_FACE "element face 1\nproperty list uchar int vertex_indices\n"
#define STL_FACET(normal)                                                                          \
    "facet normal " normal "\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\n"     \
    "endfacet\n"

static const float TRIANGLE[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
static const uint32_t CORNERS[3] = {0, 1, 2};

/* The same triangle in each text format. */
static const char *const PLAIN[] = {"OFF\n3 1 0\n" POINTS "3 0 1 2", OBJ_POINTS "f 1 2 3",
                                    PLY_START("ascii", "3") PLY_FACE "end_header\n" POINTS
                                                                     "3 0 1 2",
                                    "solid a\n" STL_FACET("0 0 1") "endsolid"};

static void assert_triangle(const char *name, span bytes)
{
    mesh shape;
    assert_ok(read_mesh_bytes(&shape, name, bytes));
    assert_int_equal(shape.vertex_count, 3);
    assert_int_equal(shape.triangle_count, 1);
    assert_memory_equal(shape.positions, TRIANGLE, sizeof TRIANGLE);
    assert_memory_equal(shape.triangles, CORNERS, sizeof CORNERS);
    assert_null(shape.colours);
    mesh_free(&shape);
}

static void assert_every_cut_fails(const char *name, span bytes)
{
    mesh shape;
    while (bytes.size--)
        if (read_mesh_bytes(&shape, name, bytes) == STATUS_OK)
            FAIL_TEST("%s reads when cut to %zu bytes", name, bytes.size);
}

static void text_reads_however_it_was_saved_or_named(void **state)
{
    static const struct {
        const char *mark, *newline;
        size_t width, low_byte;
    } FORMS[] = {{"", "\n", 1, 0},           {"", "\r\n", 1, 0},
                 {"", "\r", 1, 0},           {"\xef\xbb\xbf", "\n", 1, 0},
                 {"\xff\xfe", "\r\n", 2, 0}, {"\xfe\xff", "\n", 2, 1}};
    static const char *const NAMES[] = {NULL, "a.STL", "a.obj", "b.c/a", "a.glb", "a.png"};
    for (size_t i = 0; i < COUNT_OF(PLAIN) * COUNT_OF(FORMS); i++) {
        const size_t form = i % COUNT_OF(FORMS);
        buffer saved = {0};
        buffer_put(&saved, FORMS[form].mark, strlen(FORMS[form].mark));
        for (const char *at = PLAIN[i / COUNT_OF(FORMS)]; *at; at++)
            for (const char *c = *at == '\n' ? FORMS[form].newline : (char[]){*at, 0}; *c; c++)
                buffer_put(&saved, &(uint16_t){*c << 8 * FORMS[form].low_byte}, FORMS[form].width);
        assert_true(mesh_recognise(NULL, buffer_span(&saved)));
        for (size_t k = 0; k < COUNT_OF(NAMES); k++)
            assert_triangle(NAMES[k], buffer_span(&saved));
        buffer_free(&saved);
    }
}

static void other_files_are_not_taken_for_meshes(void **state)
{
    static const char *const OTHERS[] = {"",         "OFFICE hours",  "solid advice\nis rare",
                                         "ply wood", "v is a letter", "{\"nodes\": []}",
                                         "<html>",   "PK\3\4"};
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        assert_false(
            mesh_recognise("a.xml", (span){(const uint8_t *)OTHERS[i], strlen(OTHERS[i])}));
    assert_true(mesh_recognise("a.FBX", (span){0}));
    assert_false(mesh_recognise("a.stl/notes", (span){0}));
}

static void dialects_give_the_right_surface(void **state)
{
    static const struct {
        const char *text;
        uint32_t triangles;
        double area;
    } CASES[] = {
        {"OFF3 1 0\n" POINTS "3 0 1 2\n", 1, 0.5},
        {"# a\nOFF\n\n3 1\n# b\n" POINTS "# c\n3 0 1 2 # d\n", 1, 0.5},
        {"OFF\n3\n1\n3\n" POINTS "3 0 1 2\n", 1, 0.5},
        {OBJ_POINTS "f 1/1/ 2/1/ 3/1/", 1, 0.5},
        {PLY_START("ascii", "3") PLY_FACE "end_header\n" POINTS "3 0 1 2 6 0 0 1 0 0 1\n", 1, 0.5},
        {PLY_START("ascii", "3") PLY_FACE "end_header\ncomment a\n" POINTS "3 0 1 2\n", 1, 0.5},
        {"3 1 3\n" POINTS "3 0 1 2\n", 1, 0.5},
        {"4OFF 3 1 0\n0 0 0 1\n4 0 0 2\n0 1 0 1\n3 0 1 2\n", 1, 1},
        {"OFF 4 2 0\n" POINTS "nan 0 0\n2 0 3\n3 0 1 2\n", 1, 0.5},
        {"OFF 3 1 0\n0 0 0\n1e30 0 0\n0 1E+30 0\n3 0 1 2\n", 1, 5e59},
        {"v 0 0 0\nv .000000000000000000000000000001 0 0\nv 0 1e-30 0\nf 1 2 3\n", 1, 5e-61},
        {"v 500000.1 5000000.1 0\nv 500000.3 5000000.1 0\nv 500000.1 5000000.3 0\nf 1 2 3\n", 1,
         .02},
        {" v 0 0 0 # a\n\tv 1. 0 0 1\nv 0 0,5 0\n f -3/1 -2/1 \\\n -1/1 # b\n", 1, 0.25},
        {OBJ_POINTS "vn nan 0 0\nl 1 2\np 1\nf 1//1 2//1 4//1\nv 0 2 0\n", 1, 1},
        {"v 0 0 0\nv 1 1 0\nv 2 0 0\nv 1 2 0\nf 1 2 3 4\n", 2, 1},
        {"v 0 0 0\nv 3 0 0\nv 3 3 0\nv 0 3 0\nv 1 1 0\nv 1 2 0\nv 2 2 0\nv 2 1 0\n"
         "f 1 2 3 4 1 5 6 7 8 5\n",
         8, 8},
        {PLY_START("ascii", "4") "element tristrips 1\nproperty list int int vertex_indices\n"
                                 "end_header\n" POINTS "1 1 0\n8 0 1 2 3 -1 0 1 2\n",
         3, 1.5},
        {PLY_START("ascii", "3") "element none 99999999999999\n" PLY_FACE
                                 "property list uchar float texcoord\nend_header\n" POINTS
                                 "3 0 1 2 2 .5 .5\n",
         1, 0.5},
        {"SOLID\n" STL_FACET("-nan(ind) 1.#QNAN0 0") "endsolid\nsolid b\n" STL_FACET(
             "0 0 0") "end solid b\n",
         2, 1}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        mesh shape;
        if (read_mesh_text(&shape, "a.off", CASES[i].text) != STATUS_OK)
            FAIL_TEST("%s: %s", CASES[i].text, error_message());
        assert_surface(&shape, CASES[i].triangles, CASES[i].area, CASES[i].text);
    }
}

static void refusals_name_the_cause(void **state)
{
    static const struct {
        const char *text;
        status code;
        const char *words;
    } CASES[] = {
        {"", STATUS_BAD_INPUT, "empty"},
        {"version https://git-lfs.github.com/spec/v1\n", STATUS_BAD_INPUT, "Git LFS"},
        {"OFF 0 0 0\n", STATUS_BAD_INPUT, "no geometry"},
        {OBJ_POINTS, STATUS_BAD_INPUT, "only points"},
        {OBJ_POINTS "l 1 2 3\n", STATUS_BAD_INPUT, "only lines"},
        {PLY_START("ascii", "3") "element edge 1\nproperty int a\nend_header\n" POINTS "0\n",
         STATUS_BAD_INPUT, "only lines"},
        {OBJ_POINTS "v 0 NaN 0\nf 1 2 4\n", STATUS_BAD_INPUT, "NaN"},
        {"v .1 .2 .3\nv .2 .4 .6\nv .7 1.4 2.1\nf 1 2 3\n", STATUS_BAD_INPUT, "zero area"},
        {OBJ_POINTS "v 1e300 0 0\nf 1 3 4\n", STATUS_LIMIT, "32-bit floats"},
        {OBJ_POINTS "f 1 2 4\n", STATUS_BAD_INPUT, "beyond the 3"},
        {OBJ_POINTS "f 0 1 2\n", STATUS_BAD_INPUT, "line 4"},
        {OBJ_POINTS "f 1 2 3\nf 1/1 2/1 3", STATUS_BAD_INPUT, "cut short"},
        {OBJ_POINTS "surf 0 1 0 1 1 2 3\n", STATUS_UNSUPPORTED, "NURBS"},
        {"OFF\r\n3 1 0\r\n0 0 x\x9b\r\n", STATUS_BAD_INPUT,
         "line 3: expected a number, found \"x?\""},
        {"OFF BINARY\n", STATUS_UNSUPPORTED, "binary OFF"},
        {"OFF 2147483648 1 0\n" POINTS, STATUS_LIMIT, "2147483648 vertices"},
        {"OFF 140000000 1 0\n" POINTS, STATUS_BAD_INPUT, "cut short"},
        {PLY_START("binary_big_endian", "2147483648") "end_header\n", STATUS_LIMIT, "vertices"},
        {PLY_START("ascii", "1") "end_header\n0 0 0 7\n", STATUS_BAD_INPUT, "no more values"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        mesh shape;
        assert_fails(read_mesh_text(&shape, "a.off", CASES[i].text), CASES[i].code, CASES[i].words);
    }
    for (size_t i = 0; i < COUNT_OF(PLAIN); i++)
        assert_every_cut_fails("a.off", (span){(const uint8_t *)PLAIN[i], strlen(PLAIN[i])});
}

static void colours_come_from_vertices_or_faces(void **state)
{
    static const char *const ORANGE[] = {
        "COFF 3 1 0\n0 0 0 255 51 0 255\n1 0 0 0 0 0 255\n0 1 0 0 0 0 255\n3 0 1 2\n",
        "OFF 3 1 0\n" POINTS "3 0 1 2 1 .2 0\n",
        "v 0 0 0 1 .2 0 1\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
        "v 0 0 0 255 51 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
        PLY_START("ascii", "3") PLY_FACE PLY_RGB("uchar") "end_header\n" POINTS
                                                          "3 0 1 2 255 51 0\n",
        PLY_START("ascii", "3") PLY_RGB("float") PLY_FACE
        "end_header\n0 0 0 255 51 0\n1 0 0 0 0 0\n0 1 0 0 0 0\n3 0 1 2\n",
        PLY_START("ascii", "3") PLY_RGB("float") PLY_FACE
        "end_header\n0 0 0 1 .2 0\n1 0 0 0 0 0\n0 1 0 0 0 0\n3 0 1 2\n"};
    for (size_t i = 0; i < COUNT_OF(ORANGE); i++) {
        mesh shape;
        assert_ok(read_mesh_text(&shape, NULL, ORANGE[i]));
        assert_non_null(shape.colours);
        assert_memory_equal(shape.colours, "\xff\x33\0", 3);
        mesh_free(&shape);
    }
}

static void numbers_equal_those_of_the_c_library(void **state)
{
    uint64_t random = 2;
    for (int i = 0; i < 5000; i++) {
        char number[80], text[160];
        const double value =
            random_between(&random, -1, 1) * pow(10, random_between(&random, -6, 24));
        sprintf(number, i % 2 ? "%.*f" : "%.*e", (int)random_below(&random, 25), value);
        sprintf(text, "v %s 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3", number);
        mesh shape;
        assert_ok(read_mesh_text(&shape, NULL, text));
        if (shape.positions[0] != (float)strtod(number, NULL))
            FAIL_TEST("%s was read as %.9g", number, shape.positions[0]);
        mesh_free(&shape);
    }
}

static void binary_ply_reads_in_both_byte_orders(void **state)
{
    static const char *const HEADERS[] = {
        PLY_START("binary_little_endian", "3") PLY_FACE "end_header\r\n",
        PLY_START("binary_big_endian", "3") PLY_FACE "end_header\n"};
    for (size_t big = 0; big < 2; big++) {
        buffer file = {0};
        buffer_put(&file, HEADERS[big], strlen(HEADERS[big]));
        for (size_t i = 0; i < 12; i++) {
            const uint32_t word = i < 9 ? load_u32((const uint8_t *)&TRIANGLE[i]) : CORNERS[i - 9];
            if (i == 9)
                buffer_put_u8(&file, 3);
            buffer_put_u32(&file, big ? __builtin_bswap32(word) : word);
        }
        assert_triangle(NULL, buffer_span(&file));
        assert_every_cut_fails("a.ply", buffer_span(&file));
        buffer_free(&file);
    }
}

static void binary_stl_is_told_by_its_size(void **state)
{
    uint8_t file[134] = "solid like a text file\nfacet";
    const span bytes = {file, sizeof file};
    mesh shape;
    file[80] = 1;
    memcpy(file + 96, TRIANGLE, sizeof TRIANGLE);
    assert_triangle("a.obj", bytes);
    assert_every_cut_fails("a.stl", bytes);

    memset(file + 20, 0, 10);
    file[80] = 0; /* never filled in */
    assert_triangle("a.stl", bytes);
    file[80] = 1;
    file[133] = 0x80; /* black all over */
    assert_triangle("a.stl", bytes);

    file[133] = 0xfc;
    assert_ok(read_mesh_bytes(&shape, NULL, bytes));
    assert_memory_equal(shape.colours, "\xff\0\0", 3);
    mesh_free(&shape);

    file[133] = 0;
    memcpy(file + 40, "COLOR=\xc8\x20\x21", 9);
    assert_ok(read_mesh_bytes(&shape, NULL, bytes));
    assert_memory_equal(shape.colours, "\xc8\x20\x21", 3);
    assert_int_equal(shape.up, MESH_UP_Z);
    mesh_free(&shape);

    file[0] = 0;
    file[83] = 0x80;
    assert_fails(read_mesh_bytes(&shape, "a.stl", bytes), STATUS_LIMIT, "2147483649 faces");
}

/* A star with random spikes, in either winding and in each coordinate plane. */
static double write_star(buffer *out, uint32_t corners, uint64_t *random)
{
    const double step = (random_below(random, 2) ? 2 : -2) * M_PI / corners;
    const uint32_t plane = random_below(random, 3);
    double area = 0, previous = 1;
    char line[128];
    for (uint32_t i = 0; i < corners; i++) {
        const double radius = i + 1 < corners ? random_between(random, 0.1, 2) : 1;
        const double p[5] = {radius * cos(i * step), radius * sin(i * step), 0,
                             radius * cos(i * step), radius * sin(i * step)};
        buffer_put(out, line,
                   sprintf(line, "v %.9f %.9f %.9f\n", p[plane], p[plane + 1], p[plane + 2]));
        area += fabs(radius * previous * sin(step)) / 2;
        previous = radius;
    }
    for (uint32_t i = 0; i < corners; i++)
        buffer_put(out, line, sprintf(line, "%s %u", i ? "" : "f", i + 1));
    return area;
}

static void concave_polygons_are_covered_exactly(void **state)
{
    uint64_t random = 1;
    for (uint32_t corners = 4; corners < 200; corners++) {
        buffer file = {0};
        const double area = write_star(&file, corners, &random);
        mesh shape;
        assert_ok(read_mesh_bytes(&shape, NULL, buffer_span(&file)));
        assert_surface(&shape, corners - 2, area, "a star");
        buffer_free(&file);
    }
}

static void arrays_are_checked_and_survive_storage(void **state)
{
    static float positions[3 * 70000] = {0, 0, 0, 1, 0, 0};
    static uint8_t colours[3 * 70000] = {1, 2, 3};
    static const uint32_t COUNTS[] = {3, 65536, 65537};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        const uint32_t triangle[3] = {0, 1, COUNTS[i] - 1};
        mesh_arrays arrays = {positions, colours, triangle, COUNTS[i], 1};
        mesh shape, stored;
        assert_fails(mesh_from_arrays(&shape, &arrays), STATUS_BAD_INPUT, "zero area");
        positions[3 * triangle[2] + 1] = NAN;
        assert_fails(mesh_from_arrays(&shape, &arrays), STATUS_BAD_INPUT, "NaN");
        positions[3 * triangle[2] + 1] = 1;
        assert_ok(mesh_from_arrays(&shape, &arrays));
        buffer encoded = {0};
        assert_ok(mesh_encode(&encoded, &shape));
        mesh_free(&shape);
        assert_ok(mesh_decode(&stored, buffer_span(&encoded)));
        assert_memory_equal(stored.colours, colours, 3 * COUNTS[i]);
        assert_surface(&stored, 1, 0.5, "the stored mesh");
        encoded.size--;
        assert_fails(mesh_decode(&stored, buffer_span(&encoded)), STATUS_DAMAGED, "damaged");
        buffer_free(&encoded);
        arrays.vertex_count--;
        assert_fails(mesh_from_arrays(&shape, &arrays), STATUS_BAD_INPUT, "uses vertex");
        arrays.vertex_count = 1U << 31;
        assert_fails(mesh_from_arrays(&shape, &arrays), STATUS_LIMIT, "limit");
    }
}

/* Values repeat soon, late and never, with vertex numbers of both sizes. */
static void packing_is_lossless_and_checks_its_input(void **state)
{
    static float positions[3 * 70000];
    static uint8_t colours[3 * 70000];
    static uint32_t corners[3 * 5000];
    uint64_t random = 3;
    for (uint32_t count = 70; count <= 70000; count *= 10) {
        for (size_t i = 0; i < 3 * count; i++) {
            positions[i] = i % 3 ? (float)random_below(&random, i % 3 == 1 ? 5 : 900)
                                 : (float)random_between(&random, -9, 9);
            colours[i] = random_below(&random, 4);
        }
        for (size_t i = 0; i < COUNT_OF(corners); i++)
            corners[i] = random_below(&random, count);
        const mesh shape = {positions,        count == 700 ? NULL : colours,
                            corners,          count,
                            MIN(count, 5000), MESH_UP_UNKNOWN};
        buffer encoded = {0}, packed = {0}, back = {0};
        assert_ok(mesh_encode(&encoded, &shape));
        assert_ok(mesh_pack(&packed, buffer_span(&encoded)));
        assert_ok(mesh_unpack(&back, buffer_span(&packed)));
        assert_true(span_equal(buffer_span(&back), buffer_span(&encoded)));
        while (count == 70 && packed.size--)
            assert_fails(mesh_unpack(&back, buffer_span(&packed)), STATUS_DAMAGED, "damaged");
        encoded.size--;
        assert_fails(mesh_pack(&back, buffer_span(&encoded)), STATUS_DAMAGED, "damaged");
        buffer_free(&encoded);
        buffer_free(&packed);
        buffer_free(&back);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(text_reads_however_it_was_saved_or_named),
                                       cmocka_unit_test(other_files_are_not_taken_for_meshes),
                                       cmocka_unit_test(dialects_give_the_right_surface),
                                       cmocka_unit_test(refusals_name_the_cause),
                                       cmocka_unit_test(colours_come_from_vertices_or_faces),
                                       cmocka_unit_test(numbers_equal_those_of_the_c_library),
                                       cmocka_unit_test(binary_ply_reads_in_both_byte_orders),
                                       cmocka_unit_test(binary_stl_is_told_by_its_size),
                                       cmocka_unit_test(concave_polygons_are_covered_exactly),
                                       cmocka_unit_test(packing_is_lossless_and_checks_its_input),
                                       cmocka_unit_test(arrays_are_checked_and_survive_storage)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
