/* Loading a large library costs far more than forking. So this process loads it once and parses
 * nothing; each file goes to a child, which gets caps of its own and leaves nothing behind. */
#include "descriptors/formats/worker/program/serve.h"

#include "descriptors/formats/worker/program/caps.h"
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

typedef struct {
    worker_job *job;
    const char *library;
    buffer options, file;
} request;

static void put_failure(buffer *reply, status code)
{
    buffer_free(reply);
    buffer_put_text(reply, error_message());
    buffer_put_u8(reply, (uint8_t)code);
}

static _Noreturn void run_child(int parent, const request *asked)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(parent, LIBRARY); /* out of the child's reach from here on */
    caps_begin();
    caps_allow_file(asked->file.size);
    buffer reply = {0};
    status result = asked->job(&reply, buffer_span(&asked->options), buffer_span(&asked->file));
    buffer_put_u8(&reply, STATUS_OK);
    if (result == STATUS_NO_MEMORY || reply.failed)
        result = caps_memory_failure();
    if (result != STATUS_OK)
        put_failure(&reply, result);
    _exit(message_send(parent, buffer_span(&reply)) != 0);
}

/* The heartbeat fails once the library has gone, which ends this process and so the child. */
static status await_child(buffer *reply, int socket, pid_t child, const char *library)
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
    return FAIL(STATUS_BAD_INPUT, "%s crashed on it (%s); the file is probably damaged", library,
                cause ? strsignal(cause) : "no result");
}

static status supervise(buffer *reply, const request *asked)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return FAIL_ERRNO(errno, "cannot start a process to read it");
    const pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        run_child(ends[1], asked);
    }
    const int failure = errno;
    close(ends[1]);
    const status result = child < 0 ? FAIL_ERRNO(failure, "cannot start a process to read it")
                                    : await_child(reply, ends[0], child, asked->library);
    close(ends[0]);
    return result;
}

static bool serve_one(request asked)
{
    buffer reply = {0};
    bool connected = message_receive(&asked.options, LIBRARY, SIZE_MAX) == 0 &&
                     message_receive(&asked.file, LIBRARY, SIZE_MAX) == 0;
    if (connected) {
        const status result = supervise(&reply, &asked);
        if (result != STATUS_OK)
            put_failure(&reply, result);
        connected = reply.size && message_send(LIBRARY, buffer_span(&reply)) == 0;
    }
    buffer_free(&asked.options);
    buffer_free(&asked.file);
    buffer_free(&reply);
    return connected;
}

int worker_serve(worker_job *job, const char *library)
{
    const span greeting = {(const uint8_t *)WORKER_GREETING, sizeof WORKER_GREETING};
    if (message_send(LIBRARY, greeting) != 0 || chdir("/") != 0) {
        fprintf(stderr, "%s reads files for pivotdb, which starts it when needed.\n",
                program_invocation_short_name);
        return 2;
    }
    while (serve_one((request){.job = job, .library = library}))
        continue;
    return 0;
}
