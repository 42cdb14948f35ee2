/* An arena cuts its allocations from zeroed chunks. A large allocation gets a chunk of its own. */
#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_SIZE = 1 << 16, FIRST_CAPACITY = 4 };

struct arena_chunk {
    struct arena_chunk *older;
    max_align_t data[];
};

static void *new_chunk(arena *self, size_t size)
{
    struct arena_chunk *const chunk = calloc(1, sizeof *chunk + size);
    if (!chunk) {
        self->failed = true;
        return NULL;
    }
    chunk->older = self->chunks;
    self->chunks = chunk;
    return chunk->data;
}

void *arena_array(arena *self, size_t count, size_t size)
{
    size_t bytes;
    self->failed |= __builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2;
    if (self->failed)
        return NULL;
    bytes = ROUND_UP(MAX(bytes, 1), _Alignof(max_align_t));
    if (bytes > CHUNK_SIZE / 4)
        return new_chunk(self, bytes);
    if (bytes > self->left) {
        if (!(self->next = new_chunk(self, CHUNK_SIZE)))
            return NULL;
        self->left = CHUNK_SIZE;
    }
    self->left -= bytes;
    self->next += bytes;
    return self->next - bytes;
}

const char *arena_copy(arena *self, const void *data, size_t size)
{
    char *const copy = size ? arena_array(self, size + 1, 1) : NULL;
    return copy ? memcpy(copy, data, size) : "";
}

const char *arena_text(arena *self, const char *text)
{
    return text ? arena_copy(self, text, strlen(text)) : NULL;
}

const char *arena_format(arena *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    const int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    self->failed |= size < 0;
    if (size < 0)
        return "";
    const char *const copy = arena_copy(self, text, (size_t)size);
    free(text);
    return copy;
}

/* The capacity needs no storing: it is the next power of two. */
void *arena_grow(arena *self, void *items, size_t count, size_t size)
{
    if (!items)
        return arena_array(self, FIRST_CAPACITY, size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    void *const larger = arena_array(self, 2 * count, size);
    return larger ? memcpy(larger, items, count * size) : items;
}

void arena_free(arena *self)
{
    while (self->chunks) {
        struct arena_chunk *const older = self->chunks->older;
        free(self->chunks);
        self->chunks = older;
    }
    *self = (arena){0};
}

typedef struct {
    arena memory;
    max_align_t result[];
} result_with_arena;

void *arena_result_new(arena **memory, size_t size)
{
    result_with_arena *const whole = calloc(1, sizeof *whole + size);
    *memory = whole ? &whole->memory : NULL;
    return whole ? whole->result : NULL;
}

void arena_result_free(void *result)
{
    if (!result)
        return;
    result_with_arena *const whole =
        (void *)((uint8_t *)result - offsetof(result_with_arena, result));
    arena_free(&whole->memory);
    free(whole);
}
