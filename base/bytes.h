/* Runs of bytes: borrowed (`span`), owned and growing (`buffer`), and being parsed (`reader`).
 *
 * Buffers and readers remember a failure, so a record is written or parsed in straight-line code
 * and checked once at the end. Numbers are little-endian and need no alignment. */
#ifndef PIVOTDB_BYTES_H
#define PIVOTDB_BYTES_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are read in place");

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))

enum { CACHE_LINE = 64 };

typedef struct {
    const uint8_t *data;
    size_t size;
} span;

static inline bool span_equal(span a, span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* For free(), and for libraries that take a plain pointer to what they only read. */
static inline void *unconst(const void *pointer)
{
    const union {
        const void *given;
        void *plain;
    } same = {pointer};
    return same.plain;
}

/* Starts zeroed. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} buffer;

/* Adds `size` bytes for the caller to fill. Returns NULL once memory has run out. */
uint8_t *buffer_extend(buffer *out, size_t size);
/* Makes room for `size` more bytes, and tells whether there is. */
static inline bool buffer_reserve(buffer *out, size_t size)
{
    if (out->data && !out->failed && size <= out->capacity - out->size)
        return true;
    const size_t before = out->size;
    buffer_extend(out, size);
    out->size = before;
    return out->data && !out->failed;
}
void buffer_put(buffer *out, const void *data, size_t size);
/* A string with its terminator. NULL is written as the empty string. */
void buffer_put_text(buffer *out, const char *text);
/* A uint32_t size, then the bytes. */
void buffer_put_sized(buffer *out, span bytes);
void buffer_free(buffer *out);

/* Takes the contents, and leaves the buffer empty. */
static inline buffer buffer_move(buffer *from)
{
    const buffer taken = *from;
    *from = (buffer){0};
    return taken;
}

/* Replaces the contents with those of a regular file of at most `limit` bytes. The message names
 * the cause but not the path. */
status buffer_read_file(buffer *out, const char *path, size_t limit);

static inline status buffer_status(const buffer *in)
{
    return in->failed ? FAIL_MEMORY() : STATUS_OK;
}

static inline span buffer_span(const buffer *in)
{
    return (span){in->data, in->size};
}

typedef struct {
    span rest;
    bool failed;
} reader;

/* The next `size` bytes, or NULL if there are not that many. */
const uint8_t *reader_take(reader *in, size_t size);
/* Copies the next `size` bytes, or zeroes if there are not that many. */
void reader_copy(reader *in, void *out, size_t size);
/* The next string, in place, or "" if it has no terminator. */
const char *reader_text(reader *in);
/* What buffer_put_sized wrote, in place, or an empty span. */
span reader_sized(reader *in);

/* Defines load_u16, buffer_put_u16 and reader_u16, and the same for the other number types. */
#define DEFINE_NUMBER_ACCESS(suffix, type)                                                         \
    static inline type load_##suffix(const uint8_t *at)                                            \
    {                                                                                              \
        type value;                                                                                \
        memcpy(&value, at, sizeof value);                                                          \
        return value;                                                                              \
    }                                                                                              \
    static inline void buffer_put_##suffix(buffer *out, type value)                                \
    {                                                                                              \
        buffer_put(out, &value, sizeof value);                                                     \
    }                                                                                              \
    static inline type reader_##suffix(reader *in)                                                 \
    {                                                                                              \
        type value;                                                                                \
        reader_copy(in, &value, sizeof value);                                                     \
        return value;                                                                              \
    }
DEFINE_NUMBER_ACCESS(u8, uint8_t)
DEFINE_NUMBER_ACCESS(u16, uint16_t)
DEFINE_NUMBER_ACCESS(u32, uint32_t)
DEFINE_NUMBER_ACCESS(u64, uint64_t)
DEFINE_NUMBER_ACCESS(f32, float)
DEFINE_NUMBER_ACCESS(f64, double)

/* The bits of floats that are not negative are ordered as the floats are. */
static inline uint32_t float_bits(float value)
{
    return load_u32((const uint8_t *)&value);
}

static inline float float_of_bits(uint32_t bits)
{
    return load_f32((const uint8_t *)&bits);
}

#endif
