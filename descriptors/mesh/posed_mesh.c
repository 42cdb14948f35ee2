/* A mesh with its surface, its pose and the work that descriptors share. */
#include "descriptors/mesh/posed_mesh.h"

#include <stdlib.h>

typedef struct {
    const posed_mesh_product *product;
    void *made;
} shared_work;

struct posed_mesh {
    surface skin;
    pose stance;
    mesh_facts facts;
    buffer shared; /* of shared_work */
};

status posed_mesh_create(posed_mesh **out, const mesh *shape)
{
    *out = NULL;
    posed_mesh *const subject = calloc(1, sizeof *subject);
    if (!subject)
        return FAIL_MEMORY();
    status result = surface_create(&subject->skin, shape);
    if (result == STATUS_OK)
        result = pose_find(&subject->stance, &subject->skin);
    if (result != STATUS_OK) {
        posed_mesh_free(subject);
        return result;
    }

    const double scale = subject->skin.scale;
    subject->facts = (mesh_facts){.area = subject->stance.area * scale * scale,
                                  .radius = subject->stance.radius * scale,
                                  .handedness = subject->stance.handedness,
                                  .vertex_count = shape->vertex_count,
                                  .triangle_count = shape->triangle_count};
    memcpy(subject->facts.extent, subject->skin.extent, sizeof subject->facts.extent);
    *out = subject;
    return STATUS_OK;
}

void posed_mesh_free(posed_mesh *subject)
{
    if (!subject)
        return;
    const shared_work *const shared = (const shared_work *)subject->shared.data;
    for (size_t i = subject->shared.size / sizeof *shared; i-- > 0;)
        shared[i].product->release(shared[i].made);
    buffer_free(&subject->shared);
    surface_free(&subject->skin);
    free(subject);
}

const mesh_facts *posed_mesh_measure(const posed_mesh *subject)
{
    return &subject->facts;
}

const surface *posed_mesh_surface(const posed_mesh *subject)
{
    return &subject->skin;
}

const pose *posed_mesh_pose(const posed_mesh *subject)
{
    return &subject->stance;
}

status posed_mesh_share(const void **out, posed_mesh *subject, const posed_mesh_product *product)
{
    const shared_work *const shared = (const shared_work *)subject->shared.data;
    for (size_t i = 0; i < subject->shared.size / sizeof *shared; i++) {
        if (shared[i].product == product) {
            *out = shared[i].made;
            return STATUS_OK;
        }
    }
    *out = NULL;
    shared_work work = {product, NULL};
    TRY(product->make(&work.made, subject));
    buffer_put(&subject->shared, &work, sizeof work);
    if (subject->shared.failed) {
        product->release(work.made);
        return FAIL_MEMORY();
    }
    *out = work.made;
    return STATUS_OK;
}
