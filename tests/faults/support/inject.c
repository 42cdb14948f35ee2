/* The stand-ins. A program's own definitions come first in dynamic linking, so LMDB and the codecs
 * get these without being rebuilt. */
#include "tests/faults/support/inject.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A sanitizer allocates before its own memory is ready. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define STAND_IN __attribute__((visibility("default"))) UNCHECKED

static struct {
    _Atomic fault kind;
    uint64_t call;
    pid_t process;
    atomic_ullong calls;
} armed;

void fault_arm(fault kind, uint64_t call)
{
    armed.call = call;
    armed.calls = 0;
    armed.process = getpid();
    armed.kind = kind;
}

uint64_t fault_disarm(void)
{
    armed.kind = FAULT_NONE;
    return armed.calls;
}

static _Thread_local bool spared;

/* AddressSanitizer calls this to start a thread, and aborts if it cannot allocate. */
STAND_IN int pthread_getattr_np(pthread_t th, pthread_attr_t *attr)
{
    spared = true;
    int (*const next)(pthread_t, pthread_attr_t *) = dlsym(RTLD_NEXT, __func__);
    const int error = next(th, attr);
    spared = false;
    return error;
}

UNCHECKED static bool allocation_fails(void)
{
    if (armed.kind != FAULT_ALLOCATION || spared || armed.process != getpid() ||
        ++armed.calls != armed.call)
        return false;
    errno = ENOMEM;
    return true;
}

/* Each function leads on to AddressSanitizer's if that is there, and otherwise to glibc's. */
/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name):
 * the macro takes lists of parameters, and glibc's names for them are reserved */
#define ALLOCATOR(name, next, parameters, arguments)                                               \
    void *__interceptor_##next parameters __attribute__((weak));                                   \
    void *__libc_##next parameters;                                                                \
    STAND_IN void *name parameters                                                                 \
    {                                                                                              \
        if (allocation_fails())                                                                    \
            return NULL;                                                                           \
        return __interceptor_##next ? __interceptor_##next arguments : __libc_##next arguments;    \
    }

ALLOCATOR(malloc, malloc, (size_t size), (size))
ALLOCATOR(calloc, calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(realloc, realloc, (void *old, size_t size), (old, size))
ALLOCATOR(memalign, memalign, (size_t alignment, size_t size), (alignment, size))

STAND_IN void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

typedef enum { PASS, FAIL, TEAR } verdict;

static verdict judge(bool can_tear)
{
    const fault kind = armed.kind;
    if (kind < FAULT_IO || armed.process != getpid())
        return PASS;
    const uint64_t call = ++armed.calls;
    if (call < armed.call || (call > armed.call && kind == FAULT_IO))
        return PASS;
    if (call == armed.call && can_tear && kind != FAULT_IO)
        return TEAR;
    if (kind == FAULT_KILL)
        raise(SIGKILL);
    errno = kind == FAULT_IO ? EIO : ENOSPC;
    return FAIL;
}

/* The kernel copies page by page, so only a write of several can be torn. -1 is the file's place.
 */
static ssize_t write_at(int file, const struct iovec *parts, int count, off_t offset)
{
    enum { PAGE = 4096 };
    const verdict chosen = judge(count > 1 || (count == 1 && parts->iov_len > PAGE));
    if (chosen == FAIL)
        return -1;
    if (chosen == PASS)
        return syscall(SYS_pwritev2, file, parts, count, offset, 0, 0);
    const struct iovec first = {parts->iov_base, parts->iov_len < PAGE ? parts->iov_len : PAGE};
    const ssize_t written = syscall(SYS_pwritev2, file, &first, 1, offset, 0, 0);
    if (armed.kind == FAULT_KILL)
        raise(SIGKILL);
    return written;
}

STAND_IN ssize_t write(int file, const void *data, size_t size)
{
    return write_at(file, &(struct iovec){(void *)data, size}, 1, -1);
}

STAND_IN ssize_t pwrite(int file, const void *data, size_t size, off_t offset)
{
    return write_at(file, &(struct iovec){(void *)data, size}, 1, offset);
}

STAND_IN ssize_t writev(int file, const struct iovec *parts, int count)
{
    return write_at(file, parts, count, -1);
}

#define SYSTEM_CALL(name, parameters, ...)                                                         \
    STAND_IN int name parameters                                                                   \
    {                                                                                              \
        return judge(false) == FAIL ? -1 : (int)syscall(SYS_##name, __VA_ARGS__);                  \
    }

SYSTEM_CALL(fsync, (int file), file)
SYSTEM_CALL(fdatasync, (int file), file)
SYSTEM_CALL(ftruncate, (int file, off_t size), file, size)
SYSTEM_CALL(fallocate, (int file, int mode, off_t offset, off_t size), file, mode, offset, size)
SYSTEM_CALL(renameat2, (int from, const char *old, int to, const char *new, unsigned flags), from,
            old, to, new, flags)
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
