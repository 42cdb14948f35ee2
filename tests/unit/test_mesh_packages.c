/* 3MF as slicers and CAD programs write it, and AMF. */
#include "tests/support/mesh_files.h"

#include <stdio.h>

/* Triangle 0 is 1 by 2, with area 1. Triangle 1 is ten times as large each way. */
#define VERTICES                                                                                   \
    "<vertices><vertex x='0' y='0' z='0'/><vertex x='1' y='0' z='0'/><vertex x='0' y='2' z='0'/>"  \
    "<vertex x='10' y='0' z='0'/><vertex x='0' y='20' z='0'/></vertices>"
#define SMALL(more) "<triangle v1='0' v2='1' v3='2' " more "/>"
#define LARGE "<triangle v1='0' v2='3' v3='4'/>"
#define MESH(triangles) "<mesh>" VERTICES "<triangles>" triangles "</triangles></mesh>"
#define OBJECT(id, contents) "<object id='" #id "'>" contents "</object>"
#define ITEM(id) "<item objectid='" #id "'/>"
#define MODEL(resources, build)                                                                    \
    "<model><resources>" resources "</resources><build>" build "</build></model>"

static status read_3mf(mesh *out, const char *model, const char *other_name, const char *other)
{
    const char *const members[][2] = {
        {"_rels/.rels",
         "<Relationships><Relationship Target='/a.png' Type='a/metadata/thumbnail'/>"
         "<Relationship Target='/3D/My%20part.model' Type='a/3dmodel'/></Relationships>"},
        {"3d/My part.model", model},
        {other_name, other}};
    buffer file = {0};
    put_zip(&file, members, other ? 3 : 2);
    const status result = read_mesh_bytes(out, "a.3MF", buffer_span(&file));
    buffer_free(&file);
    return result;
}

static void a_build_is_transformed_and_in_millimetres(void **state)
{
    mesh shape;
    assert_ok(read_3mf(
        &shape,
        "<model unit='inch'><resources>" OBJECT(1, MESH(SMALL("")))
            OBJECT(2, MESH(LARGE)) "</resources><build>" ITEM(
                1) "<item objectid='1' transform='0 0 3 0 1 0 1 0 0 5 0 0'/></build></model>",
        NULL, NULL));
    assert_extent(&shape, 5 * 25.4, 2 * 25.4, 3 * 25.4);
    assert_int_equal(shape.up, MESH_UP_Z);
    assert_surface(&shape, 2, 4 * 25.4 * 25.4, "two items");
}

static void objects_may_lie_in_other_members(void **state)
{
    mesh shape;
    assert_ok(read_3mf(
        &shape,
        MODEL(OBJECT(1, MESH(SMALL(""))) OBJECT(
                  2, "<components><component p:path='/3D/b.model' objectid='1'/></components>"),
              ITEM(1) ITEM(2)),
        "3D/b.model", MODEL(OBJECT(1, MESH(LARGE)), ITEM(1))));
    assert_surface(&shape, 2, 101, "the production extension");
}

static void modifiers_are_no_geometry(void **state)
{
    static const char *const CASES[][3] = {
        {MODEL(OBJECT(1, MESH(LARGE SMALL("") LARGE)), ITEM(1)), "Metadata/Slic3r_PE_model.config",
         "<config><object id='1'><volume firstid='0' lastid='0'><metadata key='modifier' "
         "value='1'/></volume>"
         "<volume firstid='1' lastid='1'><metadata key='volume_type' value='ModelPart'/></volume>"
         "<volume firstid='2' lastid='2'><metadata key='volume_type' "
         "value='SupportBlocker'/></volume></object></config>"},
        {MODEL(OBJECT(1, MESH(SMALL(""))) OBJECT(2, MESH(LARGE))
                   OBJECT(3, "<components><component objectid='1'/><component "
                             "objectid='2'/><component objectid='1'/></components>"),
               ITEM(3)),
         "Metadata/model_settings.config",
         "<config><object id='3'><part id='1' subtype='normal_part'/><part id='2' "
         "subtype='support_enforcer'/>"
         "<part id='1' subtype='modifier_part'/></object></config>"},
        {MODEL(
            OBJECT(1, "<metadatagroup><metadata "
                      "name='cura:infill_mesh'>False</metadata></metadatagroup>" MESH(SMALL("")))
                OBJECT(
                    2,
                    MESH(LARGE) "<metadatagroup><metadata "
                                "name='cura:anti_overhang_mesh'>True</metadata></metadatagroup>"),
            ITEM(1) ITEM(2))},
        {MODEL(OBJECT(1, MESH(SMALL(""))) "<object id='2' type='support'>" MESH(LARGE) "</object>",
               ITEM(1) ITEM(2))}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        mesh shape;
        assert_ok(read_3mf(&shape, CASES[i][0], CASES[i][1], CASES[i][2]));
        assert_surface(&shape, 1, 1, CASES[i][0]);
    }
}

