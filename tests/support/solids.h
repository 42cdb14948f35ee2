/* Generated machine parts, whose symmetries defeat principal axes, and altered copies of meshes.
 * The caller frees each mesh with mesh_free. These end the program if memory runs out. */
#ifndef PIVOTDB_TEST_SOLIDS_H
#define PIVOTDB_TEST_SOLIDS_H

#include "db/pivotdb.h"
#include "descriptors/mesh/mesh.h"

typedef enum {
    PART_NUT,
    PART_WASHER,
    PART_GEAR,
    PART_KEYED_GEAR,
    PART_HELICAL_GEAR,
    PART_BOLT,
    PART_FLANGE, /* a disc with a ring of studs */
    PART_SHIM,   /* a polygon with a hole, and no thickness */
    PART_CROSS,  /* a cube with a pipe through each pair of faces */
    PART_KINDS
} part_kind;

extern const char *const part_names[PART_KINDS];

/* The seed decides the proportions and the number of teeth, sides or studs. */
mesh solid_part(part_kind kind, uint64_t seed);

/* A few random triangles, with no symmetry at all. */
mesh solid_scrap(uint64_t seed);

/* A mesh in the making. Starts zeroed. */
typedef struct {
    buffer positions, triangles;
} solid;

uint32_t solid_add_vertex(solid *self, const double at[3]);
void solid_add_triangle(solid *self, uint32_t a, uint32_t b, uint32_t c);
mesh solid_finish(solid *self);

enum {
    COPY_PLACED = 1, /* turned, moved and scaled */
    COPY_MIRRORED = 2,
    COPY_SUBDIVIDED = 4, /* half of the triangles, unevenly */
    COPY_RESAVED = 8     /* as a soup of mixed winding, with coordinates of 6 digits */
};

mesh solid_copy(const mesh *original, uint32_t changes, uint64_t seed);

static inline pvdb_triangles solid_triangles(const mesh *shape)
{
    return (pvdb_triangles){shape->positions, shape->colours, shape->triangles, shape->vertex_count,
                            shape->triangle_count};
}

/* A rotation, uniform over all of them. */
void random_rotation(double out[3][3], uint64_t *state);

#endif
