/* LMDB's transactions, with the locks and the looks at the file that go with them. */
#include "db/storage/environment.h"

#include "db/storage/pages.h"

#include <errno.h>
#include <unistd.h>

status environment_check_process(const environment *shared)
{
    if (shared->process != getpid())
        return FAIL(STATUS_INVALID, "%s: the handle was opened before a fork; open it again",
                    shared->path);
    return STATUS_OK;
}

/* Reading past the end of the map's file would be a SIGBUS, and a commit to a deleted one a loss.
 */
status environment_check_file(struct stat *facts, environment *shared, bool writing)
{
    const off_t before = shared->length;
    if (fstat(environment_file(shared), facts) != 0)
        return FAIL_ERRNO(errno, "%s", shared->path);
    if (facts->st_size < before)
        return FAIL(STATUS_DAMAGED, "%s: the file was cut short while it was open", shared->path);
    if (writing && facts->st_nlink == 0)
        return FAIL(STATUS_NOT_FOUND, "%s: the file was deleted or replaced while it was open",
                    shared->path);
    shared->length = facts->st_size;
    return STATUS_OK;
}

static int begin_reading(MDB_txn **out, environment *shared)
{
    int code = locks_begin_turn(&shared->locks, false);
    if (code != MDB_SUCCESS)
        return code;
    code = mdb_txn_begin(shared->lmdb, NULL, MDB_RDONLY, out);
    if (code == MDB_READERS_FULL && mdb_reader_check(shared->lmdb, NULL) == MDB_SUCCESS)
        code = mdb_txn_begin(shared->lmdb, NULL, MDB_RDONLY, out);
    if (code != MDB_SUCCESS)
        locks_end_turn(&shared->locks, false);
    return code;
}

static int begin_writing(MDB_txn **out, environment *shared)
{
    MDB_txn *txn;
    int code = mdb_txn_begin(shared->lmdb, NULL, 0, &txn);
    if (code != MDB_SUCCESS)
        return code;
    code = locks_begin_turn(&shared->locks, true);
    if (code != MDB_SUCCESS) {
        mdb_txn_abort(txn);
        return code;
    }
    /* A killed reader keeps pages from being reused until this clears its slot. */
    mdb_reader_check(shared->lmdb, NULL);
    shared->writer = gettid();
    *out = txn;
    return MDB_SUCCESS;
}

status environment_begin(MDB_txn **out, environment *shared, bool writing)
{
    *out = NULL;
    TRY(environment_check_process(shared));
    if (writing && shared->writer == gettid())
        return FAIL(STATUS_BUSY, "%s: this thread has a write transaction open already",
                    shared->path);
    struct stat facts;
    TRY(environment_check_file(&facts, shared, writing));
    const int code = writing ? begin_writing(out, shared) : begin_reading(out, shared);
    if (code == EAGAIN)
        return FAIL(STATUS_BUSY,
                    "%s: a process with the same id, in another container, has the database open",
                    shared->path);
    return lmdb_status(code, shared);
}

status environment_commit(environment *shared, MDB_txn *txn)
{
    shared->writer = 0;
    const int code = mdb_txn_commit(txn);
    if (code == MDB_SUCCESS)
        pages_extend(shared);
    locks_end_turn(&shared->locks, true);
    return lmdb_status(code, shared);
}

void environment_abort(environment *shared, MDB_txn *txn, bool writing)
{
    /* After a fork, the reader slot or the writer's lock is still the parent's. */
    if (!txn || shared->process != getpid())
        return;
    if (writing)
        shared->writer = 0;
    mdb_txn_abort(txn);
    locks_end_turn(&shared->locks, writing);
}

int environment_copy(environment *shared, int file)
{
    int code = locks_begin_turn(&shared->locks, false);
    if (code != MDB_SUCCESS)
        return code;
    code = mdb_env_copyfd2(shared->lmdb, file, MDB_CP_COMPACT);
    locks_end_turn(&shared->locks, false);
    return code;
}