static void colours_come_from_objects_triangles_or_corners(void **state)
{
#define COLOURS                                                                                    \
    "<basematerials id='8'><base displaycolor='#313233FF'/></basematerials>"                       \
    "<m:colorgroup id='9'><m:color color='#616263'/><m:color color='#787878'/></m:colorgroup>"     \
    "<object id='1' pid='8' pindex='0'>"
    static const char *const CASES[][2] = {
        {MODEL(COLOURS MESH(SMALL("")) "</object>", ITEM(1)), "123123123"},
        {MODEL(COLOURS MESH(SMALL("pid='9' p1='0'")) "</object>", ITEM(1)), "abcabcabc"},
        {MODEL(COLOURS MESH(SMALL("pid='9' p1='0' p2='1' p3='0'")) "</object>", ITEM(1)),
         "abcxxxabc"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        mesh shape;
        assert_ok(read_3mf(&shape, CASES[i][0], NULL, NULL));
        assert_memory_equal(shape.colours, CASES[i][1], 9);
        assert_surface(&shape, 1, 1, CASES[i][1]);
    }
}

#define LATTICE(attributes)                                                                        \
    MODEL(OBJECT(1, "<mesh>" VERTICES "<b:beamlattice radius='1' cap='butt' " attributes           \
                    "><b:beams><b:beam v1='0' v2='4'/></b:beams></b:beamlattice></mesh>"),         \
          ITEM(1))

static void beams_become_rods(void **state)
{
    mesh shape;
    assert_ok(read_3mf(&shape, LATTICE(""), NULL, NULL));
    assert_extent(&shape, 1.732, 20, 2);
    assert_surface(&shape, 44, 6 * 20 + 2 * 2.598076, "a hexagonal prism");
}

/* A square of 4 by 4 under one of 2 by 4, each 1 thick. */
static void slices_stand_in_for_a_rough_mesh(void **state)
{
#define SLICE(top, width)                                                                          \
    "<s:slice ztop='" #top "'><s:vertex x='0' y='0'/><s:vertex x='" #width "' y='0'/>"             \
    "<s:vertex x='" #width "' y='4'/><s:vertex x='0' y='4'/><s:polygon startv='0'>"                \
    "<s:segment v2='1'/><s:segment v2='2'/><s:segment v2='3'/><s:segment "                         \
    "v2='0'/></s:polygon></s:slice>"
    mesh shape;
    assert_ok(read_3mf(
        &shape,
        MODEL("<s:slicestack id='1'><s:sliceref slicestackid='1' "
              "slicepath='/b.model'/></s:slicestack>"
              "<object id='2' s:slicestackid='1'>" MESH(LARGE) "</object>",
              ITEM(2)),
        "b.model",
        MODEL("<s:slicestack id='1' zbottom='5'>" SLICE(6, 4) SLICE(7, 2) "</s:slicestack>", "")));
    assert_extent(&shape, 4, 4, 2);
    assert_surface(&shape, shape.triangle_count, 16 + 12 + 2 * 16, "a step");
}

static void refusals_name_the_cause(void **state)
{
    static const struct {
        const char *model;
        status code;
        const char *words;
    } CASES[] = {
        {LATTICE("clippingmode='inside'"), STATUS_UNSUPPORTED, "beam lattice"},
        {MODEL(OBJECT(1, MESH(LARGE)) OBJECT(2, "<o:booleanshape objectid='1'/>"), ITEM(1) ITEM(2)),
         STATUS_UNSUPPORTED, "boolean"},
        {MODEL(OBJECT(1, MESH(LARGE)), ITEM(1) ITEM(2)), STATUS_UNSUPPORTED, "does not hold"},
        {MODEL("", "<item objectid='1' p:path='/gone.model'/>"), STATUS_BAD_INPUT, "gone.model"},
        {MODEL(OBJECT(1, "<components><component objectid='1'/></components>"), ITEM(1)),
         STATUS_BAD_INPUT, "holds itself"},
        {MODEL(OBJECT(1, MESH("<triangle v1='0' v2='1' v3='5'/>")), ITEM(1)), STATUS_BAD_INPUT,
         "a vertex"},
        {MODEL(OBJECT(1, "<vertex x='1' y='one' z='0'/>"), ITEM(1)), STATUS_BAD_INPUT,
         "line 1: \"one\""},
        {"<model><resources>", STATUS_BAD_INPUT, "cut short"},
        {MODEL("", ""), STATUS_UNSUPPORTED, "G-code"}};
    mesh shape;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_fails(read_3mf(&shape, CASES[i].model, "Metadata/plate_1.gcode", "G28"),
                     CASES[i].code, CASES[i].words);
    assert_fails(read_mesh_text(&shape, "a.3mf", "PK\3\4"), STATUS_BAD_INPUT, "cut short");
}

static void nested_instances_are_counted_before_they_are_made(void **state)
{
    char model[8192] = "<model><resources>" OBJECT(0, MESH(LARGE));
    for (int id = 1; id <= 40; id++)
        sprintf(model + strlen(model),
                "<object id='%d'><component objectid='%d'/><component objectid='%d'/></object>", id,
                id - 1, id - 1);
    sprintf(model + strlen(model), "</resources><build>" ITEM(40) "</build></model>");
    mesh shape;
    assert_fails(read_3mf(&shape, model, NULL, NULL), STATUS_LIMIT, "the limit is");
}

/* Every size and offset in the directory is given again in 64 bits, as slicers write them. */
static void zip64_is_read(void **state)
{
    const char *const members[][2] = {{"3D/3dmodel.model", MODEL(OBJECT(1, MESH(LARGE)), ITEM(1))}};
    buffer file = {0};
    put_zip(&file, members, 1);
    file.size -= 22;
    const uint64_t start = load_u32(file.data + file.size + 16), size = strlen(members[0][1]);
    memset(file.data + start + 20, 0xff, 8);
    file.data[start + 30] = 20;
    buffer_put(&file, (uint16_t[]){1, 16}, 4);
    buffer_put(&file, (uint64_t[]){size, size}, 16);
    const uint64_t end = file.size;
    buffer_put(&file, "PK\6\6\54\0\0\0\0\0\0\0\55\0\55\0", 16);
    buffer_put(&file, (uint64_t[]){0, 1, 1, end - start, start}, 40);
    buffer_put(&file, "PK\6\7\0\0\0\0", 8);
    buffer_put(&file, (uint64_t[]){end, 1}, 12);
    buffer_put(&file, "PK\5\6\0\0\0\0\377\377\377\377\377\377\377\377\377\377\377\377\0", 22);
    mesh shape;
    assert_ok(read_mesh_bytes(&shape, NULL, buffer_span(&file)));
    assert_surface(&shape, 1, 100, "ZIP64");
    buffer_free(&file);
}

static void amf_is_read_plain_or_zipped(void **state)
{
#define AMF_VERTEX(x, y)                                                                           \
    "<vertex><coordinates><x>" #x "</x><y>\n" #y " </y><z>0</z></coordinates></vertex>"
    static const char TEXT[] =
        "<?xml version='1.0'?><amf unit='inch'><object id='1'><mesh><vertices>" AMF_VERTEX(0, 0)
            AMF_VERTEX(1, 0) AMF_VERTEX(
                0, 2) "</vertices><volume "
                      "materialid='1'><triangle><v1>0</v1><v2>1</v2><v3>2</v3></triangle></"
                      "volume></mesh></object>"
                      "<material id='1'><color><r>1</r><g>0.2</g><b>0</b></color></material>"
                      "<constellation id='2'><instance "
                      "objectid='1'><deltax>4</deltax><rx>90</rx></instance>"
                      "<instance objectid='1'/></constellation></amf>";
    buffer zipped = {0};
    put_zip(&zipped, (const char *const[][2]){{"b.amf", TEXT}}, 1);
    for (size_t i = 0; i < 2; i++) {
        mesh shape;
        assert_ok(i ? read_mesh_bytes(&shape, "a.amf", buffer_span(&zipped))
                    : read_mesh_text(&shape, NULL, TEXT));
        assert_extent(&shape, 5 * 25.4, 2 * 25.4, 2 * 25.4);
        assert_memory_equal(shape.colours, "\xff\x33\0", 3);
        assert_surface(&shape, 2, 2 * 25.4 * 25.4, "AMF");
    }
    buffer_free(&zipped);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_is_transformed_and_in_millimetres),
        cmocka_unit_test(objects_may_lie_in_other_members),
        cmocka_unit_test(modifiers_are_no_geometry),
        cmocka_unit_test(colours_come_from_objects_triangles_or_corners),
        cmocka_unit_test(beams_become_rods),
        cmocka_unit_test(slices_stand_in_for_a_rough_mesh),
        cmocka_unit_test(refusals_name_the_cause),
        cmocka_unit_test(nested_instances_are_counted_before_they_are_made),
        cmocka_unit_test(zip64_is_read),
        cmocka_unit_test(amf_is_read_plain_or_zipped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
