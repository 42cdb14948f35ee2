/* A reference is resolved, links and all, and only then compared with the root. */
#include "descriptors/formats/mesh/reference.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

status folders_resolve(mesh_folders *out, const mesh_file *file)
{
    *out->folder = *out->root = '\0';
    if (!file->path)
        return STATUS_OK;
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s", file->path) >= PATH_MAX)
        return FAIL_ERRNO(ENAMETOOLONG, "cannot find its folder");
    if (!realpath(dirname(path), out->folder) ||
        !realpath(file->root ? file->root : out->folder, out->root))
        return FAIL_ERRNO(errno, "cannot find its folder");
    return STATUS_OK;
}

static bool lies_below(const char *path, const char *root)
{
    const size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return strncmp(path, root, length) == 0 && path[length] == '/';
}

/* Opens a resolved path one part at a time, so a link put there since it was checked is not
 * followed. Without O_NONBLOCK, a FIFO would wait for a writer. */
static int open_without_links(char *path)
{
    int at = open("/", O_PATH | O_CLOEXEC);
    for (char *rest = path + 1; rest && at >= 0;) {
        const char *const part = strsep(&rest, "/");
        const int how = rest ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK | O_NOCTTY;
        const int below = openat(at, part, how | O_NOFOLLOW | O_CLOEXEC);
        close(at);
        at = below;
    }
    return at;
}

static status open_failure(int number)
{
    error_set_errno(number, "cannot open it");
    const bool passing = number == EMFILE || number == ENFILE || number == ENOMEM || number == EIO;
    return passing ? STATUS_SYSTEM : STATUS_BAD_INPUT;
}

status reference_open(FILE **out, struct stat *facts, const mesh_folders *folders, span name)
{
    *out = NULL;
    if (!*folders->folder)
        return FAIL(STATUS_BAD_INPUT, "a mesh given as bytes cannot refer to other files");
    char path[2 * PATH_MAX], resolved[PATH_MAX];
    if (name.size == 0 || name.size >= PATH_MAX)
        return open_failure(name.size ? ENAMETOOLONG : ENOENT);
    char *at = path + sprintf(path, "%s/", *name.data == '/' ? "" : folders->folder);
    for (size_t i = 0; i < name.size; i++)
        *at++ = (char)(name.data[i] == '\\' ? '/' : name.data[i]);
    *at = '\0';
    if (!realpath(path, resolved))
        return open_failure(errno);
    if (!lies_below(resolved, folders->root))
        return FAIL(STATUS_BAD_INPUT, "it lies outside the folder %s", folders->root);
    const int file = open_without_links(resolved);
    if (file < 0)
        return open_failure(errno);
    const bool regular = fstat(file, facts) == 0 && S_ISREG(facts->st_mode);
    *out = regular ? fdopen(file, "rb") : NULL;
    if (*out)
        return STATUS_OK;
    close(file);
    return regular ? FAIL_MEMORY() : FAIL(STATUS_BAD_INPUT, "not a regular file");
}
