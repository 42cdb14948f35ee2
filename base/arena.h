/* An arena: many small allocations that are freed together.
 *
 * Like a buffer it remembers a failure. Once memory has run out, texts come back empty and lists
 * stop growing, so a result is built in straight-line code and checked once with arena_status. */
#ifndef PIVOTDB_ARENA_H
#define PIVOTDB_ARENA_H

#include "base/bytes.h"

/* Starts zeroed. For one thread at a time. */
typedef struct {
    struct arena_chunk *chunks;
    uint8_t *next;
    size_t left;
    bool failed;
} arena;

/* Zeroed and aligned for any type, or NULL if memory has run out. */
void *arena_array(arena *self, size_t count, size_t size);

/* A copy of `size` bytes, with a terminator. */
const char *arena_copy(arena *self, const void *data, size_t size);

/* A copy of a string, or NULL for NULL. */
const char *arena_text(arena *self, const char *text);

const char *arena_format(arena *self, const char *format, ...) PRINTF_LIKE(2);

/* Makes room for one more item in an array of `count` that only this function has allocated. The
 * array starts as NULL, and may move. After a failure it is returned as it was. */
void *arena_grow(arena *self, void *items, size_t count, size_t size);

/* A growing array, which starts zeroed. */
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

#define ARENA_APPEND(memory, list, ...)                                                            \
    do {                                                                                           \
        (list)->items = arena_grow((memory), (list)->items, (list)->count,                         \
                                   sizeof(__typeof__(*(list)->items)));                            \
        if ((list)->items && !(memory)->failed) {                                                  \
            (list)->items[(list)->count] = (__VA_ARGS__);                                          \
            (list)->count++;                                                                       \
        }                                                                                          \
    } while (0)

static inline status arena_status(const arena *self)
{
    return self->failed ? FAIL_MEMORY() : STATUS_OK;
}

void arena_free(arena *self);

/* A zeroed struct of `size` bytes for a public call to return, with an arena for all that it points
 * to. NULL if memory has run out. Freeing accepts NULL. */
void *arena_result_new(arena **memory, size_t size);
void arena_result_free(void *result);

#endif
