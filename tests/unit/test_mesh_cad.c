/* STEP and IGES, through the optional worker, which the tests always build. */
#include "tests/support/mesh_files.h"

#include <math.h>
#include <stdio.h>

/* A disc of radius 2, in the unit that the first %s names. */
static const char STEP_DISC[] =
    "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION((''),'2;1');\nFILE_NAME('','',(''),(''),'','','');\n"
    "FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));\nENDSEC;\nDATA;\n"
    "#1=(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(%s,.METRE.));\n"
    "#2=(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.));\n"
    "#3=(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT((#1,#2))REPRESENTATION_"
    "CONTEXT('',''));\n"
    "#4=CARTESIAN_POINT('',(0.,0.,0.));\n#5=CARTESIAN_POINT('',(2.,0.,0.));\n"
    "#6=AXIS2_PLACEMENT_3D('',#4,$,$);\n#7=CIRCLE('',#6,2.);\n#8=VERTEX_POINT('',#5);\n"
    "#9=EDGE_CURVE('',#8,#8,#7,.T.);\n#10=ORIENTED_EDGE('',*,*,#9,.T.);\n#11=EDGE_LOOP('',(#10));\n"
    "#12=FACE_OUTER_BOUND('',#11,.T.);\n#13=PLANE('',#6);\n#14=ADVANCED_FACE('',(#12),#13,.T.);\n"
    "#15=OPEN_SHELL('',(#14%s));\n#16=SHELL_BASED_SURFACE_MODEL('',(#15));\n"
    "#17=MANIFOLD_SURFACE_SHAPE_REPRESENTATION('',(#16),#3);\n"
    "#18=APPLICATION_CONTEXT('');\n#19=PRODUCT_CONTEXT('',#18,'');\n#20=PRODUCT('','','',(#19));\n"
    "#21=PRODUCT_DEFINITION_FORMATION('','',#20);\n#22=PRODUCT_DEFINITION_CONTEXT('',#18,'');\n"
    "#23=PRODUCT_DEFINITION('','',#21,#22);\n#24=PRODUCT_DEFINITION_SHAPE('','',#23);\n"
    "#25=SHAPE_DEFINITION_REPRESENTATION(#24,#17);\n%sENDSEC;\nEND-ISO-10303-21;\n";

static void step_is_cut_alike_at_any_size_and_is_in_millimetres(void **state)
{
    char text[4096];
    mesh small, large;
    sprintf(text, STEP_DISC, ".MILLI.", "", "");
    assert_ok(read_mesh_text(&small, NULL, text));
    sprintf(text, STEP_DISC, "$", "", "");
    assert_ok(read_mesh_text(&large, "a.STP", text));
    assert_extent(&small, 4, 4, 0);
    assert_int_equal(small.up, MESH_UP_Z);
    assert_true(fabs(summed_area(&small) / (4 * M_PI) - 1) < 0.005);
    assert_surface(&large, small.triangle_count, 1e6 * summed_area(&small), "in metres");
    mesh_free(&small);
}

static void a_shape_that_is_not_whole_is_refused(void **state)
{
    char text[4096];
    mesh shape;
    sprintf(text, STEP_DISC, "$", ",#30", "#30=ADVANCED_FACE('',(#12),#99,.T.);\n");
    assert_fails(read_mesh_text(&shape, NULL, text), STATUS_BAD_INPUT, "OpenCASCADE");
    sprintf(text, STEP_DISC, "$", "",
            "#30=DOCUMENT_FILE('b.stp','',$,#31,'',$);\n#31=DOCUMENT_TYPE('');\n"
            "#32=PROPERTY_DEFINITION('external definition','',#30);\n");
    assert_fails(read_mesh_text(&shape, NULL, text), STATUS_UNSUPPORTED, "other files");
    text[strlen(text) / 2] = '\0';
    assert_fails(read_mesh_text(&shape, NULL, text), STATUS_BAD_INPUT, "cut short");
}

/* A flat spline surface of 2 by 3 inches. */
static void iges_is_in_millimetres(void **state)
{
    static const char *const LINES[][2] = {
        {"A patch", "S      1"},
        {"1H,,1H;,1Ha,1Ha,1Ha,1Ha,32,38,6,308,15,1Ha,1.,1,4HINCH,1,1.,", "G      1"},
        {"15H20200101.000000,1.E-06,9.,1Ha,1Ha,11,0;", "G      2"},
        {"     128       1       0       0       0       0       0       000000000", "D      1"},
        {"     128       0       0       2       0                               0", "D      2"},
        {"128,1,1,1,1,0,0,1,0,0,0.,0.,1.,1.,0.,0.,1.,1.,1.,1.,1.,1.,             1", "P      1"},
        {"0.,0.,0.,2.,0.,0.,0.,3.,0.,2.,3.,0.,0.,1.,0.,1.;                       1", "P      2"},
        {"S      1G      2D      2P      2", "T      1"}};
    char text[1024] = "";
    for (size_t i = 0; i < COUNT_OF(LINES); i++)
        sprintf(text + strlen(text), "%-72s%s\r\n", LINES[i][0], LINES[i][1]);
    mesh shape;
    assert_ok(read_mesh_text(&shape, NULL, text));
    assert_extent(&shape, 50.8, 76.2, 0);
    assert_surface(&shape, 2, 50.8 * 76.2, "IGES");
    text[6 * 82] = '\0';
    assert_fails(read_mesh_text(&shape, "a.igs", text), STATUS_BAD_INPUT, "cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(step_is_cut_alike_at_any_size_and_is_in_millimetres),
        cmocka_unit_test(a_shape_that_is_not_whole_is_refused),
        cmocka_unit_test(iges_is_in_millimetres)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
