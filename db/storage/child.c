/* The child and its parent talk through a socket that keeps messages apart. Each starts with a
 * status: IS_NOTE, or the task's result before its text. */
#include "db/storage/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Patience is processor time, so a slow disk or a busy machine uses none of it. */
enum { IS_NOTE = INT32_MAX, PATIENCE_SECONDS = 10 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM};

static void send_message(const child *self, status head, const void *body, size_t size)
{
    struct iovec parts[] = {{&head, sizeof head}, {unconst(body), MIN(size, CHILD_MAX_NOTE)}};
    if (sendmsg(self->socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)},
                MSG_NOSIGNAL) < 0)
        raise(SIGKILL);
}

void child_send(const child *self, const void *note, size_t size)
{
    send_message(self, IS_NOTE, note, size);
}

void child_pulse(uint32_t shares)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = PATIENCE_SECONDS * shares},
              NULL);
}

/* The host's handlers never run here, and a crash leaves neither a core file nor LMDB's words. */
static _Noreturn void live(child self, child_task *task, void *context)
{
    sigset_t fatal;
    sigemptyset(&fatal);
    for (size_t index = 0; index < COUNT_OF(fatal_signals); index++) {
        signal(fatal_signals[index], SIG_DFL);
        sigaddset(&fatal, fatal_signals[index]);
    }
    pthread_sigmask(SIG_UNBLOCK, &fatal, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (self.socket != STDERR_FILENO)
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    child_pulse(1);
    const status result = task(&self, context);
    send_message(&self, result, error_message(), strlen(error_message()));
    _exit(0);
}

static status attend(int socket, child_listener *listen, void *context)
{
    for (;;) {
        struct {
            status head;
            uint8_t body[CHILD_MAX_NOTE];
        } message;
        const ssize_t count = recv(socket, &message, sizeof message, 0);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < (ssize_t)sizeof message.head)
            return CHILD_CRASHED;
        const span body = {message.body, (size_t)count - sizeof message.head};
        if (message.head == STATUS_OK)
            return STATUS_OK;
        if (message.head != IS_NOTE)
            return FAIL(message.head, "%.*s", (int)body.size, body.data);
        TRY(listen(context, body));
    }
}

/* A host that reaps its children itself leaves only the cause of a crash unknown. */
static status reap(pid_t process, status result)
{
    int end = 0;
    if (result != CHILD_CRASHED && waitpid(process, NULL, WNOHANG) == 0)
        kill(process, SIGKILL);
    while (waitpid(process, &end, 0) < 0 && errno == EINTR)
        ;
    if (result != CHILD_CRASHED)
        return result;
    if (WIFSIGNALED(end) && WTERMSIG(end) == SIGKILL)
        return FAIL(STATUS_SYSTEM, "the process that read the database was killed");
    return FAIL(CHILD_CRASHED, "reading %s",
                WIFSIGNALED(end) && WTERMSIG(end) == SIGVTALRM ? "does not end" : "crashes");
}

status child_run(child_task *task, child_listener *listen, void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(errno, "cannot start a process");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t process = fork();
    const int error = errno;
    if (process == 0) {
        close(ends[0]);
        live((child){ends[1]}, task, context);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    const status result = process < 0 ? FAIL_ERRNO(error, "cannot start a process")
                                      : reap(process, attend(ends[0], listen, context));
    close(ends[0]);
    return result;
}
