/* pivotdb-worker: reads, on behalf of the library, the mesh formats that need large libraries. */
#include "descriptors/formats/mesh/program/job.h"
#include "descriptors/formats/worker/program/serve.h"

static status read_any(scene_node *root, import_job *job)
{
    static const struct {
        const char *extension;
        scene_reader *read;
    } READERS[] = {{"3mf", three_mf_read},
                   {"amf", amf_read},
                   {"drc", draco_read},
                   {"glb", gltf_read},
                   {"gltf", gltf_read}};
    for (size_t i = 0; i < COUNT_OF(READERS); i++)
        if (strcmp(job->extension, READERS[i].extension) == 0)
            return READERS[i].read(root, job);
    return assimp_read(root, job);
}

static status read_mesh(buffer *reply, span options, span file)
{
    return job_run(reply, options, file, read_any);
}

int main(void)
{
    return worker_serve(read_mesh, "its reader");
}
