/* Showing users' text, which may hold any bytes, so that it stays text. */
#ifndef PIVOTDB_CLI_TEXT_H
#define PIVOTDB_CLI_TEXT_H

#include "cli/memory.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool text_is_utf8(const char *text);

/* A copy that is valid UTF-8: other bytes are spelled \xNN. The caller frees it. */
char *text_as_utf8(const char *text);

/* The same, with control characters and those that reorder text spelled \xNN or \uNNNN too. */
char *text_printable(const char *text);

/* How many columns of a terminal printable text takes. */
size_t text_width(const char *printable);

/* What follows the last slash. */
const char *text_last_part(const char *path);

/* The last part's extension with its dot, or the empty end of the path. */
const char *text_extension(const char *path);

/* As "1 view" and "7,200 views". Scratch memory, like the next. */
const char *text_count(uint64_t count, const char *noun);

/* As "12.3 MiB". */
const char *text_size(uint64_t bytes);

/* Scratch memory. */
const char *texts_join(text_list list, const char *separator);

/* Sorts as strcmp does, and keeps one of each. */
void texts_sort_unique(text_list *list);

/* The place of `text` in a sorted list, or the list's count if it is not there. */
size_t texts_find(const text_list *sorted, const char *text);

#endif
