/* Scratch memory: a stack of things to free. */
#include "cli/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 8 };

static struct {
    void *thing;
    void (*release)(void *thing);
} * blocks;
static size_t block_count, block_capacity;

void *allocated(void *memory)
{
    if (memory)
        return memory;
    fflush(stdout);
    fputs("pivotdb: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

char *format_text(const char *format, va_list arguments)
{
    char *text;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void *scratch_own(void *thing, void (*release)(void *thing))
{
    if (block_count == block_capacity) {
        block_capacity = 2 * block_capacity + FIRST_CAPACITY;
        blocks = allocated(reallocarray(blocks, block_capacity, sizeof *blocks));
    }
    blocks[block_count].release = release;
    return blocks[block_count++].thing = allocated(thing);
}

void *scratch_adopt(void *memory)
{
    return scratch_own(memory, free);
}

void *scratch_array(size_t count, size_t size)
{
    return scratch_adopt(calloc(count ? count : 1, size ? size : 1));
}

char *scratch_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *const text = format_text(format, arguments);
    va_end(arguments);
    return scratch_adopt(text);
}

/* The capacity needs no storing: it is the next power of two. */
void *scratch_grow(void *items, size_t count, size_t size)
{
    if (!items)
        return scratch_array(FIRST_CAPACITY, size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    return memcpy(scratch_array(2 * count, size), items, count * size);
}

size_t scratch_mark(void)
{
    return block_count;
}

void scratch_release(size_t mark)
{
    for (; block_count > mark; block_count--)
        blocks[block_count - 1].release(blocks[block_count - 1].thing);
}

const char *temporary_folder(void)
{
    const char *const chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : P_tmpdir;
}
