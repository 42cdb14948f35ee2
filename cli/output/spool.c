/* Streams of fopencookie that write as far as poll allows, and keep the rest in a temporary file.
 */
#include "cli/output/spool.h"

#include "cli/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 1 << 16 };

typedef struct spool {
    struct spool *next;
    int descriptor, patience_ms;
    bool can_stall; /* it is no regular file */
    int backlog;    /* the temporary file, or -1 */
    off_t backlog_size;
} spool;

static spool *open_spools;
static bool holding;
static int failure;

static bool write_all(int descriptor, const char *data, size_t size)
{
    for (ssize_t written; size; data += written, size -= (size_t)written)
        if ((written = TEMP_FAILURE_RETRY(write(descriptor, data, size))) < 0)
            return false;
    return true;
}

static bool deliver_backlog(spool *self)
{
    if (self->backlog < 0)
        return true;
    static char data[COPY_SIZE];
    bool whole = true;
    for (off_t at = 0; whole && at < self->backlog_size; at += COPY_SIZE) {
        const size_t size = (size_t)MIN(COPY_SIZE, self->backlog_size - at);
        whole = pread(self->backlog, data, size, at) == (ssize_t)size &&
                write_all(self->descriptor, data, size);
    }
    failure = whole ? failure : errno;
    close(self->backlog);
    self->backlog = -1;
    self->backlog_size = 0;
    return whole;
}

static bool add_to_backlog(spool *self, const char *data, size_t size)
{
    if (self->backlog < 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/pivotdb-XXXXXX", temporary_folder());
        if ((self->backlog = mkostemp(path, O_CLOEXEC)) < 0)
            return false;
        unlink(path);
    }
    const bool whole = write_all(self->backlog, data, size);
    self->backlog_size += whole ? (off_t)size : 0;
    return whole;
}

/* A descriptor that is ready takes PIPE_BUF bytes without blocking. Returns how much was written.
 */
static size_t write_while_ready(const spool *self, const char *data, size_t size)
{
    size_t done = 0;
    struct pollfd reader = {self->descriptor, POLLOUT, 0};
    while (done < size && poll(&reader, 1, self->patience_ms) > 0) {
        const ssize_t written = write(self->descriptor, data + done, MIN(size - done, PIPE_BUF));
        if (written < 0)
            break;
        done += (size_t)written;
    }
    return done;
}

/* If the temporary file cannot be written, this waits for the reader after all. */
static ssize_t spool_write(void *cookie, const char *data, size_t size)
{
    spool *const self = cookie;
    const bool held = holding && self->can_stall;
    const size_t done = held && self->backlog < 0 ? write_while_ready(self, data, size) : 0;
    if (done == size || (held && add_to_backlog(self, data + done, size - done)) ||
        (deliver_backlog(self) && write_all(self->descriptor, data + done, size - done)))
        return (ssize_t)size;
    return 0;
}

static int spool_close(void *cookie)
{
    spool *const self = cookie, **link = &open_spools;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    const bool delivered = deliver_backlog(self);
    const bool whole = close(self->descriptor) == 0 && delivered;
    free(self);
    return whole ? 0 : EOF;
}

FILE *spool_open(int descriptor, int patience_ms)
{
    struct stat facts;
    spool *const self = allocated(malloc(sizeof *self));
    *self = (spool){open_spools, descriptor, patience_ms,
                    fstat(descriptor, &facts) == 0 && !S_ISREG(facts.st_mode), .backlog = -1};
    open_spools = self;
    return allocated(fopencookie(
        self, "w", (cookie_io_functions_t){.write = spool_write, .close = spool_close}));
}

void spool_standard_streams(void)
{
    stdout = spool_open(STDOUT_FILENO, 0);
    stderr = spool_open(STDERR_FILENO, 0);
    if (isatty(STDOUT_FILENO))
        setlinebuf(stdout);
    setbuf(stderr, NULL);
}

void spool_hold(void)
{
    holding = true;
}

void spool_release(void)
{
    holding = false;
    for (spool *one = open_spools; one; one = one->next)
        deliver_backlog(one);
}

bool spool_failed(void)
{
    const bool failed = failure != 0;
    errno = failed ? failure : errno;
    failure = 0;
    return failed;
}
