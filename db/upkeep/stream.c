/* Writing and reading the frames of an export through a buffer. Each frame's checksum covers those
 * before it, so one that is changed, lost or moved is noticed. */
#include "db/upkeep/stream.h"

#include "db/storage/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>
#include <xxhash.h>

enum { CHUNK = 1 << 18, FRAME_HEAD = 1 + sizeof(uint32_t) };

static const char magic[8] = {'p', 'v', 'e', 'x', 'p', 'o', 'r', 't'};

static uint64_t chain(stream *self, uint8_t type, span contents)
{
    return self->checksum =
               XXH3_64bits_withSeed(contents.data, contents.size, self->checksum + type);
}

/* Whether a call that failed is to be made again, after waiting if the file does not block. */
static bool try_again(int file, short event)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = file, .events = event}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

static status write_all(const stream *self, span bytes)
{
    while (bytes.size) {
        const ssize_t count = write(self->file, bytes.data, bytes.size);
        if (count < 0 && !try_again(self->file, POLLOUT))
            return FAIL_ERRNO(errno, "cannot write the export");
        if (count > 0)
            bytes = (span){bytes.data + count, bytes.size - (size_t)count};
    }
    return STATUS_OK;
}

static status flush(stream *self)
{
    TRY(buffer_status(&self->pending));
    TRY(write_all(self, buffer_span(&self->pending)));
    self->pending.size = 0;
    return STATUS_OK;
}

status stream_write_head(stream *self)
{
    buffer_put(&self->pending, magic, sizeof magic);
    buffer_put_u32(&self->pending, FORMAT_VERSION);
    return buffer_status(&self->pending);
}

status stream_write(stream *self, frame_type type, span contents)
{
    buffer_put_u8(&self->pending, (uint8_t)type);
    buffer_put_u32(&self->pending, (uint32_t)contents.size);
    if (contents.size < CHUNK) {
        buffer_put(&self->pending, contents.data, contents.size);
    } else {
        TRY(flush(self));
        TRY(write_all(self, contents));
    }
    buffer_put_u64(&self->pending, chain(self, (uint8_t)type, contents));
    return type == FRAME_END || self->pending.size >= CHUNK ? flush(self)
                                                            : buffer_status(&self->pending);
}

/* Gives `size` bytes, or fewer at the end. Memory follows the bytes that come, not those claimed.
 */
static status peek(span *out, stream *self, size_t size)
{
    buffer *const held = &self->pending;
    if (self->taken && held->size - self->taken < size) {
        held->size -= self->taken;
        memmove(held->data, held->data + self->taken, held->size);
        self->taken = 0;
    }
    for (ssize_t count = 1; count != 0 && held->size - self->taken < size;) {
        uint8_t *const space = buffer_extend(held, CHUNK);
        if (!space)
            return FAIL_MEMORY();
        count = read(self->file, space, CHUNK);
        held->size -= CHUNK - (size_t)MAX(count, 0);
        if (count < 0 && !try_again(self->file, POLLIN))
            return FAIL_ERRNO(errno, "cannot read the export");
    }
    *out = (span){held->data + self->taken, MIN(size, held->size - self->taken)};
    return STATUS_OK;
}

static status peek_all(span *out, stream *self, size_t size)
{
    TRY(peek(out, self, size));
    if (out->size < size)
        return FAIL(STATUS_BAD_INPUT, "the export is cut short, at byte %" PRIu64,
                    self->offset + out->size);
    return STATUS_OK;
}

static void advance(stream *self, size_t size)
{
    self->taken += size;
    self->offset += size;
}

status stream_read_head(stream *self)
{
    span head;
    TRY(peek(&head, self, sizeof magic));
    if (head.size == 0 || memcmp(head.data, magic, head.size) != 0)
        return FAIL(STATUS_BAD_INPUT, "the input is %s",
                    head.size ? "not an export of pivotdb; if it is compressed, unpack it first"
                              : "empty");
    TRY(peek_all(&head, self, sizeof magic + sizeof(uint32_t)));
    const uint32_t format = load_u32(head.data + sizeof magic);
    if (format == 0 || format > FORMAT_VERSION)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the export has format %u, and this version of pivotdb reads format %d", format,
                    FORMAT_VERSION);
    self->format = format;
    advance(self, head.size);
    return STATUS_OK;
}

static status damaged(const stream *self)
{
    return FAIL(STATUS_BAD_INPUT, "the export is damaged after byte %" PRIu64, self->offset);
}

status stream_read(frame_type *type, span *contents, stream *self)
{
    span frame;
    TRY(peek_all(&frame, self, FRAME_HEAD));
    *type = frame.data[0];
    const size_t size = load_u32(frame.data + 1);
    if (size > PVDB_MAX_FILE)
        return damaged(self);
    TRY(peek_all(&frame, self, FRAME_HEAD + size + sizeof self->checksum));
    *contents = (span){frame.data + FRAME_HEAD, size};
    if (load_u64(contents->data + size) != chain(self, frame.data[0], *contents))
        return damaged(self);
    advance(self, frame.size);
    if (*type != FRAME_END)
        return STATUS_OK;
    TRY(peek(contents, self, 1));
    return contents->size ? FAIL(STATUS_BAD_INPUT, "other bytes follow the export") : STATUS_OK;
}

void stream_free(stream *self)
{
    buffer_free(&self->pending);
}
