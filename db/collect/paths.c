/* Taking paths apart, and two small tests of names. */
#include "db/collect/paths.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

const char *path_last_part(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *const name = path_last_part(path);
    const char *const dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

const char *path_stem(arena *memory, const char *path)
{
    return arena_copy(memory, path, (size_t)(path_extension(path) - path));
}

const char *path_parent(arena *memory, const char *path)
{
    return dirname(unconst(arena_text(memory, path)));
}

const char *path_join(arena *memory, const char *folder, const char *name)
{
    const size_t length = strlen(folder);
    char *const path = arena_array(memory, length + strlen(name) + 2, 1);
    if (!path)
        return "";
    stpcpy(stpcpy(stpcpy(path, folder), length && folder[length - 1] != '/' ? "/" : ""), name);
    return path;
}

const char *path_absolute(arena *memory, const char *path)
{
    char real[PATH_MAX];
    const char *const found = realpath(path, real);
    memory->failed |= !found && errno == ENOMEM;
    return arena_text(memory, found);
}

const char *path_folder_name(arena *memory, const char *path)
{
    const char *const name = basename(unconst(arena_text(memory, path)));
    const bool dots = strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
    const char *const real = dots ? path_absolute(memory, path) : NULL;
    return real ? basename(unconst(real)) : name;
}

bool word_is_among(const char *word, const char *words, char separator)
{
    const size_t length = strlen(word);
    for (const char *end = words; length && *end; words = end + 1) {
        end = strchrnul(words, separator);
        if ((size_t)(end - words) == length && strncasecmp(words, word, length) == 0)
            return true;
    }
    return false;
}

bool is_utf8(const char *text)
{
    int32_t code;
    utf8proc_ssize_t length = 0;
    while (*text && (length = utf8proc_iterate((const uint8_t *)text, -1, &code)) > 0)
        text += length;
    return length >= 0;
}
