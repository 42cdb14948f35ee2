/* Starts, lends and retires workers without disturbing the host program.
 *
 * A worker runs each file in a child of its own and reports how that ended. So the host sees no
 * child crash, and needs no exit status, which it would lose by ignoring SIGCHLD. */
#include "descriptors/formats/worker/pool.h"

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

typedef struct worker {
    LIST_ENTRY(worker) link;
    const worker_program *program;
    pid_t pid;
    int socket;
    bool busy, greeted;
    bool outdated; /* another path has been chosen since it started */
} worker;

/* Sockets are opened and closed under the lock, so a forked child finds each of them listed. */
static struct {
    pthread_mutex_t lock;
    pthread_once_t once;
    int fork_failure;
    LIST_HEAD(, worker) workers;
    char path[PATH_MAX]; /* of the main worker; empty for the default */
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

static void register_fork_handlers(void)
{
    pool.fork_failure = pthread_atfork(hold, unlock, disown_all);
}

static void lock(void)
{
    pthread_once(&pool.once, register_fork_handlers);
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

status worker_set_path(const char *path)
{
    char resolved[PATH_MAX] = "";
    if (path && (!realpath(path, resolved) || access(resolved, X_OK) != 0))
        return FAIL_ERRNO(errno, "cannot use %s as the worker", path);
    lock();
    memcpy(pool.path, resolved, sizeof resolved);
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

static status start(worker **out, const worker_program *program)
{
    char path[PATH_MAX];
    TRY(worker_locate(path, program, pool.path));
    worker *const fresh = pool.fork_failure ? NULL : calloc(1, sizeof *fresh);
    if (!fresh)
        return FAIL_MEMORY();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        const status result = FAIL_ERRNO(errno, "cannot start %s", path);
        free(fresh);
        return result;
    }
    const struct timeval patience = {.tv_sec = SILENCE_SECONDS};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    fresh->program = program;
    fresh->socket = ends[0];
    LIST_INSERT_HEAD(&pool.workers, fresh, link);
    const int failure = spawn(&fresh->pid, path, ends[1]);
    close(ends[1]);
    if (failure) {
        forget(fresh);
        return FAIL_ERRNO(failure, "cannot start %s", path);
    }
    *out = fresh;
    return STATUS_OK;
}

static status borrow(worker **out, const worker_program *program)
{
    *out = NULL;
    lock();
    for (worker *each = LIST_FIRST(&pool.workers), *next; each && !*out; each = next) {
        next = LIST_NEXT(each, link);
        if (each->busy || each->program != program)
            continue;
        /* An idle worker is silent, unless it has been killed. */
        if (poll(&(struct pollfd){.fd = each->socket, .events = POLLIN}, 1, 0) == 0)
            *out = each;
        else
            retire(each);
    }
    const status result = *out ? STATUS_OK : start(out, program);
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

static status converse(buffer *reply, worker *partner, span options, span file)
{
    const span greeting = {(const uint8_t *)WORKER_GREETING, sizeof WORKER_GREETING};
    const worker_program *const program = partner->program;
    int failure = 0;
    if (!partner->greeted) {
        failure = message_receive(reply, partner->socket, greeting.size);
        if (failure != ENOMEM && (failure || !span_equal(buffer_span(reply), greeting)))
            return FAIL(STATUS_SYSTEM,
                        "%s did not start: it is of another version, or lacks a library; %s",
                        program->name, program->remedy);
        partner->greeted = true;
    }
    failure = failure ? failure : message_send(partner->socket, options);
    failure = failure ? failure : message_send(partner->socket, file);
    for (reply->size = 0; !failure && reply->size == 0;)
        failure = message_receive(reply, partner->socket,
                                  MAX(program->reply_limit, ERROR_MESSAGE_SIZE) + 1);
    if (failure == ENOMEM)
        return FAIL_MEMORY();
    return failure ? FAIL_ERRNO(failure, "lost contact with %s", program->name) : STATUS_OK;
}

status worker_call(buffer *reply, const worker_program *program, span options, span file)
{
    worker *partner = NULL;
    TRY(borrow(&partner, program));
    const status result = converse(reply, partner, options, file);
    give_back(partner, result == STATUS_OK);
    TRY(result);
    const status verdict = reply->data[--reply->size];
    if (verdict == STATUS_OK)
        return STATUS_OK;
    return FAIL(verdict <= STATUS_NO_MEMORY ? verdict : STATUS_BAD_INPUT, "%s",
                reader_text(&(reader){.rest = buffer_span(reply)}));
}
