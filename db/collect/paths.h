/* Taking paths apart. Those that take an arena return its memory. */
#ifndef PIVOTDB_COLLECT_PATHS_H
#define PIVOTDB_COLLECT_PATHS_H

#include "base/arena.h"

/* What follows the last slash. */
const char *path_last_part(const char *path);

/* The last part's extension with its dot, or the empty end of the path. */
const char *path_extension(const char *path);

/* The path without its extension. */
const char *path_stem(arena *memory, const char *path);

/* The folder that holds `path`. */
const char *path_parent(arena *memory, const char *path);

const char *path_join(arena *memory, const char *folder, const char *name);

/* With no link or dots in it, or NULL if there is no such file. */
const char *path_absolute(arena *memory, const char *path);

/* The name of the folder at `path`, also if that ends in "." or "..". */
const char *path_folder_name(arena *memory, const char *path);

/* Whether `word` is one of `words`, which are joined by `separator`, whatever its case. */
bool word_is_among(const char *word, const char *words, char separator);

bool is_utf8(const char *text);

#endif
