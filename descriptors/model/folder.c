/* Opens and lists the files of a model's folder. Messages name the file but not the folder. */
#include "descriptors/model/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

status path_format(char out[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(out, PATH_MAX, format, arguments);
    va_end(arguments);
    return length < PATH_MAX ? STATUS_OK : FAIL(STATUS_LIMIT, "the path %.80s... is too long", out);
}

bool folder_has(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return path_format(path, "%s/%s", folder, name) == STATUS_OK && access(path, F_OK) == 0;
}

status folder_open(int *out, const char *folder, const char *name)
{
    char path[PATH_MAX];
    *out = -1;
    TRY(path_format(path, "%s/%s", folder, name));
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? FAIL(STATUS_NOT_FOUND, "%s is missing", name)
                               : FAIL_ERRNO(errno, "cannot open %s", name);
    struct stat facts;
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        close(file);
        return FAIL(STATUS_BAD_INPUT, "%s is not a regular file", name);
    }
    *out = file;
    return STATUS_OK;
}

status file_read_at(void *out, int file, uint64_t offset, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(file, (char *)out + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return FAIL(STATUS_BAD_INPUT, "the file is cut short");
        if (got < 0 && errno != EINTR)
            return FAIL_ERRNO(errno, "cannot read the file");
        done += (size_t)MAX(got, 0);
    }
    return STATUS_OK;
}

status folder_read_json(json_t **out, const char *folder, const char *name)
{
    int file;
    *out = NULL;
    TRY(folder_open(&file, folder, name));
    json_error_t error;
    *out = json_loadfd(file, 0, &error);
    close(file);
    return *out ? STATUS_OK
                : FAIL(STATUS_BAD_INPUT, "%s is not JSON: line %d: %s", name, error.line,
                       error.text);
}

static status list_shard(weight_files *out, const char *name)
{
    if (!name || strchr(name, '/') || *name == '.' || strlen(name) > NAME_MAX)
        return FAIL(STATUS_BAD_INPUT, MODEL_SHARDS_FILE " names a file outside the folder");
    for (uint32_t i = 0; i < out->count; i++)
        if (strcmp(out->names[i], name) == 0)
            return STATUS_OK;
    if (out->count == MODEL_MAX_SHARDS)
        return FAIL(STATUS_LIMIT, "the weights are in more than %d files", MODEL_MAX_SHARDS);
    memcpy(out->names[out->count++], name, strlen(name) + 1);
    return STATUS_OK;
}

status folder_weight_files(weight_files *out, const char *folder)
{
    out->count = 0;
    if (folder_has(folder, MODEL_WEIGHTS_FILE) || !folder_has(folder, MODEL_SHARDS_FILE))
        return list_shard(out, MODEL_WEIGHTS_FILE);
    json_t *index;
    TRY(folder_read_json(&index, folder, MODEL_SHARDS_FILE));
    json_t *const map = json_object_get(index, "weight_map");
    status result = STATUS_OK;
    for (void *at = json_object_iter(map); at && result == STATUS_OK;
         at = json_object_iter_next(map, at))
        result = list_shard(out, json_string_value(json_object_iter_value(at)));
    json_decref(index);
    return result;
}
