/* The LMDB environment behind a database file, shared by all of a process's handles to it.
 *
 * LMDB makes the changes, and keeps the pages of a snapshot from being used again. Reading is done
 * by btree.c, through a map of its own. */
#ifndef PIVOTDB_ENVIRONMENT_H
#define PIVOTDB_ENVIRONMENT_H

#include "db/pivotdb.h"
#include "db/storage/locks.h"
#include "db/storage/snapshot.h"

#include <lmdb.h>
#include <stdatomic.h>
#include <sys/types.h>

typedef struct environment {
    MDB_env *lmdb;
    char *path;
    file_locks locks;
    pid_t process;
    uint32_t page_size;
    atomic_int writer;          /* the thread of this process that has a write transaction, or 0 */
    _Atomic off_t length;       /* that the file was last seen to have */
    _Atomic uint64_t accounted; /* the last commit whose list of free pages is known to be sound */

    /* Held alone to resize LMDB's map, and shared to begin a snapshot. */
    pthread_rwlock_t resizing;
    atomic_bool map_is_writers; /* a thread is writing, or about to, and only it may resize */
    size_t lmdb_size;           /* of that map; 0 once it has been lost */
    size_t growth;              /* that it was last given for writing, or 0 */

    /* These are under `lock`. */
    pthread_mutex_t lock;
    mapping *map;
    directory_set *directories; /* of the commit that was last read */
    uint32_t generation;        /* of what has been verified; see btree.h */
    time_t generation_began;
    /* The file as the last transaction found it. */
    struct timespec modified;
    uint64_t last_commit;
    bool being_written;

    /* The registry's. */
    struct stat file;
    uint32_t handles;
    bool alone;
    struct environment *next;
} environment;

struct pvdb {
    environment *shared;
    bool writable;
};

/* environment_close follows each of these two, whatever it returns. The first may return
 * LOCKS_TRY_AGAIN, and is for the registry. */
status environment_open(environment *out, const char *path);

/* For an empty file that only the caller knows of, and so neither locks nor syncs. Messages call it
 * `name`. */
status environment_create(environment *out, const char *path, const char *name);

void environment_close(environment *self);

static inline int environment_file(const environment *shared)
{
    mdb_filehandle_t file = -1;
    mdb_env_get_fd(shared->lmdb, &file);
    return file;
}

/* Fails in a forked child. */
status environment_check_process(const environment *shared);

/* Fails if the file has shrunk, or is to be written and has been deleted. */
status environment_check_file(struct stat *facts, environment *shared, bool writing);

/* Makes LMDB's map as large as the file, and for a writer gives it space to grow. The map is then
 * the writer's, whatever this returns. */
status environment_fit_map(environment *shared, bool writing);

/* LMDB's transactions, with the locks that go with them. `base` is set to the commit that they
 * start from, and is released by environment_end, which follows whatever happens. `work` may be
 * NULL, or cancels the wait for a lock. */
status environment_begin(MDB_txn **out, snapshot *base, environment *shared, bool writing,
                         const pvdb_work *work);
status environment_commit(environment *shared, MDB_txn **txn);
void environment_end(environment *shared, MDB_txn *txn, snapshot *base, bool writing);

/* Later transactions test every checksum again. */
void environment_forget_verified(environment *shared);

/* The failure that an LMDB return code stands for. */
status lmdb_failure(int code, const environment *shared);

static inline status lmdb_status(int code, const environment *shared)
{
    if (code == MDB_SUCCESS)
        return STATUS_OK;
    const status failure = lmdb_failure(code, shared);
    return failure != STATUS_OK ? failure : STATUS_SYSTEM;
}

#endif
