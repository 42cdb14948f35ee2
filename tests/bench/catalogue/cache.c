/* Where the benchmarks keep what is slow to make. */
#include "tests/bench/catalogue/catalogue.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), size);
    if (!memory)
        errx(1, "out of memory");
    return memory;
}

file_path cache_path(const char *format, ...)
{
    const char *folder = getenv("BENCH_DATA");
    folder = folder && *folder ? folder : "build/bench-data";
    char name[NAME_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);

    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s/%s", folder, photos_are_coil() ? "coil" : "sample",
             name);
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path.text, 0777) != 0 && errno != EEXIST)
            err(1, "%s", path.text);
        *slash = '/';
    }
    return path;
}

bool file_exists(const file_path *path)
{
    return access(path->text, F_OK) == 0;
}

file_path cache_draft(const file_path *path)
{
    file_path draft;
    snprintf(draft.text, sizeof draft.text, "%s.draft-%d", path->text, (int)getpid());
    return draft;
}

void cache_publish(const file_path *path)
{
    const file_path draft = cache_draft(path);
    if (rename(draft.text, path->text) != 0)
        err(1, "%s", draft.text);
}

void cache_write(const file_path *path, span contents)
{
    const file_path draft = cache_draft(path);
    FILE *file = fopen(draft.text, "wb");
    if (!file || fwrite(contents.data, 1, contents.size, file) != contents.size || fclose(file))
        err(1, "%s", draft.text);
    cache_publish(path);
}
