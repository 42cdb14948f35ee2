/* A list of environments, found by device and inode, that a forked child starts without. */
#include "db/storage/registry.h"

#include "db/work.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 5000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static environment *registry;

static void lock_registry(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_registry(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child that outlives its parent must not keep the parent's locks alive. */
static void forget_all(void)
{
    for (; registry; registry = registry->next)
        locks_disown(&registry->locks);
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void handle_forks(void)
{
    pthread_atfork(lock_registry, unlock_registry, forget_all);
}

static void discard(environment *self)
{
    environment **link = &registry;
    while (*link && *link != self)
        link = &(*link)->next;
    if (*link)
        *link = self->next;
    environment_close(self);
    free(self);
}

static status find_or_open(environment **out, const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT ? FAIL(STATUS_NOT_FOUND, "%s: there is no such database", path)
                               : FAIL_ERRNO(errno, "%s", path);
    if (!S_ISREG(facts.st_mode))
        return FAIL(STATUS_DAMAGED, "%s: not a pivotdb database but a %s", path,
                    S_ISDIR(facts.st_mode) ? "folder" : "special file");
    for (*out = registry; *out; *out = (*out)->next)
        if (same_file(&(*out)->file, &facts))
            return (*out)->alone ? LOCKS_TRY_AGAIN : STATUS_OK;
    environment *const self = malloc(sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    const status result = environment_open(self, path);
    self->next = registry;
    registry = self;
    if (result == STATUS_OK)
        *out = self;
    else
        discard(self);
    return result;
}

status registry_acquire(environment **out, const char *path, const pvdb_work *work)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, handle_forks);
    for (;; usleep(RETRY_MICROSECONDS)) {
        lock_registry();
        const status result = find_or_open(out, path);
        if (result == STATUS_OK)
            (*out)->handles++;
        else
            *out = NULL;
        unlock_registry();
        if (result != LOCKS_TRY_AGAIN)
            return result;
        TRY(work_report(work, 0, 0, "waiting for the database"));
    }
}

void registry_release(environment *shared)
{
    lock_registry();
    if (--shared->handles == 0)
        discard(shared);
    unlock_registry();
}

status registry_take_alone(environment *shared)
{
    lock_registry();
    const status result =
        shared->handles > 1
            ? FAIL(STATUS_BUSY, "%s: this process has the database open", shared->path)
            : locks_take_alone(&shared->locks, shared->path);
    shared->alone = result == STATUS_OK;
    unlock_registry();
    return result;
}
