/* pivotdb-worker: reads, on behalf of the library, the mesh formats that need large libraries. */
#include "descriptors/formats/mesh/program/scene.h"
#include "descriptors/formats/worker/program/serve.h"

static status read_mesh(buffer *reply, span options, span file)
{
    reader in = {.rest = options};
    import_job job = {.bytes = file, .extension = reader_text(&in)};
    snprintf(job.folders.folder, PATH_MAX, "%s", reader_text(&in));
    snprintf(job.folders.root, PATH_MAX, "%s", reader_text(&in));
    mesh shape;
    TRY(scene_import(&shape, &job));
    return mesh_encode(reply, &shape);
}

int main(void)
{
    return worker_serve(read_mesh, "Assimp");
}
