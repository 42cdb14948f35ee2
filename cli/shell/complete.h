/* What a half-typed word of the shell could become. */
#ifndef PIVOTDB_CLI_COMPLETE_H
#define PIVOTDB_CLI_COMPLETE_H

#include "cli/command.h"
#include "cli/shell/words.h"

enum { MAX_CANDIDATES = 100 };

/* Scratch memory. */
typedef struct {
    const char *typed;    /* the word so far; every candidate starts with it */
    text_list candidates; /* the first MAX_CANDIDATES; a folder ends in a slash */
    size_t total;
    size_t shared; /* how many bytes all of them start with */
} completion;

/* Completes the end of the line: a command, an option, a choice, an object's name or a file. */
completion complete(const split_line *line, connection *database);

#endif
