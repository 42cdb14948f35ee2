/* Small mesh files written out in a test, and what they should read as. */
#ifndef PIVOTDB_TEST_MESH_FILES_H
#define PIVOTDB_TEST_MESH_FILES_H

#include "descriptors/formats/mesh/read.h"
#include "tests/support/support.h"

/* A glTF file whose one mesh is a right triangle of area 1/2, with the corners in `uri`. */
#define GLTF_TRIANGLE(uri, nodes)                                                                  \
    "{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\"nodes\":[" nodes  \
    "],\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"material\":0}]}],"          \
    "\"materials\":[{\"pbrMetallicRoughness\":{\"baseColorFactor\":[0,0,1,1]}}],"                  \
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"}],"     \
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":36}],"                                          \
    "\"buffers\":[{\"byteLength\":36,\"uri\":\"" uri "\"}]}"
#define GLTF_CORNERS                                                                               \
    "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"
#define GLTF_ONE_NODE "{\"mesh\":0}"

status read_mesh_bytes(mesh *out, const char *name, span bytes);
status read_mesh_text(mesh *out, const char *name, const char *text);
status read_mesh_path(mesh *out, const char *path, const char *root);

/* Each member is a name and a text. */
void put_zip(buffer *out, const char *const members[][2], uint16_t count);

/* Checks the sides of the bounding box, to 3 parts in 1,000 of the longest. */
void assert_extent(const mesh *shape, double x, double y, double z);

double summed_area(const mesh *shape);

/* Checks the triangle count, and the area to 1 part in 10,000. Then frees the mesh. */
void assert_surface(mesh *shape, uint32_t triangle_count, double area, const char *what);

#endif
