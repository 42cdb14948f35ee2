/* The LMDB environment behind a database file, shared by all of a process's handles to it. */
#ifndef PIVOTDB_ENVIRONMENT_H
#define PIVOTDB_ENVIRONMENT_H

#include "db/pivotdb.h"
#include "db/storage/locks.h"
#include "db/storage/tables.h"

#include <lmdb.h>
#include <stdatomic.h>
#include <sys/types.h>

typedef struct environment {
    MDB_env *lmdb;
    MDB_dbi tables[TABLE_COUNT];
    char *path;
    file_locks locks;
    pid_t process;
    atomic_int writer;    /* the thread of this process that has a write transaction, or 0 */
    _Atomic off_t length; /* that the file was last seen to have */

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

/* For a file that only the caller knows of, and so neither locks nor syncs: makes empty tables in
 * it, or opens it for reading. Messages call it `name`. */
status environment_open_private(environment *out, const char *path, const char *name, bool create);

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

/* LMDB's transactions, with the locks that go with them. */
status environment_begin(MDB_txn **out, environment *shared, bool writing);
status environment_commit(environment *shared, MDB_txn *txn);
void environment_abort(environment *shared, MDB_txn *txn, bool writing);

/* Writes the last commit, without its free pages, to an empty file. Returns an LMDB code. */
int environment_copy(environment *shared, int file);

/* LMDB reports any write that stops half way as EIO. This gives the likelier errno, if any. */
int write_failure(int code, int file);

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
