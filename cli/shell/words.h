/* A line of the shell as words, quoted as in sh. All results are scratch memory. */
#ifndef PIVOTDB_CLI_WORDS_H
#define PIVOTDB_CLI_WORDS_H

#include "cli/memory.h"

#include <stdbool.h>

typedef struct {
    const char *text;    /* without its quotes */
    const char *pattern; /* for glob, if it has an unquoted wildcard or starts with ~; else NULL */
} word;

typedef struct {
    word *items;
    size_t count;
    char open_quote;   /* the quote that the last word does not close, or 0 */
    bool ends_in_word; /* no blank or comment follows the last word */
} split_line;

split_line words_split(const char *line);

/* Appends the files that the word's pattern matches, or else its text. */
void word_expand(text_list *out, const word *self);

/* What to type for `text`, inside the given open quote or, with 0, outside any. */
const char *word_quote(const char *text, char open_quote);

#endif
