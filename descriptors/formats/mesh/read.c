/* Turns a file's text into UTF-8, finds its format, and hands it to the reader for that format. */
#include "descriptors/formats/mesh/read.h"

#include "descriptors/formats/mesh/detect.h"
#include "descriptors/formats/mesh/formats.h"
#include "descriptors/formats/mesh/scan.h"
#include "descriptors/formats/worker/pool.h"

/* The title of a binary STL file may start with what looks like a byte-order mark. */
static status decode_text(span *bytes, buffer *converted)
{
    return stl_detect_binary(*bytes) ? STATUS_OK : scan_decode(bytes, converted);
}

bool mesh_recognise(const char *name, span head)
{
    char extension[EXTENSION_SIZE];
    extension_of(extension, name);
    if (extension_means_mesh(extension))
        return true;
    buffer converted = {0};
    const bool known = decode_text(&head, &converted) == STATUS_OK && format_by_content(head);
    buffer_free(&converted);
    return known;
}

static status read_decoded(mesh *out, const mesh_file *file)
{
    if (file->bytes.size == 0)
        return FAIL(STATUS_BAD_INPUT, "the file is empty");
    if (starts_with(file->bytes, "version https://git-lfs"))
        return FAIL(STATUS_BAD_INPUT, "it is a Git LFS pointer; fetch the file with git lfs pull");
    char extension[EXTENSION_SIZE];
    extension_of(extension, file->name ? file->name : file->path);
    const mesh_format *format = format_by_content(file->bytes);
    format = format ? format : format_by_extension(extension);
    if (!format || !format->read)
        return pool_read(out, file, format ? format->extension : extension);

    soup polygons = {0};
    status result = format->read(&polygons, file);
    if (result == STATUS_OK)
        result = soup_to_mesh(out, &polygons);
    soup_free(&polygons);
    return result;
}

status mesh_read(mesh *out, const mesh_file *file)
{
    *out = (mesh){0};
    mesh_file decoded = *file;
    buffer converted = {0};
    status result = decode_text(&decoded.bytes, &converted);
    if (result == STATUS_OK)
        result = read_decoded(out, &decoded);
    buffer_free(&converted);
    return result;
}
