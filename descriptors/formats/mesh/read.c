/* Turns a file's text into UTF-8, finds its format, and hands it to the reader for that format. */
#include "descriptors/formats/mesh/read.h"

#include "descriptors/formats/mesh/detect.h"
#include "descriptors/formats/mesh/formats.h"
#include "descriptors/formats/mesh/reference.h"
#include "descriptors/formats/mesh/scan.h"
#include "descriptors/formats/worker/locate.h"

/* The largest encoded mesh, and its header. */
#define REPLY_LIMIT (15 * (size_t)MESH_MAX_VERTICES + 12 * (size_t)MESH_MAX_TRIANGLES + 16)

static const worker_program MESH_WORKER = {
    MAIN_WORKER, "install pivotdb again, or set PIVOTDB_WORKER to the program's path", REPLY_LIMIT};

static const worker_program CAD_WORKER = {
    "pivotdb-cad-worker",
    "it reads STEP and IGES with OpenCASCADE, and `make install-cad` in pivotdb's source folder "
    "builds and installs it",
    REPLY_LIMIT};

status mesh_set_worker(const char *path)
{
    return worker_set_path(path);
}

/* The folders are sent resolved, as a worker does not follow the host's changes of directory. */
static status read_in_worker(mesh *out, const worker_program *program, const mesh_file *file,
                             const char *extension)
{
    mesh_folders folders;
    TRY(folders_resolve(&folders, file));
    buffer options = {0}, reply = {0};
    buffer_put_text(&options, extension);
    buffer_put_text(&options, folders.folder);
    buffer_put_text(&options, folders.root);
    status result = buffer_status(&options);
    if (result == STATUS_OK)
        result = worker_call(&reply, program, buffer_span(&options), file->bytes);
    if (result == STATUS_OK)
        result = mesh_decode(out, buffer_span(&reply));
    buffer_free(&options);
    buffer_free(&reply);
    return result == STATUS_DAMAGED ? FAIL(STATUS_BAD_INPUT, "reading it gave an invalid mesh")
                                    : result;
}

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
    const mesh_format *const format =
        decode_text(&head, &converted) == STATUS_OK ? format_by_content(head) : NULL;
    buffer_free(&converted);
    /* The buffer of a glTF file may start with the Draco data of its first part. */
    return format && strcmp(format->name, "drc") != 0;
}

static const mesh_format *format_of(char extension[EXTENSION_SIZE], const mesh_file *file)
{
    extension_of(extension, file->name ? file->name : file->path);
    const mesh_format *const format = format_by_content(file->bytes);
    return format ? format : format_by_extension(extension);
}

/* Whether the file may be one of the formats that are archives themselves. */
static bool may_be_packed(const char *extension)
{
    return extension_listed(extension, " 3mf amf blend ifczip zae ");
}

static status read_decoded(mesh *out, const mesh_file *file)
{
    if (file->bytes.size == 0)
        return FAIL(STATUS_BAD_INPUT, "the file is empty");
    if (starts_with(file->bytes, "version https://git-lfs"))
        return FAIL(STATUS_BAD_INPUT, "it is a Git LFS pointer; fetch the file with git lfs pull");
    char extension[EXTENSION_SIZE];
    const mesh_format *const format = format_of(extension, file);
    if (!format_by_content(file->bytes) && !may_be_packed(extension)) {
        const unread_kind *const kind = mesh_unread_kind(file->name, file->bytes);
        if (kind)
            return FAIL(STATUS_UNSUPPORTED, "it is %s, which is not read: %s", kind->what,
                        kind->advice);
    }
    if (!format || !format->read)
        return read_in_worker(out, format && format->cad ? &CAD_WORKER : &MESH_WORKER, file,
                              format ? format->name : extension);

    soup polygons = {0};
    status result = format->read(&polygons, file);
    if (result == STATUS_OK)
        result = soup_to_mesh(out, &polygons);
    soup_free(&polygons);
    return result;
}

bool mesh_stands_alone(const char *name)
{
    char extension[EXTENSION_SIZE];
    extension_of(extension, name);
    return extension_listed(extension, " 3mf amf dae drc fbx iges igs off ply step stl stp ");
}

mesh_up mesh_file_up(const mesh_file *file)
{
    char extension[EXTENSION_SIZE];
    mesh_file decoded = *file;
    buffer converted = {0};
    const mesh_up up = decode_text(&decoded.bytes, &converted) == STATUS_OK
                           ? format_up(format_of(extension, &decoded), decoded.bytes)
                           : MESH_UP_UNKNOWN;
    buffer_free(&converted);
    return up;
}

status mesh_read(mesh *out, const mesh_file *file)
{
    *out = (mesh){0};
    mesh_file decoded = *file;
    buffer converted = {0};
    status result = decode_text(&decoded.bytes, &converted);
    if (result == STATUS_OK)
        result = read_decoded(out, &decoded);
    if (result == STATUS_OK)
        out->up = mesh_file_up(&decoded);
    buffer_free(&converted);
    return result;
}
