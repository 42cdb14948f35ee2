/* glTF: compression, quantisation, and what moves, hides or colours a mesh. */
#include "tests/support/mesh_files.h"

#include <meshoptimizer.h>
#include <stdio.h>

/* Reads a GLB file whose JSON has these members, with ' for ". The chunks are not padded. */
static status read_glb(mesh *out, const char *members, const void *data, size_t size)
{
    char text[4096];
    const uint32_t length = sprintf(text, "{'buffers':[{},{}],%s}", members);
    for (char *at = text; (at = strchr(at, '\''));)
        *at = '"';
    buffer file = {0};
    buffer_put(&file, "glTF", 4);
    buffer_put(&file, (uint32_t[]){2, 28 + length + size, length}, 12);
    buffer_put(&file, "JSON", 4);
    buffer_put(&file, text, length);
    buffer_put_u32(&file, size);
    buffer_put(&file, "BIN", 4);
    buffer_put(&file, data, size);
    const status result = read_mesh_bytes(out, NULL, buffer_span(&file));
    buffer_free(&file);
    return result;
}

/* The accessors: 0 a triangle of 1 by 2, 1 a shift of its second corner, 2 joints, 3 weights and
 * colours. */
static const float DATA[] = {0, 0, 0, 1, 0, 0, 0, 2, 0, 8, 0, 0,
                             1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};
#define ACCESSORS                                                                                  \
    "'bufferViews':[{'buffer':0,'byteLength':96}],'accessors':["                                   \
    "{'bufferView':0,'componentType':5126,'type':'VEC3','count':3},"                               \
    "{'componentType':5126,'type':'VEC3','count':3,'sparse':{'count':1,"                           \
    "'indices':{'bufferView':0,'byteOffset':48,'componentType':5126},"                             \
    "'values':{'bufferView':0,'byteOffset':36}}},"                                                 \
    "{'componentType':5121,'type':'VEC4','count':3},"                                              \
    "{'bufferView':0,'byteOffset':48,'componentType':5126,'type':'VEC4','count':3}],"
#define PLAIN_MESH "'meshes':[{'primitives':[{'attributes':{'POSITION':0}}]}],"
#define MORPHING_MESH                                                                              \
    "'meshes':[{'weights':[0.5],'primitives':[{'attributes':{'POSITION':0},'targets':[{'POSITION'" \
    ":1}]}]}]"

static void the_scene_is_as_a_viewer_shows_it(void **state)
{
    static const struct {
        const char *members;
        double extent[3];
    } CASES[] = {{ACCESSORS MORPHING_MESH, {5, 2, 0}},
                 {ACCESSORS MORPHING_MESH ",'nodes':[{'mesh':0,'weights':[1]}]", {9, 2, 0}},
                 {ACCESSORS PLAIN_MESH
                  "'nodes':[{'mesh':0,'rotation':[0.5,0.5,0.5,0.5],'scale':[3,1,1]}]",
                  {0, 3, 2}},
                 {ACCESSORS PLAIN_MESH "'nodes':[{'mesh':0},{'children':[2],'extensions':{'KHR_"
                                       "node_visibility':{'visible':false}}},"
                                       "{'mesh':0,'scale':[9,9,9]}]",
                  {1, 2, 0}},
                 {ACCESSORS PLAIN_MESH
                  "'scene':1,'scenes':[{'nodes':[0]},{'nodes':[1]}],'nodes':[{'mesh':0},"
                  "{'mesh':0,'matrix':[0,0,4,0,0,0.5,0,0,1,0,0,0,7,7,7,1]}]",
                  {0, 1, 4}},
                 {ACCESSORS PLAIN_MESH "'nodes':[{'mesh':0,'extensions':{'EXT_mesh_gpu_instancing':"
                                       "{'attributes':{'TRANSLATION':0}}}}]",
                  {2, 4, 0}},
                 {ACCESSORS "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'JOINTS_0':2,'"
                            "WEIGHTS_0':3}}]}],'skins':[{'joints':[2]}],"
                            "'nodes':[{'mesh':0,'skin':0,'scale':[9,9,9]},{'children':[2],'scale':["
                            "3,1,1]},{'scale':[1,2,1]}]",
                  {3, 4, 0}}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        mesh shape;
        assert_ok(read_glb(&shape, CASES[i].members, DATA, sizeof DATA));
        assert_extent(&shape, CASES[i].extent[0], CASES[i].extent[1], CASES[i].extent[2]);
        assert_true(shape.up == MESH_UP_Y);
        mesh_free(&shape);
    }
}

