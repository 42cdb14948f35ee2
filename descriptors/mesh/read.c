/* Turns a file's text into UTF-8, finds its format, and hands it to the reader for that format. */
#include "descriptors/mesh/read.h"

#include "descriptors/mesh/formats/detect.h"
#include "descriptors/mesh/formats/formats.h"
#include "descriptors/mesh/worker/pool.h"

#include <errno.h>
#include <iconv.h>

static bool has_mark(span bytes, const char *mark, size_t size)
{
    return bytes.size >= size && memcmp(bytes.data, mark, size) == 0;
}

static status convert(buffer *out, span text, const char *encoding)
{
    size_t room = 2 * text.size;
    char *to = (char *)buffer_extend(out, room), *from = unconst(text.data);
    if (!to)
        return FAIL_MEMORY();
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL_ERRNO(errno, "cannot convert it from %s", encoding);
    const bool valid = iconv(converter, &from, &text.size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    out->size -= room;
    return valid ? STATUS_OK
                 : FAIL(STATUS_BAD_INPUT, "its %s text is invalid or cut short", encoding);
}

/* Leaves `bytes` without a byte-order mark, pointing into `converted` if that was needed. */
static status decode_text(span *bytes, buffer *converted)
{
    if (stl_detect_binary(*bytes))
        return STATUS_OK;
    if (has_mark(*bytes, "\xff\xfe", 2) || has_mark(*bytes, "\xfe\xff", 2)) {
        TRY(convert(converted, *bytes, has_mark(*bytes, "\xff\xfe\0\0", 4) ? "UTF-32" : "UTF-16"));
        *bytes = buffer_span(converted);
    }
    while (has_mark(*bytes, "\xef\xbb\xbf", 3))
        *bytes = (span){bytes->data + 3, bytes->size - 3};
    return STATUS_OK;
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
    if (has_mark(file->bytes, "version https://git-lfs", 23))
        return FAIL(STATUS_BAD_INPUT, "it is a Git LFS pointer; fetch the file with git lfs pull");
    char extension[EXTENSION_SIZE];
    extension_of(extension, file->name ? file->name : file->path);
    const mesh_format *format = format_by_content(file->bytes);
    format = format ? format : format_by_extension(extension);
    if (!format || !format->read)
        return pool_read(out, file, format ? format->extension : extension);

    soup polygons = {0};
    status result = format->read(&polygons, file->bytes);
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
