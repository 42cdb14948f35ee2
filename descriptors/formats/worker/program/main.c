/* pivotdb-worker: reads mesh files with Assimp on behalf of the library.
 *
 * Loading Assimp costs far more than forking. So this process loads it once and parses nothing;
 * each file goes to a child, which gets caps of its own and leaves nothing behind for the next. */
#include "descriptors/formats/worker/program/caps.h"
#include "descriptors/formats/worker/program/scene.h"
#include "descriptors/formats/worker/protocol.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LIBRARY = STDIN_FILENO, HEARTBEAT_MILLISECONDS = 1000 };

static void put_failure(buffer *reply, status code)
{
    buffer_free(reply);
    buffer_put_u8(reply, (uint8_t)code);
    buffer_put_text(reply, error_message());
}

static _Noreturn void run_child(int parent, const import_job *job)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(parent, LIBRARY); /* out of the child's reach from here on */
    caps_begin();
    caps_allow_file(job->bytes.size);
    mesh shape;
    buffer reply = {0};
    buffer_put_u8(&reply, STATUS_OK);
    status result = scene_import(&shape, job);
    if (result == STATUS_OK)
        result = mesh_encode(&reply, &shape);
    if (result == STATUS_NO_MEMORY)
        result = caps_memory_failure();
    if (result != STATUS_OK)
        put_failure(&reply, result);
    _exit(message_send(parent, buffer_span(&reply)) != 0);
}

/* The heartbeat fails once the library has gone, which ends this process and so the child. */
static status await_child(buffer *reply, int socket, pid_t child)
{
    while (poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, HEARTBEAT_MILLISECONDS) <= 0)
        if (message_send(LIBRARY, (span){0}) != 0)
            _exit(0);
    const int failure = message_receive(reply, socket, SIZE_MAX);
    shutdown(socket, SHUT_RDWR);
    int ending = 0;
    waitpid(child, &ending, 0);
    if (!failure && reply->size)
        return STATUS_OK;
    if (failure == ENOMEM)
        return FAIL_MEMORY();
    const int cause = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
    if (cause == SIGXCPU || cause == SIGALRM)
        return FAIL(STATUS_LIMIT, "reading it took longer than is allowed for a file of its size");
    if (cause == SIGKILL)
        return FAIL(STATUS_SYSTEM, "the process reading it was killed, perhaps for lack of memory");
    return FAIL(STATUS_BAD_INPUT, "Assimp crashed on it (%s); the file is probably damaged",
                cause ? strsignal(cause) : "no result");
}

static status supervise(buffer *reply, const import_job *job)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return FAIL_ERRNO(errno, "cannot start a process to read it");
    const pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        run_child(ends[1], job);
    }
    const int failure = errno;
    close(ends[1]);
    const status result = child < 0 ? FAIL_ERRNO(failure, "cannot start a process to read it")
                                    : await_child(reply, ends[0], child);
    close(ends[0]);
    return result;
}

static bool serve_one(void)
{
    buffer names = {0}, bytes = {0}, reply = {0};
    bool connected = message_receive(&names, LIBRARY, SIZE_MAX) == 0 &&
                     message_receive(&bytes, LIBRARY, SIZE_MAX) == 0;
    if (connected) {
        reader in = {.rest = buffer_span(&names)};
        import_job job = {.bytes = buffer_span(&bytes)};
        job.extension = reader_text(&in);
        snprintf(job.folders.folder, PATH_MAX, "%s", reader_text(&in));
        snprintf(job.folders.root, PATH_MAX, "%s", reader_text(&in));
        const status result = supervise(&reply, &job);
        if (result != STATUS_OK)
            put_failure(&reply, result);
        connected = reply.size && message_send(LIBRARY, buffer_span(&reply)) == 0;
    }
    buffer_free(&names);
    buffer_free(&bytes);
    buffer_free(&reply);
    return connected;
}

int main(void)
{
    const span greeting = {(const uint8_t *)WORKER_GREETING, sizeof WORKER_GREETING};
    if (message_send(LIBRARY, greeting) != 0 || chdir("/") != 0) {
        fputs(WORKER_NAME " reads mesh files for pivotdb, which starts it when needed.\n", stderr);
        return 2;
    }
    while (serve_one())
        continue;
    return 0;
}
