/* Memory for the command. Running out ends the program with a message and status 1, which is safe
 * at any moment because the database changes only by commits. Inside scratch_attempt it ends only
 * that attempt.
 *
 * Scratch memory needs no freeing: it lasts until the running command or attempt ends. Each thread
 * has its own. */
#ifndef PIVOTDB_CLI_MEMORY_H
#define PIVOTDB_CLI_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define FORMAT_AT(place) __attribute__((format(printf, (place), (place) + 1)))
#define NEVER_NULL __attribute__((returns_nonnull))

/* Returns the result of an allocation, unless it is NULL. */
void *allocated(void *memory) NEVER_NULL;

/* The caller frees the text. */
char *format_text(const char *format, va_list arguments) NEVER_NULL
    __attribute__((format(printf, 1, 0)));

/* Turns the result of malloc into scratch memory. */
void *scratch_adopt(void *memory) NEVER_NULL;

/* The same for anything else, which `release` frees. */
void *scratch_own(void *thing, void (*release)(void *thing)) NEVER_NULL;

/* Zeroed. */
void *scratch_array(size_t count, size_t size) NEVER_NULL;

char *scratch_format(const char *format, ...) FORMAT_AT(1) NEVER_NULL;

/* Makes room for one more item in a scratch array that only this function has allocated. The array
 * starts as NULL, and may move. */
void *scratch_grow(void *items, size_t count, size_t size) NEVER_NULL;

/* Appends to a struct with the members `items` and `count`. */
#define APPEND(list, ...)                                                                          \
    do {                                                                                           \
        (list)->items = scratch_grow((list)->items, (list)->count, sizeof *(list)->items);         \
        (list)->items[(list)->count] = (__VA_ARGS__);                                              \
        (list)->count++;                                                                           \
    } while (0)

typedef struct {
    const char **items;
    size_t count;
} text_list;

/* Releasing frees the scratch memory that was allocated after the mark. */
size_t scratch_mark(void);
void scratch_release(size_t mark);

/* Runs `step` and releases its scratch memory. If `allocated` is given NULL meanwhile, the step is
 * abandoned by a long jump and this returns false, so a callback from the library that allocates
 * needs an attempt of its own. */
bool scratch_attempt(void (*step)(void *context), void *context);

/* Where temporary files go. */
const char *temporary_folder(void);

#endif
