/* What LMDB's own locking leaves open: who has a database open, whether they agree on its lock
 * file, and readers that may not write to that file. docs/format.md lists the locks.
 *
 * They are locks of the open file description, which the system drops when their holder dies. */
#ifndef PIVOTDB_LOCKS_H
#define PIVOTDB_LOCKS_H

#include "base/bytes.h"
#include "db/pivotdb.h"

#include <pthread.h>
#include <sys/stat.h>

#define LOCK_FILE_SUFFIX "-lock"

enum { MAX_READERS = 4096 };

/* Not a failure: the file is being replaced, and is to be opened again by its name. */
enum { LOCKS_TRY_AGAIN = -2 };

/* The bytes of a database file that are locked. */
enum { BYTE_PRESENCE, BYTE_TURN, BYTE_BUILDER, BYTE_WRITER, BYTE_WAITING };

typedef struct {
    int data;        /* the database, or -1 if nobody else can know of it */
    int table;       /* its lock file, or -1 if this process cannot use that */
    int write_error; /* the errno that keeps this process from writing, or 0 */
    /* A lock on a byte is the whole process's, so its threads are counted, under `mutex`. */
    pthread_mutex_t mutex;
    uint32_t holders[BYTE_WAITING + 1];
} file_locks;

#define FILE_LOCKS_NONE                                                                            \
    {                                                                                              \
        .data = -1, .table = -1, .mutex = PTHREAD_MUTEX_INITIALIZER                                \
    }

/* `type` is F_RDLCK, F_WRLCK or F_UNLCK. Returns 0, or an errno value: EAGAIN if others have it. */
int lock_byte(int file, int64_t byte, int type, bool wait);

/* Unlocks first, since a forked child may still share the description. */
void close_locked(int *file);

static inline bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_has_name(int file, const char *path);

/* Opening takes three steps. Between the last two, LMDB opens the files and takes a snapshot. */
status locks_open_data(file_locks *self, const char *path);
status locks_open_table(file_locks *self, const char *path);
void locks_opened(file_locks *self);

status locks_check_writable(const file_locks *self, const char *path);

/* Fails with STATUS_BUSY if another process has the database open, and makes later ones wait. */
status locks_take_alone(file_locks *self, const char *path);

/* One writer at a time. This and the turn wait until `work`, which may be NULL, cancels them. */
status locks_take_writer(file_locks *self, const pvdb_work *work, const char *path);
void locks_release_writer(file_locks *self);
bool locks_have_writer(file_locks *self);

/* Around each transaction. */
status locks_begin_turn(file_locks *self, bool writing, const pvdb_work *work, const char *path);
void locks_end_turn(file_locks *self, bool writing);

void locks_close(file_locks *self);

/* In a forked child, lets go of the parent's locks without undoing them. */
void locks_disown(file_locks *self);

#endif
