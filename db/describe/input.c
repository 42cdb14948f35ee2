/* Reading and recognising inputs. */
#include "db/describe/input.h"

#include "descriptors/formats/array/npy.h"
#include "descriptors/formats/mesh/read.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

const char no_vectors_message[] =
    "the database has no vectors; create one with `--vector NAME:DIMENSIONS`";

status input_check(const pvdb_input *input)
{
    if (!!input->path + !!input->bytes.data + !!input->pixels + !!input->triangles +
            !!input->vectors !=
        1)
        return FAIL(STATUS_INVALID,
                    "an input has exactly one of a path, bytes, pixels, triangles and vectors");
    if (strnlen(input_name(input), PVDB_MAX_NAME + 1) > PVDB_MAX_NAME)
        return FAIL(STATUS_LIMIT, "its name is longer than the limit of %d bytes", PVDB_MAX_NAME);
    return STATUS_OK;
}

const char *input_name(const pvdb_input *input)
{
    if (input->name || !input->path)
        return input->name ? input->name : "";
    const char *const slash = strrchr(input->path, '/');
    return slash ? slash + 1 : input->path;
}

status input_read(buffer *out, const pvdb_input *input)
{
    if (input->path)
        return buffer_read_file(out, input->path, PVDB_MAX_FILE);
    if (input->bytes.size > PVDB_MAX_FILE)
        return FAIL(STATUS_LIMIT, "the file has %zu bytes, and the limit is %d", input->bytes.size,
                    PVDB_MAX_FILE);
    buffer_put(out, input->bytes.data, input->bytes.size);
    return buffer_status(out);
}

status input_blame(status result, const pvdb_input *input, size_t index)
{
    if (result == STATUS_OK || result == STATUS_CANCELLED)
        return result;
    if (input->path || input->name)
        return FAIL_WITHIN(result, "%.4096s", input->path ? input->path : input->name);
    return FAIL_WITHIN(result, "input %zu", index + 1);
}

pvdb_file_type input_type(const char **format, const char *name, span head)
{
    *format = image_format(head);
    return *format                      ? PVDB_FILE_IMAGE
           : npy_recognise(head)        ? PVDB_FILE_ARRAY
           : mesh_recognise(name, head) ? PVDB_FILE_MESH
                                        : PVDB_FILE_OTHER;
}

pvdb_status pvdb_file_identify(pvdb_file_type *out, const char **format, const char *path)
{
    uint8_t head[4096];
    const char *unused;
    format = format ? format : &unused;
    *out = PVDB_FILE_OTHER;
    *format = NULL;
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t count = file < 0 ? -1 : pread(file, head, sizeof head, 0);
    const int error = errno;
    if (file >= 0)
        close(file);
    if (count < 0)
        return FAIL_ERRNO(error, "%s", path);
    *out = input_type(format, path, (span){head, (size_t)count});
    return STATUS_OK;
}
