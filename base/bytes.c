/* Growing buffers and bounds-checked readers. */
#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

uint8_t *buffer_extend(buffer *out, size_t size)
{
    if (out->failed)
        return NULL;
    if (!out->data || size > out->capacity - out->size) {
        const size_t capacity = MAX(out->size + size, 2 * out->capacity + 64);
        uint8_t *const data = size > SIZE_MAX / 4 ? NULL : realloc(out->data, capacity);
        if (!data) {
            out->failed = true;
            return NULL;
        }
        out->data = data;
        out->capacity = capacity;
    }
    out->size += size;
    return out->data + out->size - size;
}

void buffer_put(buffer *out, const void *data, size_t size)
{
    uint8_t *const room = buffer_extend(out, size);
    if (room && size)
        memcpy(room, data, size);
}

void buffer_put_text(buffer *out, const char *text)
{
    buffer_put(out, text ? text : "", text ? strlen(text) + 1 : 1);
}

void buffer_put_sized(buffer *out, span bytes)
{
    buffer_put_u32(out, (uint32_t)bytes.size);
    buffer_put(out, bytes.data, bytes.size);
}

void buffer_free(buffer *out)
{
    free(out->data);
    *out = (buffer){0};
}

static status read_whole(buffer *out, int file, size_t limit)
{
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return FAIL_ERRNO(errno, "cannot read it");
    if (S_ISDIR(facts.st_mode))
        return FAIL(STATUS_BAD_INPUT, "it is a folder; give the files in it");
    if (!S_ISREG(facts.st_mode))
        return FAIL(STATUS_BAD_INPUT, "not a regular file");
    const size_t size = (size_t)facts.st_size;
    if (size > limit)
        return FAIL(STATUS_LIMIT, "the file has %zu bytes, and the limit is %zu", size, limit);
    out->size = 0;
    if (!buffer_extend(out, size))
        return FAIL_MEMORY();
    for (size_t done = 0; done < size;) {
        const ssize_t count = read(file, out->data + done, size - done);
        if (count == 0)
            return FAIL(STATUS_BAD_INPUT, "the file shrank while it was read");
        if (count < 0 && errno != EINTR)
            return FAIL_ERRNO(errno, "cannot read it");
        done += (size_t)MAX(count, 0);
    }
    return STATUS_OK;
}

status buffer_read_file(buffer *out, const char *path, size_t limit)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return FAIL_ERRNO(errno, "cannot open it");
    const status result = read_whole(out, file, limit);
    close(file);
    return result;
}

const uint8_t *reader_take(reader *in, size_t size)
{
    if (in->failed || size > in->rest.size) {
        in->failed = true;
        return NULL;
    }
    const uint8_t *const taken = in->rest.data;
    if (size)
        in->rest = (span){taken + size, in->rest.size - size};
    return taken;
}

void reader_copy(reader *in, void *out, size_t size)
{
    const uint8_t *const taken = reader_take(in, size);
    if (taken)
        memcpy(out, taken, size);
    else
        memset(out, 0, size);
}

const char *reader_text(reader *in)
{
    const size_t length = in->rest.size ? strnlen((const char *)in->rest.data, in->rest.size) : 0;
    const uint8_t *const taken = reader_take(in, length + 1);
    return taken ? (const char *)taken : "";
}

span reader_sized(reader *in)
{
    const size_t size = reader_u32(in);
    const uint8_t *const taken = reader_take(in, size);
    return (span){taken, taken ? size : 0};
}
