/* Taking the byte locks of docs/format.md. On opening, they pair a database with its lock file.
 * Around transactions, they admit one writer, and keep it apart from readers that have no lock
 * file. */
#include "db/storage/locks.h"

#include "db/work.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* LMDB locks byte 0 of the lock file and the byte of each process id. Ours lie above those. */
static const int64_t BYTE_GATE = INT64_C(1) << 32, FIRST_CLAIM = INT64_C(1) << 33;
static const uint64_t CLAIM_COUNT = UINT64_C(1) << 62;

enum { LOCK_FILE_SIZE = 128 + 64 * MAX_READERS };

/* The pause between two tries for a lock grows in steps of the first. */
enum { FIRST_POLL = 100, POLL_MICROSECONDS = 1000, POLLS_PER_REPORT = 20 };

int lock_byte(int file, int64_t byte, int type, bool wait)
{
    struct flock range = {.l_type = (short)type, .l_start = byte, .l_len = 1};
    while (fcntl(file, wait ? F_OFD_SETLKW : F_OFD_SETLK, &range) != 0)
        if (errno != EINTR)
            return errno;
    return 0;
}

static void close_file(int *file)
{
    if (*file >= 0)
        close(*file);
    *file = -1;
}

void close_locked(int *file)
{
    if (*file >= 0)
        fcntl(*file, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close_file(file);
}

bool file_has_name(int file, const char *path)
{
    struct stat own, named;
    return fstat(file, &own) == 0 && stat(path, &named) == 0 && same_file(&own, &named);
}

static status lock_status(int error, const char *path)
{
    return error ? FAIL_ERRNO(error, "cannot lock %s", path) : STATUS_OK;
}

static bool denies_writing(int error)
{
    return error == EACCES || error == EPERM || error == EROFS;
}

status locks_open_data(file_locks *self, const char *path)
{
    self->data = open(path, O_RDWR | O_CLOEXEC);
    if (self->data < 0 && denies_writing(errno)) {
        self->write_error = errno;
        self->data = open(path, O_RDONLY | O_CLOEXEC);
    }
    if (self->data < 0)
        return FAIL_ERRNO(errno, "%s", path);
    const int error = lock_byte(self->data, BYTE_PRESENCE, F_RDLCK, false);
    if (error == EAGAIN || (!error && !file_has_name(self->data, path)))
        return LOCKS_TRY_AGAIN;
    return lock_status(error, path);
}

/* A new lock file serves the same users as the database. A process that may only read makes none,
 * since the owner might not be able to use it. */
static int open_table(file_locks *self, const char *path, const struct stat *data)
{
    if (!self->write_error)
        self->table = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (self->table >= 0) {
        /* Only root may give a file away. The others can still share it through its group. */
        const bool grouped = fchown(self->table, data->st_uid, data->st_gid) == 0 ||
                             fchown(self->table, (uid_t)-1, data->st_gid) == 0;
        fchmod(self->table, (data->st_mode & (grouped ? 0666 : 0606)) | 0600);
    } else if (self->write_error || errno == EEXIST) {
        self->table = open(path, O_RDWR | O_CLOEXEC);
    }
    struct stat facts;
    if (self->table < 0 || fstat(self->table, &facts) != 0)
        return errno;
    /* LMDB writes to it through a map, where a full disk would be a SIGBUS. */
    if (facts.st_blocks * 512 < LOCK_FILE_SIZE && fallocate(self->table, 0, 0, LOCK_FILE_SIZE) != 0)
        return errno == EOPNOTSUPP ? 0 : errno;
    return 0;
}

/* Locks the byte of `file` that stands for its partner's inode. A lock on any other such byte is
 * that of a process that has paired the file differently. */
static int claim(int file, const struct stat *partner)
{
    const int64_t own = FIRST_CLAIM + 1 + (int64_t)(partner->st_ino % CLAIM_COUNT);
    struct flock below = {.l_type = F_WRLCK, .l_start = FIRST_CLAIM, .l_len = own - FIRST_CLAIM};
    struct flock above = {.l_type = F_WRLCK, .l_start = own + 1};
    const int error = lock_byte(file, own, F_RDLCK, false);
    if (error || fcntl(file, F_OFD_GETLK, &below) != 0 || fcntl(file, F_OFD_GETLK, &above) != 0)
        return error ? error : errno;
    return below.l_type == F_UNLCK && above.l_type == F_UNLCK ? 0 : EAGAIN;
}

static status pair(file_locks *self, const char *path, const struct stat *data)
{
    struct stat table;
    if (fstat(self->table, &table) != 0)
        return lock_status(errno, path);
    /* One process opens at a time, so none meets a table that a killed one has half set up. */
    TRY(lock_status(lock_byte(self->table, BYTE_GATE, F_WRLCK, true), path));
    int error = claim(self->table, data);
    if (error == EAGAIN)
        return FAIL(STATUS_BUSY,
                    "%s: a process still has the database open that had this name before; close "
                    "it, or delete %s" LOCK_FILE_SUFFIX,
                    path, path);
    if (!error && (error = claim(self->data, &table)) == EAGAIN)
        return FAIL(STATUS_BUSY,
                    "%s: a process has the database open under another name, or with a lock file "
                    "that has since been deleted; close it first",
                    path);
    return lock_status(error, path);
}

status locks_open_table(file_locks *self, const char *path)
{
    char name[PATH_MAX + sizeof LOCK_FILE_SUFFIX];
    struct stat data;
    snprintf(name, sizeof name, "%s" LOCK_FILE_SUFFIX, path);
    if (fstat(self->data, &data) != 0)
        return FAIL_ERRNO(errno, "%s", path);
    const int error = open_table(self, name, &data);
    if (!error)
        return pair(self, path, &data);
    close_file(&self->table);
    if (!denies_writing(error) && error != ENOENT && error != ENOSPC && error != EDQUOT &&
        error != EFBIG)
        return FAIL_ERRNO(error, "%s", name);
    self->write_error = self->write_error ? self->write_error : error;
    return STATUS_OK;
}

/* A process loses LMDB's two locks when it closes any descriptor of the lock file, as a program
 * does that reads every file in the folder. Others would then take it for dead, and reuse the pages
 * of its snapshots. So each gets a double that stays. */
void locks_opened(file_locks *self)
{
    if (self->table < 0)
        return;
    fcntl(self->table, F_SETLK,
          &(struct flock){.l_type = F_RDLCK, .l_start = getpid(), .l_len = 1});
    lock_byte(self->table, getpid(), F_RDLCK, false);
    lock_byte(self->table, 0, F_RDLCK, false);
    lock_byte(self->table, BYTE_GATE, F_UNLCK, false);
}

status locks_check_writable(const file_locks *self, const char *path)
{
    if (!self->write_error)
        return STATUS_OK;
    const bool data_is_writable = (fcntl(self->data, F_GETFL) & O_ACCMODE) == O_RDWR;
    return FAIL_ERRNO(self->write_error, "cannot write to %s%s", path,
                      data_is_writable ? LOCK_FILE_SUFFIX : "");
}

status locks_take_alone(file_locks *self, const char *path)
{
    const int error = lock_byte(self->data, BYTE_PRESENCE, F_WRLCK, false);
    if (error == EAGAIN)
        return FAIL(STATUS_BUSY, "%s: another process has the database open", path);
    return lock_status(error, path);
}

/* Returns 0, or EAGAIN if another process has the byte, or another thread and it is wanted alone.
 */
static int try_to_hold(file_locks *self, int64_t byte, int type)
{
    pthread_mutex_lock(&self->mutex);
    int error = type == F_WRLCK ? EAGAIN : 0;
    if (self->holders[byte] == 0)
        error = self->data < 0 ? 0 : lock_byte(self->data, byte, type, false);
    self->holders[byte] += !error;
    pthread_mutex_unlock(&self->mutex);
    return error;
}

static void release(file_locks *self, int64_t byte)
{
    pthread_mutex_lock(&self->mutex);
    if (--self->holders[byte] == 0 && self->data >= 0)
        lock_byte(self->data, byte, F_UNLCK, false);
    pthread_mutex_unlock(&self->mutex);
}

/* The system's own wait cannot be cancelled without a signal, so this one polls. */
static status hold(file_locks *self, int64_t byte, int type, const pvdb_work *work,
                   const char *path)
{
    int error = try_to_hold(self, byte, type);
    if (error != EAGAIN)
        return lock_status(error, path);
    const bool announced = try_to_hold(self, BYTE_WAITING, F_RDLCK) == 0;
    status result = STATUS_OK;
    for (uint32_t polls = 1; result == STATUS_OK && error == EAGAIN; polls++) {
        usleep(MIN(polls, POLL_MICROSECONDS / FIRST_POLL) * FIRST_POLL);
        if (polls % POLLS_PER_REPORT == 0)
            result = work_report(work, 0, 0, "waiting for the database");
        if (result == STATUS_OK)
            error = try_to_hold(self, byte, type);
    }
    if (announced)
        release(self, BYTE_WAITING);
    return result == STATUS_OK ? lock_status(error, path) : result;
}

/* By any thread of any process. */
static bool is_held(file_locks *self, int64_t byte)
{
    struct flock range = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    pthread_mutex_lock(&self->mutex);
    const bool here = self->holders[byte] > 0;
    pthread_mutex_unlock(&self->mutex);
    return here || (self->data >= 0 && fcntl(self->data, F_OFD_GETLK, &range) == 0 &&
                    range.l_type != F_UNLCK);
}

bool locks_have_writer(file_locks *self)
{
    return is_held(self, BYTE_WRITER);
}

/* Those who wait already get one poll's head start, or a busy writer would never let them in. */
status locks_take_writer(file_locks *self, const pvdb_work *work, const char *path)
{
    if (is_held(self, BYTE_WAITING))
        usleep(POLL_MICROSECONDS + FIRST_POLL);
    return hold(self, BYTE_WRITER, F_WRLCK, work, path);
}

void locks_release_writer(file_locks *self)
{
    release(self, BYTE_WRITER);
}

/* A writer cannot see the snapshots of a process without the lock file, so the two take turns. */
static bool takes_turns(const file_locks *self, bool writing)
{
    return self->data >= 0 && (writing || self->table < 0);
}

status locks_begin_turn(file_locks *self, bool writing, const pvdb_work *work, const char *path)
{
    if (!takes_turns(self, writing))
        return STATUS_OK;
    return hold(self, BYTE_TURN, writing ? F_WRLCK : F_RDLCK, work, path);
}

void locks_end_turn(file_locks *self, bool writing)
{
    if (takes_turns(self, writing))
        release(self, BYTE_TURN);
}

void locks_close(file_locks *self)
{
    close_locked(&self->table);
    close_locked(&self->data);
}

void locks_disown(file_locks *self)
{
    close_file(&self->table);
    close_file(&self->data);
}