static void colours_are_linear_and_multiplied(void **state)
{
#define MATERIAL "'materials':[{'pbrMetallicRoughness':{'baseColorFactor':[0.2159,0.0331,1,1]}}],"
    static const char *const CASES[][2] = {
        {ACCESSORS MATERIAL
         "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'material':0}]}]",
         "\x80\x33\xff"},
        {ACCESSORS MATERIAL
         "'meshes':[{'primitives':[{'attributes':{'POSITION':0,'COLOR_0':3},'material':0}]}]",
         "\x80\0\0"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        mesh shape;
        assert_ok(read_glb(&shape, CASES[i][0], DATA, sizeof DATA));
        assert_memory_equal(shape.colours, CASES[i][1], 3);
        mesh_free(&shape);
    }
}

static void quantised_positions_are_read_through_meshopt(void **state)
{
    static const int16_t POSITIONS[3][4] = {{-32767, 0, 0}, {32767, 0, 0}, {0, 32767, 0}};
    uint8_t data[1024];
    meshopt_encodeVertexVersion(0);
    meshopt_encodeIndexVersion(1);
    const size_t first = meshopt_encodeVertexBuffer(data, 512, POSITIONS, 3, sizeof *POSITIONS);
    const size_t second = meshopt_encodeIndexBuffer(data + first, 512, (uint32_t[]){0, 1, 2}, 3);
    char members[2048];
    sprintf(
        members,
        "'extensionsRequired':['KHR_mesh_quantization','EXT_meshopt_compression'],'bufferViews':["
        "{'buffer':1,'byteStride':8,'extensions':{'EXT_meshopt_compression':"
        "{'buffer':0,'byteLength':%zu,'byteStride':8,'count':3,'mode':'ATTRIBUTES'}}},"
        "{'buffer':1,'extensions':{'EXT_meshopt_compression':"
        "{'buffer':0,'byteOffset':%zu,'byteLength':%zu,'byteStride':2,'count':3,'mode':'TRIANGLES'}"
        "}}],"
        "'accessors':[{'bufferView':0,'componentType':5122,'normalized':true,'type':'VEC3','count':"
        "3},"
        "{'bufferView':1,'componentType':5123,'type':'SCALAR','count':3}],"
        "'meshes':[{'primitives':[{'attributes':{'POSITION':0},'indices':1}]}]",
        first, first, second);
    mesh shape;
    assert_ok(read_glb(&shape, members, data, first + second));
    assert_extent(&shape, 2, 1, 0);
    assert_surface(&shape, 1, 1, "meshopt");
}

static void draco_is_read_alone_and_within_gltf(void **state)
{
    /* A rectangle of 2 by 3, as Draco 1.5 encodes it. */
    static const uint8_t RECTANGLE[] = {
        68, 82, 65, 67,  79, 2, 2, 1,  1, 0, 0,  0,  4, 2, 0, 2, 0, 0, 1, 31, 255,
        1,  17, 1,  255, 0,  0, 1, 0,  9, 3, 0,  0,  0, 0, 0, 0, 0, 0, 0, 0,  0,
        0,  0,  0,  0,   0,  0, 0, 64, 0, 0, 64, 64, 0, 0, 0, 0, 0, 0, 0, 0,  0,
        0,  64, 64, 0,   0,  0, 0, 0,  0, 0, 64, 0,  0, 0, 0, 0, 0, 0, 0};
    char members[1024];
    sprintf(members,
            "'bufferViews':[{'buffer':0,'byteLength':%zu}],'accessors':[{'componentType':5126,'"
            "type':'VEC3','count':4},"
            "{'componentType':5125,'type':'SCALAR','count':6}],'meshes':[{'primitives':[{'"
            "attributes':{'POSITION':0},'indices':1,"
            "'extensions':{'KHR_draco_mesh_compression':{'bufferView':0,'attributes':{'POSITION':0}"
            "}}}]}]",
            sizeof RECTANGLE);
    mesh shape;
    assert_ok(read_glb(&shape, members, RECTANGLE, sizeof RECTANGLE));
    assert_surface(&shape, 2, 6, "Draco in glTF");
    assert_ok(read_mesh_bytes(&shape, NULL, (span){RECTANGLE, sizeof RECTANGLE}));
    assert_surface(&shape, 2, 6, "Draco");
    assert_fails(read_mesh_bytes(&shape, NULL, (span){RECTANGLE, 40}), STATUS_BAD_INPUT, "Draco");
    assert_false(mesh_recognise("scene.bin", (span){RECTANGLE, sizeof RECTANGLE}));
}

static void refusals_name_the_cause(void **state)
{
    mesh shape;
    assert_fails(read_mesh_text(&shape, "a.gltf", "{\"asset\":{"), STATUS_BAD_INPUT, "cut short");
    assert_fails(read_glb(&shape, ACCESSORS MORPHING_MESH, DATA, 90), STATUS_BAD_INPUT,
                 "cut short");
    assert_fails(read_glb(&shape, "'extensionsRequired':['EXT_new_solids']", DATA, 0),
                 STATUS_UNSUPPORTED, "EXT_new_solids");
    assert_fails(read_glb(&shape, "'nodes':[{'mesh':1}]", DATA, 0), STATUS_BAD_INPUT, "meshes");
    assert_fails(read_glb(&shape, "'scenes':[{'nodes':[0]}],'nodes':[{'children':[0]}]", DATA, 0),
                 STATUS_BAD_INPUT, "holds itself");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_scene_is_as_a_viewer_shows_it),
        cmocka_unit_test(colours_are_linear_and_multiplied),
        cmocka_unit_test(quantised_positions_are_read_through_meshopt),
        cmocka_unit_test(draco_is_read_alone_and_within_gltf),
        cmocka_unit_test(refusals_name_the_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
