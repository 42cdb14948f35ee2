/* A mesh made ready for description: measured, posed, and rendered on request. It also keeps what
 * several shape descriptors share, so that this is worked out once. For one thread at a time. */
#ifndef PIVOTDB_POSED_MESH_H
#define PIVOTDB_POSED_MESH_H

#include "descriptors/image/image.h"
#include "descriptors/mesh/pose.h"

enum { MESH_VIEW_COUNT = 12 };

/* What a user is told about a mesh, in the file's units. */
typedef struct {
    double extent[3]; /* of the bounding box along the file's axes */
    double area;
    double radius; /* root mean square distance of the surface from its centroid */
    /* Unchanged by moving, turning and scaling, negated by mirroring; 0 for a shape that is its
     * own mirror image. */
    double handedness;
    uint32_t vertex_count, triangle_count;
} mesh_facts;

typedef struct posed_mesh posed_mesh;

/* The mesh must outlive the posed mesh. */
status posed_mesh_create(posed_mesh **out, const mesh *shape);
void posed_mesh_free(posed_mesh *subject);

const mesh_facts *posed_mesh_measure(const posed_mesh *subject);
const surface *posed_mesh_surface(const posed_mesh *subject);
const pose *posed_mesh_pose(const posed_mesh *subject);

/* Work that several descriptors share. The address of this struct identifies it. */
typedef struct {
    status (*make)(void **out, posed_mesh *subject);
    void (*release)(void *made);
} posed_mesh_product;

/* Makes the product at the first call. It belongs to the posed mesh. */
status posed_mesh_share(const void **out, posed_mesh *subject, const posed_mesh_product *product);

/* Shaded RGB renders on black, IMAGE_FRAME_SIDE square, from viewpoints spread over the sphere. */
status posed_mesh_render_views(image out[MESH_VIEW_COUNT], posed_mesh *subject);

#endif
