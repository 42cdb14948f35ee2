/* Scratch memory is a stack of things to free, one stack for each thread. */
#include "cli/memory.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 8 };

static _Thread_local struct {
    void *thing;
    void (*release)(void *thing);
} * blocks;
static _Thread_local size_t block_count, block_capacity;
static _Thread_local jmp_buf *attempt;

void *allocated(void *memory)
{
    if (memory)
        return memory;
    if (attempt)
        longjmp(*attempt, 1);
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
        const size_t capacity = 2 * block_capacity + FIRST_CAPACITY;
        void *const grown = reallocarray(blocks, capacity, sizeof *blocks);
        if (!grown && thing)
            release(thing);
        blocks = allocated(grown);
        block_capacity = capacity;
    }
    blocks[block_count].release = release;
    blocks[block_count].thing = allocated(thing);
    return blocks[block_count++].thing;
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

bool scratch_attempt(void (*step)(void *context), void *context)
{
    const size_t mark = block_count;
    jmp_buf here, *const outer = attempt;
    volatile bool done = false;
    attempt = &here;
    if (setjmp(here) == 0) {
        step(context);
        done = true;
    }
    attempt = outer;
    scratch_release(mark);
    if (mark == 0) { /* the thread may be about to end */
        free(blocks);
        blocks = NULL;
        block_capacity = 0;
    }
    return done;
}

const char *temporary_folder(void)
{
    const char *const chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : P_tmpdir;
}
