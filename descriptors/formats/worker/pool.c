/* Starts, lends and retires workers without disturbing the host program.
 *
 * A worker runs each file in a child of its own and reports how that ended. So the host sees no
 * child crash, and needs no exit status, which it would lose by ignoring SIGCHLD. */
#include "descriptors/formats/worker/pool.h"

#include "descriptors/formats/mesh/reference.h"
#include "descriptors/formats/worker/locate.h"
#include "descriptors/formats/worker/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SILENCE_SECONDS = 30 };

/* The largest encoded mesh, and its header. */
static const size_t REPLY_LIMIT =
    15 * (size_t)MESH_MAX_VERTICES + 12 * (size_t)MESH_MAX_TRIANGLES + 16;

typedef struct worker {
    LIST_ENTRY(worker) link;
    pid_t pid;
    int socket;
    bool busy, greeted;
    bool outdated; /* another program has been chosen since it started */
} worker;

/* Sockets are opened and closed under the lock, so a forked child finds each of them listed. */
static struct {
    pthread_mutex_t lock;
    pthread_once_t once;
    int fork_failure;
    LIST_HEAD(, worker) workers;
    char program[PATH_MAX]; /* empty for the default */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .once = PTHREAD_ONCE_INIT};

static void hold(void)
{
    pthread_mutex_lock(&pool.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&pool.lock);
}

static void forget(worker *gone)
{
    LIST_REMOVE(gone, link);
    close(gone->socket);
    free(gone);
}

/* After a fork the workers remain the parent's. */
static void disown_all(void)
{
    for (worker *each = LIST_FIRST(&pool.workers), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        forget(each);
    }
    unlock();
}

static void watch_forks(void)
{
    pool.fork_failure = pthread_atfork(hold, unlock, disown_all);
}

static void lock(void)
{
    pthread_once(&pool.once, watch_forks);
    hold();
}

static void retire(worker *old)
{
    /* If the host has reaped it already, the number may now be another process's. */
    if (waitpid(old->pid, NULL, WNOHANG) == 0) {
        kill(old->pid, SIGKILL);
        while (waitpid(old->pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    forget(old);
}

static void retire_all(void)
{
    for (worker *each = LIST_FIRST(&pool.workers), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        each->outdated = true;
        if (!each->busy)
            retire(each);
    }
}

/* Runs at exit and when the library is unloaded. */
__attribute__((destructor)) static void shut_down(void)
{
    if (pthread_mutex_trylock(&pool.lock) == 0) {
        retire_all();
        unlock();
    }
}

status mesh_set_worker(const char *path)
{
    char resolved[PATH_MAX] = "";
    if (path && (!realpath(path, resolved) || access(resolved, X_OK) != 0))
        return FAIL_ERRNO(errno, "cannot use %s as the mesh worker", path);
    lock();
    memcpy(pool.program, resolved, sizeof resolved);
    retire_all();
    unlock();
    return STATUS_OK;
}

/* The worker gets the socket and no other descriptor, default signal handling, and a process group
 * of its own, so that Ctrl-C is the host's to act on. Returns 0 or an errno value. */
static int spawn(pid_t *out, char *program, int socket)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETPGROUP);
    const int failure =
        posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO) ||
                posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
                posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO) ||
                posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1)
            ? ENOMEM
            : posix_spawn(out, program, &files, &attributes, (char *[]){program, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static status start(worker **out)
{
    char located[PATH_MAX];
    char *const program = *pool.program ? pool.program : located;
    if (!*pool.program)
        TRY(worker_locate(located));
    worker *const fresh = pool.fork_failure ? NULL : calloc(1, sizeof *fresh);
    if (!fresh)
        return FAIL_MEMORY();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        const status result = FAIL_ERRNO(errno, "cannot start %s", program);
        free(fresh);
        return result;
    }
    const struct timeval patience = {.tv_sec = SILENCE_SECONDS};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    fresh->socket = ends[0];
    LIST_INSERT_HEAD(&pool.workers, fresh, link);
    const int failure = spawn(&fresh->pid, program, ends[1]);
    close(ends[1]);
    if (failure) {
        forget(fresh);
        return FAIL_ERRNO(failure, "cannot start %s", program);
    }
    *out = fresh;
    return STATUS_OK;
}

static status borrow(worker **out)
{
    *out = NULL;
    lock();
    for (worker *each = LIST_FIRST(&pool.workers), *next; each && !*out; each = next) {
        next = LIST_NEXT(each, link);
        if (each->busy)
            continue;
        /* An idle worker is silent, unless it has been killed. */
        if (poll(&(struct pollfd){.fd = each->socket, .events = POLLIN}, 1, 0) == 0)
            *out = each;
        else
            retire(each);
    }
    const status result = *out ? STATUS_OK : start(out);
    if (result == STATUS_OK)
        (*out)->busy = true;
    unlock();
    return result;
}

static void give_back(worker *used, bool sound)
{
    lock();
    used->busy = false;
    if (!sound || used->outdated)
        retire(used);
    unlock();
}

static status converse(buffer *reply, worker *partner, span names, span bytes)
{
    const span greeting = {(const uint8_t *)WORKER_GREETING, sizeof WORKER_GREETING};
    int failure = 0;
    if (!partner->greeted) {
        failure = message_receive(reply, partner->socket, greeting.size);
        if (failure != ENOMEM && (failure || !span_equal(buffer_span(reply), greeting)))
            return FAIL(STATUS_SYSTEM, "the mesh worker did not start; check that it is this "
                                       "version's " WORKER_NAME " and that Assimp is installed");
        partner->greeted = true;
    }
    failure = failure ? failure : message_send(partner->socket, names);
    failure = failure ? failure : message_send(partner->socket, bytes);
    for (reply->size = 0; !failure && reply->size == 0;)
        failure = message_receive(reply, partner->socket, REPLY_LIMIT);
    if (failure == ENOMEM)
        return FAIL_MEMORY();
    return failure ? FAIL_ERRNO(failure, "lost contact with " WORKER_NAME) : STATUS_OK;
}

/* The reply is checked like any other input: the file may have corrupted the process that made it.
 */
static status open_reply(mesh *out, span reply)
{
    reader in = {.rest = reply};
    const status verdict = reader_u8(&in);
    if (verdict != STATUS_OK)
        return FAIL(verdict <= STATUS_NO_MEMORY ? verdict : STATUS_BAD_INPUT, "%s",
                    reader_text(&in));
    const status result = mesh_decode(out, in.rest);
    return result == STATUS_DAMAGED ? FAIL(STATUS_BAD_INPUT, "Assimp gave an invalid mesh")
                                    : result;
}

status pool_read(mesh *out, const mesh_file *file, const char *extension)
{
    mesh_folders
        folders; /* absolute, as the worker does not follow the host's changes of directory */
    TRY(folders_resolve(&folders, file));
    buffer names = {0}, reply = {0};
    buffer_put_text(&names, extension);
    buffer_put_text(&names, folders.folder);
    buffer_put_text(&names, folders.root);
    worker *partner = NULL;
    status result = names.failed ? FAIL_MEMORY() : borrow(&partner);
    if (result == STATUS_OK) {
        result = converse(&reply, partner, buffer_span(&names), file->bytes);
        give_back(partner, result == STATUS_OK);
    }
    if (result == STATUS_OK)
        result = open_reply(out, buffer_span(&reply));
    buffer_free(&names);
    buffer_free(&reply);
    return result;
}
