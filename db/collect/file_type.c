/* What a file in a folder is, from its first bytes and its name. */
#include "db/collect/collection.h"
#include "db/describe/input.h"
#include "descriptors/formats/mesh/read.h"
#include "descriptors/image/image.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

enum { HEAD_SIZE = 4096 };

static const char READ_PICTURES[] = ".png .jpg .jpeg .jfif .heic .heif .hif .avif .webp .tif .tiff "
                                    ".bmp";
static const char UNREAD_PICTURES[] = ".gif .tga .svg";

static file_identity identify(const char *path, span head)
{
    const char *format;
    const pvdb_file_type type = input_type(&format, path, head);
    const char *const unread = image_unread_format(head), *const extension = path_extension(path);
    if (type == PVDB_FILE_IMAGE)
        return (file_identity){FILE_PICTURE, unread != NULL, format};
    if (type == PVDB_FILE_MESH)
        return (file_identity){.type = FILE_MESH};
    if (type == PVDB_FILE_ARRAY || strcasecmp(extension, ".npy") == 0)
        return (file_identity){.type = FILE_ARRAY};
    if (strcasecmp(extension, ".npz") == 0)
        return (file_identity){.type = FILE_ARCHIVE};
    if (word_is_among(extension, UNREAD_PICTURES, ' '))
        return (file_identity){FILE_PICTURE, true, unread ? unread : extension};
    const unread_kind *const other = unread ? NULL : mesh_unread_kind(path, head);
    return (file_identity){word_is_among(extension, READ_PICTURES, ' ') ? FILE_PICTURE : FILE_OTHER,
                           .what = other ? other->what : unread};
}

status file_identify(file_identity *out, const char *path)
{
    uint8_t head[HEAD_SIZE];
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t size = file < 0 ? -1 : read(file, head, sizeof head);
    const int error = errno;
    if (file >= 0)
        close(file);
    *out = identify(path, (span){head, (size_t)MAX(size, 0)});
    return size < 0 ? FAIL_ERRNO(error, "%s", path) : STATUS_OK;
}
