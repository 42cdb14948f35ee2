/* Formats that go through Assimp, what is not read, references to other files, and Assimp's own
 * sample files. */
#include "tests/support/mesh_files.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT(literal) ((span){(const uint8_t *)(literal), sizeof(literal) - 1})

static void nodes_place_each_instance(void **state)
{
    mesh shape;
    assert_ok(read_mesh_text(
        &shape, "wrong.stl",
        GLTF_TRIANGLE(GLTF_CORNERS,
                      "{\"translation\":[5,0,0],\"scale\":[2,2,2],\"children\":[1,2]},"
                      "{\"mesh\":0,\"translation\":[0,1,0]},"
                      "{\"mesh\":0,\"scale\":[-3,1,1]}")));
    const float expected[] = {5, 2, 0, 7, 2, 0, 5, 4, 0};
    assert_memory_equal(shape.positions, expected, sizeof expected);
    assert_memory_equal(shape.colours, "\0\0\xff", 3);
    assert_surface(&shape, 2, 2 + 6, "two instances");
}

static void collada_keeps_its_axes_and_is_in_millimetres(void **state)
{
    static const struct {
        const char *asset;
        double scale;
        mesh_up up;
    } CASES[] = {{"<unit meter='0.0254'/><up_axis>Z_UP</up_axis>", 25.4, MESH_UP_Z},
                 {"", 1, MESH_UP_Y}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char text[2048];
        sprintf(
            text,
            "<COLLADA version='1.4.1'><asset>%s</asset><library_geometries><geometry id='g'>"
            "<mesh><source id='p'><float_array id='a' count='9'>0 0 0 1 0 0 0 2 3</float_array>"
            "<technique_common><accessor source='#a' count='3' stride='3'><param name='X'/>"
            "<param name='Y'/><param name='Z'/></accessor></technique_common></source>"
            "<vertices id='v'><input semantic='POSITION' source='#p'/></vertices>"
            "<triangles count='1'><input semantic='VERTEX' source='#v' offset='0'/><p>0 1 2</p>"
            "</triangles></mesh></geometry></library_geometries><library_visual_scenes>"
            "<visual_scene id='s'><node><instance_geometry url='#g'/></node></visual_scene>"
            "</library_visual_scenes><scene><instance_visual_scene url='#s'/></scene></COLLADA>",
            CASES[i].asset);
        mesh shape;
        assert_ok(read_mesh_text(&shape, NULL, text));
        assert_extent(&shape, CASES[i].scale, 2 * CASES[i].scale, 3 * CASES[i].scale);
        assert_int_equal(shape.up, CASES[i].up);
        mesh_free(&shape);
    }
}

static void what_is_not_read_is_named(void **state)
{
    static const char *const CASES[][3] = {
        {"a.txt", "Dear Sir", "not a mesh"},    {"a", "#VRML V2.0 utf8\n", "VRML"},
        {"a.stl", "PK\3\4", "a ZIP archive"},   {"a.FCStd", "PK\3\4", "a FreeCAD file"},
        {"a.gcode", "G28\n", "G-code"},         {NULL, "LASF", "a point cloud"},
        {"a.SLDPRT", "?", "export it as STEP"}, {"a.blend", "\x28\xb5\x2f\xfd", "Blender"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        mesh shape;
        assert_fails(read_mesh_text(&shape, CASES[i][0], CASES[i][1]), STATUS_UNSUPPORTED,
                     CASES[i][2]);
    }
}

static void only_some_formats_refer_to_other_files(void **state)
{
    assert_true(mesh_stands_alone("a/b.STEP") && mesh_stands_alone("b.3mf"));
    assert_false(mesh_stands_alone("b.obj") || mesh_stands_alone("b.gltf") ||
                 mesh_stands_alone(""));
}

static void materials_give_colours_as_exporters_mean_them(void **state)
{
    static const char *const CASES[][2] = {{"Kd 0.2", "333"},
                                           {"Kd 51 51 51", "333"},
                                           {"map_Kd wood.png\nKd 0 0 0", "\xcc\xcc\xcc"},
                                           {"Kd 0 0 0", "\0\0"}};
    write_file(scratch_path("two.obj"), TEXT("mtllib two.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
                                             "usemtl a\nf 1 2 3\nusemtl b\nf 1 2 4\n"));
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char text[128];
        const int size = sprintf(text, "newmtl a\n%s\nnewmtl b\nKd 1 0 0\n", CASES[i][0]);
        write_file(scratch_path("two.mtl"), (span){(const uint8_t *)text, size});
        mesh shape;
        assert_ok(read_mesh_path(&shape, scratch_path("two.obj"), NULL));
        assert_memory_equal(shape.colours, CASES[i][1], 3);
        mesh_free(&shape);
    }
}

