/* Triangle meshes in memory. A `mesh` is always valid: its indices are in range, its coordinates
 * are finite and its surface has an area. */
#ifndef PIVOTDB_MESH_H
#define PIVOTDB_MESH_H

#include "base/bytes.h"

enum { MESH_MAX_VERTICES = 150000000, MESH_MAX_TRIANGLES = 50000000 };

/* The axis that points up, as the file states or as is the custom in its format. */
typedef enum { MESH_UP_UNKNOWN, MESH_UP_Y, MESH_UP_Z } mesh_up;

typedef struct {
    float *positions;    /* x, y and z of each vertex, in the file's units */
    uint8_t *colours;    /* R, G and B of each vertex, or NULL */
    uint32_t *triangles; /* three vertex numbers each, in any winding */
    uint32_t vertex_count, triangle_count;
    mesh_up up;
} mesh;

/* The same arrays in the caller's memory, not yet checked. */
typedef struct {
    const float *positions;
    const uint8_t *colours;
    const uint32_t *triangles;
    uint32_t vertex_count, triangle_count;
} mesh_arrays;

/* Checks and copies the arrays. */
status mesh_from_arrays(mesh *out, const mesh_arrays *arrays);
void mesh_free(mesh *shape);

/* For code that fills a mesh itself: the limits above, and what makes a mesh valid. */
status mesh_check_counts(uint64_t vertex_count, uint64_t triangle_count);
status mesh_check(const mesh *shape);

/* The form in which a mesh is stored. Encoding appends to `out`; decoding checks everything. */
status mesh_encode(buffer *out, const mesh *shape);
status mesh_decode(mesh *out, span encoded);

enum { MESH_HEADER_SIZE = 9 };

/* What the header of that form says. The positions follow it. */
typedef struct {
    uint32_t vertex_count, triangle_count;
    bool coloured;
    size_t index_size, triangles_at, colours_at, size;
} mesh_layout;

/* Reads the header alone. False if it is not valid. */
bool mesh_layout_of(mesh_layout *out, span encoded);

#endif
