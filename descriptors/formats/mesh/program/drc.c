/* Draco's own files, and its compressed meshes within glTF. */
#include "descriptors/formats/mesh/program/gltf.h"
#include "descriptors/formats/worker/program/caps.h"

#include <stdlib.h>

status draco_open(draco_mesh **out, size_t *point_count, soup *polygons, span bytes)
{
    draco_facts facts;
    *out = draco_decode(&facts, bytes.data, bytes.size);
    if (!*out)
        return facts.out_of_memory
                   ? FAIL_MEMORY()
                   : FAIL(STATUS_BAD_INPUT, "its Draco data cannot be decoded: %s", facts.failure);
    TRY(mesh_check_counts(facts.point_count, facts.face_count));
    caps_allow_elements(facts.point_count + facts.face_count);
    *point_count = facts.point_count;
    void *const corners =
        buffer_extend(&polygons->corners, 3 * sizeof(uint32_t) * facts.face_count);
    TRY(buffer_status(&polygons->corners));
    draco_faces(corners, *out);
    for (size_t i = 0; i < facts.face_count; i++)
        soup_add_face(polygons, 3, 0);
    return STATUS_OK;
}

status draco_read(scene_node *root, import_job *job)
{
    draco_mesh *decoded;
    size_t count;
    TRY(draco_open(&decoded, &count, &root->polygons, job->bytes));
    double *const positions = job_allocate(6 * count, sizeof *positions);
    if (!positions)
        return FAIL_MEMORY();
    double *const colours = positions + 3 * count;
    const bool placed = draco_attribute(positions, 3, decoded, DRACO_POSITIONS);
    const bool coloured = draco_attribute(colours, 3, decoded, DRACO_COLOURS);
    for (size_t i = 0; placed && i < count; i++) {
        const double *const at = &positions[3 * i];
        soup_add_vertex(
            &root->polygons,
            &(soup_vertex){{at[0], at[1], at[2]}, coloured ? soup_rgb_either(&colours[3 * i]) : 0});
    }
    free(positions);
    return STATUS_OK;
}