/* Reads a file in in/models that refers to `stem` with its format's extension. */
static status follow(mesh *out, bool gltf, const char *stem, const char *root)
{
    char text[2 * PATH_MAX];
    const int size = sprintf(text,
                             gltf ? GLTF_TRIANGLE("%s.bin", GLTF_ONE_NODE)
                                  : "usemtl Paint #2\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
                                    "mtllib %s.mtl\n",
                             stem);
    const char *const path = scratch_path("in/models/a.%s", gltf ? "gltf" : "obj");
    write_file(path, (span){(const uint8_t *)text, size});
    return read_mesh_path(out, path, root ? scratch_path("%s", root) : NULL);
}

static void assert_reference(const char *stem, const char *root, const char *refusal)
{
    mesh shape;
    assert_ok(follow(&shape, false, stem, root));
    assert_int_equal(shape.colours == NULL, refusal != NULL);
    if (!refusal)
        assert_memory_equal(shape.colours, "\xff\0\0", 3);
    assert_surface(&shape, 1, 0.5, stem);
    if (refusal) {
        assert_fails(follow(&shape, true, stem, root), STATUS_BAD_INPUT, refusal);
    } else {
        assert_ok(follow(&shape, true, stem, root));
        assert_surface(&shape, 1, 0.5, stem);
    }
}

static int make_folders(void **state)
{
    static const char *const FOLDERS[] = {"in", "in/models", "in/shared", "in-not"};
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        assert_int_equal(mkdir(scratch_path("%s", FOLDERS[i]), 0700), 0);
    return 0;
}

