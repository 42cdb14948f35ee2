/* Tells a mesh file's format from its content, and hands it to the reader for that format. */
#include "descriptors/mesh/read.h"

#include "descriptors/mesh/formats/formats.h"

bool mesh_recognise(const char *name, span head)
{
    (void)name;
    return off_detect(head);
}

status mesh_read(mesh *out, const mesh_file *file)
{
    *out = (mesh){0};
    if (!off_detect(file->bytes))
        return FAIL(STATUS_UNSUPPORTED, "not an OFF file");
    soup polygons = {0};
    status result = off_read(&polygons, file->bytes);
    if (result == STATUS_OK)
        result = soup_to_mesh(out, &polygons);
    soup_free(&polygons);
    return result;
}
