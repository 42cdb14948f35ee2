/* All that looks at a mesh file inside the host program: decoding its text, telling its format, the
 * OBJ, MTL, OFF, PLY and STL readers, triangulation and welding. No worker is on hand. */
#include "descriptors/formats/mesh/materials.h"
#include "descriptors/formats/mesh/read.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

#define PLY_ELEMENTS                                                                               \
    " 1.0\nelement vertex 3\nproperty float x\nproperty short y\nproperty uchar z\n"               \
    "element face 1\nproperty list uchar char vertex_indices\nend_header\n"
#define ADD_BYTES(literal) fuzz_add_seed((span){(const uint8_t *)(literal), sizeof(literal) - 1})

void fuzz_seeds(void)
{
    setenv("PIVOTDB_WORKER", "/dev/null/none", 1);
    fuzz_add_text("OFF\n6 2 0\n0 0 0\n2 0 0\n2 1 0\n1 1 0\n1 2 0\n0 2 1e-3\n"
                  "6 0 1 2 3 4 5 255 0 0 # concave\n3 0 1 2\n");
    fuzz_add_text("\xef\xbb\xbfSTCN4OFF 3 1\r\n0 0 0 1 0 0 1 .5 .5 .5 1 0 0\r\n"
                  "1 0 0 1 0 0 1 9 9 9\r\n0 1 0 2 0 0 1 nan 0 0\r\n3 0 1 2\r\n");
    fuzz_add_text("solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\n"
                  "vertex 0 1 0\nendloop\nendfacet\nendsolid a\nsolid\nendsolid\n");
    fuzz_add_text("ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty int y\n"
                  "property int z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n"
                  "element tristrips 1\nproperty list int int vertex_indices\nelement edge 1\n"
                  "property int vertex1\nend_header\n0 0 0 1 2 3\n1 0 0 1 2 3\n0 1 0 1 2 3\n"
                  "1 1 1 1 2 3\n8 0 1 2 3 -1 0 1 3\n0\n");
    ADD_BYTES("ply\nformat binary_little_endian" PLY_ELEMENTS
              "\0\0\0\0\0\0\0\0\0\x80\x3f\0\0\0\0\0\0\0\1\0\0\3\0\1\2");
    ADD_BYTES("ply\nformat binary_big_endian" PLY_ELEMENTS
              "\0\0\0\0\0\0\0\x3f\x80\0\0\0\0\0\0\0\0\0\0\1\0\3\0\1\2");
    ADD_BYTES("\xff\xfeO\0F\0F\0 \0001\0 \0000\0\n\0000\0 \0000\0 \0000\0");
    fuzz_add_text("mtllib a b.mtl\no part\nv 0 0 0\nv 1,5 0 0 1\nv 0 1 0\nusemtl red\n"
                  "f 1/1/1 2//2 \\\n -1\nl 1 2\n");
    fuzz_add_text("v 0 0 0 1 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nnewmtl red\nKd 1 0 0\n");

    uint8_t stl[134] = "COLOR=\1\2\3";
    stl[80] = 1;
    memcpy(stl + 96, (float[]){0, 0, 0, 1, 0, 0, 0, 1, 0}, 9 * sizeof(float));
    fuzz_add_seed((span){stl, sizeof stl});
}

void fuzz_one(span input)
{
    static const char *const NAMES[] = {"a.obj", "a.off", "a.PLY", "a.stl"};
    materials library = {0};
    FUZZ_REQUIRE(materials_parse(&library, input) == STATUS_OK);
    materials_find(&library, input);
    materials_free(&library);
    mesh_recognise(NULL, input);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        mesh shape;
        if (mesh_read(&shape, &(mesh_file){.bytes = input, .name = NAMES[i]}) != STATUS_OK)
            continue;
        FUZZ_REQUIRE(mesh_check(&shape) == STATUS_OK);
        FUZZ_REQUIRE(shape.triangle_count <= input.size && shape.vertex_count <= input.size);
        mesh_free(&shape);
    }
}