static void references_stay_below_the_root(void **state)
{
    static const char *const STEMS[] = {"in/models/own file", "in/shared/near", "in-not/secret"};
    static const float CORNERS[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    for (size_t i = 0; i < COUNT_OF(STEMS); i++) {
        write_file(scratch_path("%s.bin", STEMS[i]),
                   (span){(const uint8_t *)CORNERS, sizeof CORNERS});
        write_file(
            scratch_path("%s.mtl", STEMS[i]),
            TEXT("\xef\xbb\xbfnewmtl Paint #2\r\nKd 1 0 0\r\nnewmtl Paint #3\r\nKd 0 1 0\r\n"));
    }
    for (size_t i = 0; i < 2; i++) {
        const char *const kind = i ? "bin" : "mtl";
        assert_int_equal(symlink(scratch_path("in-not/secret.%s", kind),
                                 scratch_path("in/models/link.%s", kind)),
                         0);
        assert_int_equal(mkfifo(scratch_path("in/models/pipe.%s", kind), 0600), 0);
    }
    assert_int_equal(symlink("../../in-not", scratch_path("in/models/door")), 0);
    char absolute[PATH_MAX];
    snprintf(absolute, sizeof absolute, "%s", scratch_path("in-not/secret"));

    mesh shape;
    assert_ok(follow(&shape, true, "own%20file", NULL));
    mesh_free(&shape);
    assert_reference("own file", NULL, NULL);
    assert_reference("../shared/near", "in", NULL);
    assert_reference("../shared/near", NULL, "outside");
    assert_reference("gone", "in", "gone.bin: cannot open it");
    assert_reference("pipe", "in", "not a regular file");
    const char *const escapes[] = {"../../in-not/secret", absolute, "link", "door/secret"};
    for (size_t i = 0; i < COUNT_OF(escapes); i++) {
        assert_reference(escapes[i], "in", "outside");
        assert_reference(escapes[i], ".", NULL);
    }
    assert_fails(read_mesh_text(&shape, NULL, GLTF_TRIANGLE("own file.bin", GLTF_ONE_NODE)),
                 STATUS_BAD_INPUT, "cannot refer to other files");
}

static void a_namesake_stands_in_for_a_missing_library(void **state)
{
    static const char *const WRONG[] = {"A", "C:\\Users\\Me\\My Models\\a", "/gone/a", "untitled"};
    write_file(scratch_path("in/models/named.mtl"), TEXT("newmtl Paint #2\nKd 0 0 1\n"));
    for (size_t upper = 0; upper < 2; upper++) {
        write_file(scratch_path("in/models/a.%s", upper ? "MTL" : "mtl"),
                   TEXT("newmtl Paint #2\nKd 1 0 0\n"));
        for (size_t i = 0; i <= COUNT_OF(WRONG); i++) {
            mesh shape;
            assert_ok(follow(&shape, false, i < COUNT_OF(WRONG) ? WRONG[i] : "gone named", NULL));
            assert_non_null(shape.colours);
            assert_memory_equal(shape.colours, i < COUNT_OF(WRONG) ? "\xff\0\0" : "\0\0\xff", 3);
            assert_surface(&shape, 1, 0.5, "a.obj");
        }
        assert_int_equal(unlink(scratch_path("in/models/a.%s", upper ? "MTL" : "mtl")), 0);
    }
}

static void every_sample_file_reads_or_holds_no_surface(void **state)
{
    static const char *const POINTS_ONLY = "point_cloud.obj testpoints.obj points.ply "
                                           "Mesh_PrimitiveMode_00.gltf Mesh_PrimitiveMode_07.gltf";
    static const char *const LINES_ONLY =
        "testline.obj Mesh_PrimitiveMode_01.gltf Mesh_PrimitiveMode_02.gltf "
        "Mesh_PrimitiveMode_03.gltf "
        "Mesh_PrimitiveMode_08.gltf Mesh_PrimitiveMode_09.gltf Mesh_PrimitiveMode_10.gltf";
    glob_t found;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/{*,*/*,*/*/*}/*", shared_path("data/formats/mesh"));
    assert_int_equal(glob(pattern, GLOB_BRACE | GLOB_MARK, NULL, &found), 0);
    size_t meshes = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *const path = found.gl_pathv[i], *const name = strrchr(path, '/') + 1;
        buffer bytes = {0};
        const bool is_mesh = *name && buffer_read_file(&bytes, path, SIZE_MAX) == STATUS_OK &&
                             mesh_recognise(name, buffer_span(&bytes));
        buffer_free(&bytes);
        if (!is_mesh)
            continue;
        meshes++;
        mesh shape = {0};
        if (strstr(POINTS_ONLY, name) || strstr(LINES_ONLY, name))
            assert_fails(read_mesh_path(&shape, path, NULL), STATUS_BAD_INPUT,
                         strstr(LINES_ONLY, name) ? "only lines" : "only points");
        else if (read_mesh_path(&shape, path, NULL) != STATUS_OK)
            FAIL_TEST("%s: %s", path, error_message());
        mesh_free(&shape);
    }
    globfree(&found);
    assert_int_equal(meshes, 75);
}

static void sample_files_give_the_right_triangles(void **state)
{
    static const struct {
        const char *path;
        uint32_t triangles;
        double area;
    } CASES[] = {{"OBJ/WusonOBJ.obj", 3732, 9.0258},
                 {"OFF/Wuson.off", 3732, 9.0258},
                 {"PLY/Wuson.ply", 3732, 9.0258},
                 {"STL/Wuson.stl", 3732, 9.0258},
                 {"STL/Spider_ascii.stl", 1368, 56.948},
                 {"STL/Spider_binary.stl", 1368, 56.948},
                 {"OBJ/concave_polygon.obj", 64, 0.245497},
                 {"OBJ/box_longline.obj", 944, 239},
                 {"OBJ/box_UTF16BE.obj", 12, 6},
                 {"PLY/cube_binary_starts_with_nl.ply", 12, 6},
                 {"glTF2/BoxTextured-glTF-Binary/BoxTextured.glb", 12, 6},
                 {"glTF2/draco/2CylinderEngine.gltf", 110336, 2.6637e6}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        mesh shape;
        assert_ok(read_mesh_path(&shape, shared_path("data/formats/mesh/%s", CASES[i].path), NULL));
        assert_surface(&shape, CASES[i].triangles, CASES[i].area, CASES[i].path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_place_each_instance),
        cmocka_unit_test(collada_keeps_its_axes_and_is_in_millimetres),
        cmocka_unit_test(what_is_not_read_is_named),
        cmocka_unit_test(only_some_formats_refer_to_other_files),
        cmocka_unit_test(materials_give_colours_as_exporters_mean_them),
        cmocka_unit_test(references_stay_below_the_root),
        cmocka_unit_test(a_namesake_stands_in_for_a_missing_library),
        cmocka_unit_test(every_sample_file_reads_or_holds_no_surface),
        cmocka_unit_test(sample_files_give_the_right_triangles)};
    return cmocka_run_group_tests(tests, make_folders, NULL);
}
