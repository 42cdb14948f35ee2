/* A mesh made ready for description: measured, posed, and rendered on request. It also keeps what
 * several shape descriptors share, so that this is worked out once. For one thread at a time. */
#ifndef PIVOTDB_MODEL_H
#define PIVOTDB_MODEL_H

#include "descriptors/image/image.h"
#include "descriptors/mesh/pose.h"

enum { MODEL_VIEW_COUNT = 12 };

/* What a user is told about a mesh, in the file's units. */
typedef struct {
    double extent[3]; /* of the bounding box along the file's axes */
    double area;
    double radius; /* root mean square distance of the surface from its centroid */
    /* Unchanged by moving, turning and scaling, negated by mirroring; 0 for a shape that is its
     * own mirror image. */
    double handedness;
    uint32_t vertex_count, triangle_count;
} model_facts;

typedef struct model model;

/* The mesh must outlive the model. */
status model_create(model **out, const mesh *shape);
void model_free(model *subject);

const model_facts *model_measure(const model *subject);
const surface *model_surface(const model *subject);
const pose *model_pose(const model *subject);

/* Work that several descriptors share. The address of this struct identifies it. */
typedef struct {
    status (*make)(void **out, model *subject);
    void (*release)(void *made);
} model_product;

/* Makes the product at the first call. It belongs to the model. */
status model_share(const void **out, model *subject, const model_product *product);

/* Shaded RGB renders on black, IMAGE_FRAME_SIDE square, from viewpoints spread over the sphere. */
status model_render_views(image out[MODEL_VIEW_COUNT], model *subject);

#endif
