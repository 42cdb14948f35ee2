/* Draco's decoder, which has only a C++ interface. */
#ifndef PIVOTDB_MESH_DRACO_H
#define PIVOTDB_MESH_DRACO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct draco_mesh draco_mesh;

/* In place of an attribute's id: the first attribute of that kind. */
enum { DRACO_POSITIONS = -1, DRACO_COLOURS = -2 };

typedef struct {
    size_t point_count, face_count;
    bool out_of_memory;
    char failure[200];
} draco_facts;

/* NULL on failure. A point cloud has no faces. */
draco_mesh *draco_decode(draco_facts *facts, const uint8_t *data, size_t size);
void draco_free(draco_mesh *decoded);

/* Writes three point numbers for each face. */
void draco_faces(uint32_t *out, const draco_mesh *decoded);
/* Writes `width` numbers, at most 4, for each point. Integers are not normalised. False if there is
 * no such attribute. */
bool draco_attribute(double *out, size_t width, const draco_mesh *decoded, int64_t id);

#ifdef __cplusplus
}
#endif

#endif
