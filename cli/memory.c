/* Scratch memory: a stack of blocks from malloc. */
#include "cli/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 8 };

static void **blocks;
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

void *scratch_adopt(void *memory)
{
    if (block_count == block_capacity) {
        block_capacity = 2 * block_capacity + FIRST_CAPACITY;
        blocks = allocated(reallocarray(blocks, block_capacity, sizeof *blocks));
    }
    return blocks[block_count++] = allocated(memory);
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
    while (block_count > mark)
        free(blocks[--block_count]);
}
