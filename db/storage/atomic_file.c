/* Creating a file under a temporary name, renaming it into place once it is durable, and deleting
 * the temporary files of processes that were killed. */
#include "db/storage/atomic_file.h"

#include "db/storage/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

static bool name_temporary(char out[PATH_MAX], const char *target)
{
    return snprintf(out, PATH_MAX, "%s.pivotdb-tmp", target) < PATH_MAX;
}

static int sweep(const char *path, bool wait)
{
    int file = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? 0 : errno;
    int error = lock_byte(file, BYTE_BUILDER, F_WRLCK, wait);
    if (!error && file_has_name(file, path) && unlink(path) != 0)
        error = errno;
    close_locked(&file);
    return error;
}

void atomic_file_sweep(const char *target)
{
    char path[PATH_MAX];
    if (name_temporary(path, target))
        sweep(path, false);
}

static status creation_status(int error, const atomic_file *self)
{
    if (error == EEXIST)
        return FAIL(STATUS_EXISTS, "%s: the file exists already", self->target);
    return error ? FAIL_ERRNO(error, "cannot %s %s", self->replacing ? "replace" : "create",
                              self->target)
                 : STATUS_OK;
}

/* Until it is locked, a new file looks like a leftover, and may be swept. */
static int create_locked(atomic_file *self, const char *path, mode_t mode)
{
    for (;; close_locked(&self->file)) {
        struct stat taken;
        if (!self->replacing && lstat(self->target, &taken) == 0)
            return EEXIST;
        self->file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        const int error = self->file >= 0   ? lock_byte(self->file, BYTE_BUILDER, F_WRLCK, true)
                          : errno == EEXIST ? sweep(path, true)
                                            : errno;
        if (error || (self->file >= 0 && file_has_name(self->file, path)))
            return error;
    }
}

status atomic_file_begin(atomic_file *out, const char *target, mode_t mode, bool replacing)
{
    char path[PATH_MAX];
    *out = (atomic_file){.target = target, .replacing = replacing, .file = -1};
    if (!target || !*target)
        return FAIL(STATUS_INVALID, "the path of the new file is empty");
    TRY(creation_status(
        name_temporary(path, target) ? create_locked(out, path, mode) : ENAMETOOLONG, out));
    memcpy(out->path, path, sizeof path);
    return creation_status(lock_byte(out->file, BYTE_PRESENCE, F_WRLCK, false), out);
}

static int give_name(const atomic_file *self)
{
    const unsigned flags = self->replacing ? 0 : RENAME_NOREPLACE;
    if (renameat2(AT_FDCWD, self->path, AT_FDCWD, self->target, flags) == 0)
        return 0;
    /* Some file systems lack the flag. */
    if (errno != EINVAL || link(self->path, self->target) != 0)
        return errno;
    unlink(self->path);
    return 0;
}

static int sync_folder(const char *path)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int error = folder >= 0 && fsync(folder) == 0 ? 0 : errno;
    if (folder >= 0)
        close(folder);
    return error;
}

status atomic_file_publish(atomic_file *self)
{
    TRY(creation_status(fsync(self->file) == 0 ? give_name(self) : errno, self));
    *self->path = '\0';
    const int error = sync_folder(self->target);
    /* A name that might not last is taken back, while nobody can have used it. */
    if (error && !self->replacing)
        unlink(self->target);
    return creation_status(error, self);
}

void atomic_file_end(atomic_file *self)
{
    if (*self->path)
        unlink(self->path);
    close_locked(&self->file);
}
