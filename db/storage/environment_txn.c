/* Beginning and ending LMDB's transactions: their locks, and the commit that each one sees. */
#include "db/storage/environment.h"

#include <errno.h>
#include <fcntl.h>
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

void environment_forget_verified(environment *shared)
{
    pthread_mutex_lock(&shared->lock);
    shared->generation++;
    pthread_mutex_unlock(&shared->lock);
}

/* Whether something other than a writer has changed the file since the last look. */
static bool was_tampered_with(environment *shared, const struct stat *facts, uint64_t commit)
{
    const bool same_commit = commit == shared->last_commit, was_at_rest = !shared->being_written;
    if (same_commit && was_at_rest &&
        memcmp(&facts->st_mtim, &shared->modified, sizeof facts->st_mtim) == 0)
        return false;
    struct stat now = *facts;
    shared->being_written = locks_have_writer(&shared->locks);
    fstat(environment_file(shared), &now);
    shared->modified = now.st_mtim;
    shared->last_commit = commit;
    return same_commit && was_at_rest && !shared->being_written;
}

/* With the lock held. Checksums are also tested again now and then, since the file's pages may have
 * been read from the disk anew. */
static void age_generation(environment *shared, const struct stat *facts, uint64_t commit)
{
    enum { TRUSTED_SECONDS = 600 };
    const time_t now = time(NULL);
    if (was_tampered_with(shared, facts, commit) ||
        now - shared->generation_began > TRUSTED_SECONDS) {
        shared->generation++;
        shared->generation_began = now;
    }
}

/* Gives the snapshot a map of the whole file. */
static status attach_map(snapshot *base, environment *shared, const struct stat *facts,
                         uint64_t commit)
{
    const size_t length = (size_t)facts->st_size;
    mapping_release(base->map);
    pthread_mutex_lock(&shared->lock);
    if (!shared->map || shared->map->size < length) {
        mapping_release(shared->map);
        shared->map = mapping_create(environment_file(shared), length, shared->page_size);
    }
    age_generation(shared, facts, commit);
    base->map = shared->map;
    if (base->map) {
        base->map->users++;
        base->pages = (page_file){base->map->bytes, length / shared->page_size, shared->page_size,
                                  shared->generation, base->map->verified};
    }
    pthread_mutex_unlock(&shared->lock);
    if (!base->map)
        return FAIL(STATUS_NO_MEMORY, "%s: out of memory or address space to map its %zu bytes",
                    shared->path, length);
    return STATUS_OK;
}

static const header *header_of(const snapshot *base, uint64_t commit)
{
    return (const header *)(base->pages.bytes + commit % 2 * base->pages.size);
}

/* A writer adds pages to the file before it counts them, so `facts` may be out of date. */
static status read_header(snapshot *base, environment *shared, struct stat *facts, uint64_t commit)
{
    base->path = shared->path;
    TRY(attach_map(base, shared, facts, commit));
    base->head = *header_of(base, commit);
    if (base->head.roots.last_page >= base->pages.count) {
        TRY(environment_check_file(facts, shared, false));
        TRY(attach_map(base, shared, facts, commit));
    }
    base->pages.count = MIN(base->pages.count, base->head.roots.last_page + 1);
    return STATUS_OK;
}

/* Returns an LMDB code. */
static int try_to_begin(MDB_txn **out, environment *shared, bool writing)
{
    if (writing)
        return shared->lmdb_size ? mdb_txn_begin(shared->lmdb, NULL, 0, out) : MDB_MAP_FULL;
    pthread_rwlock_rdlock(&shared->resizing);
    int code =
        shared->lmdb_size ? mdb_txn_begin(shared->lmdb, NULL, MDB_RDONLY, out) : MDB_MAP_FULL;
    if (code == MDB_READERS_FULL && mdb_reader_check(shared->lmdb, NULL) == MDB_SUCCESS)
        code = mdb_txn_begin(shared->lmdb, NULL, MDB_RDONLY, out);
    pthread_rwlock_unlock(&shared->resizing);
    return code;
}

static status begin_lmdb(MDB_txn **out, environment *shared, bool writing)
{
    int code;
    while ((code = try_to_begin(out, shared, writing)) == MDB_MAP_RESIZED)
        TRY(environment_fit_map(shared, writing));
    if (code == EAGAIN)
        return FAIL(STATUS_BUSY,
                    "%s: a process with the same id, in another container, has the database open",
                    shared->path);
    return lmdb_status(code, shared);
}

/* The commit after next overwrites the header that is read here. That cannot have begun unless the
 * next one's header is there, and a new snapshot would be of that. */
static status pin_commit(MDB_txn **out, snapshot *base, environment *shared, struct stat *facts)
{
    for (uint64_t earlier = UINT64_MAX;;) {
        TRY(begin_lmdb(out, shared, false));
        const uint64_t commit = mdb_txn_id(*out);
        if (commit == earlier)
            return STATUS_OK;
        TRY(read_header(base, shared, facts, commit));
#ifndef __SANITIZE_THREAD__ /* which has no fences */
        atomic_thread_fence(memory_order_acquire);
#endif
        if (header_of(base, commit + 1)->roots.commit <= commit &&
            base->head.roots.commit == commit)
            return STATUS_OK;
        earlier = commit;
        mdb_txn_abort(*out);
        *out = NULL;
    }
}

static status begin_reading(MDB_txn **out, snapshot *base, environment *shared,
                            const pvdb_work *work)
{
    struct stat facts;
    TRY(environment_check_file(&facts, shared, false));
    TRY(locks_begin_turn(&shared->locks, false, work, shared->path));
    const status result = pin_commit(out, base, shared, &facts);
    if (!*out)
        locks_end_turn(&shared->locks, false);
    TRY(result);
    pthread_mutex_lock(&shared->lock);
    base->directories =
        directory_set_share(&shared->directories, base->head.roots.commit, base->pages.generation);
    pthread_mutex_unlock(&shared->lock);
    return base->directories ? STATUS_OK : FAIL_MEMORY();
}

static void release_writer(environment *shared)
{
    shared->writer = 0;
    shared->map_is_writers = false;
    locks_release_writer(&shared->locks);
}

/* LMDB's own lock comes between the two of ours, as in a program that knows format 1 only. */
static status begin_writing(MDB_txn **out, snapshot *base, environment *shared,
                            const pvdb_work *work)
{
    if (shared->writer == gettid())
        return FAIL(STATUS_BUSY, "%s: this thread has a write transaction open already",
                    shared->path);
    TRY(locks_take_writer(&shared->locks, work, shared->path));
    struct stat facts;
    MDB_txn *txn = NULL;
    status result = environment_check_file(&facts, shared, true);
    if (result == STATUS_OK)
        result = environment_fit_map(shared, true);
    if (result == STATUS_OK)
        result = begin_lmdb(&txn, shared, true);
    if (result == STATUS_OK)
        result = locks_begin_turn(&shared->locks, true, work, shared->path);
    if (result != STATUS_OK) {
        mdb_txn_abort(txn);
        release_writer(shared);
        return result;
    }
    /* A killed reader keeps pages from being reused until this clears its slot. */
    mdb_reader_check(shared->lmdb, NULL);
    shared->writer = gettid();
    *out = txn;
    return read_header(base, shared, &facts, mdb_txn_id(txn) - 1);
}

status environment_begin(MDB_txn **out, snapshot *base, environment *shared, bool writing,
                         const pvdb_work *work)
{
    *out = NULL;
    TRY(environment_check_process(shared));
    TRY((writing ? begin_writing : begin_reading)(out, base, shared, work));
    const commit_roots *const roots = &base->head.roots;
    if (roots->commit != mdb_txn_id(*out) - writing)
        return FAIL(STATUS_DAMAGED, "%s: the database is damaged in its header", shared->path);
    TRY(snapshot_open(base));
    /* A writer takes its pages from the free list, and only that tells a healthy short file from
     * one that was cut. */
    if ((writing || base->pages.count <= roots->last_page) && shared->accounted != roots->commit) {
        TRY(snapshot_check_free_list(base));
        shared->accounted = roots->commit;
    }
    return STATUS_OK;
}

/* Extending the file to its last page leaves a short one rare. Unlike ftruncate, fallocate cannot
 * shorten it. Failures lose nothing. */
static void finish_commit(environment *shared, uint64_t commit)
{
    snapshot last = {0};
    struct stat facts;
    const int file = environment_file(shared);
    if (environment_check_file(&facts, shared, false) == STATUS_OK &&
        read_header(&last, shared, &facts, commit) == STATUS_OK &&
        last.head.roots.commit == commit && snapshot_open(&last) == STATUS_OK) {
        if (last.format > 1)
            snapshot_seal(&last, file);
        if (last.pages.count <= last.head.roots.last_page)
            fallocate(file, 0, (off_t)((last.head.roots.last_page + 1) * last.pages.size - 1), 1);
        shared->accounted = commit;
        pthread_mutex_lock(&shared->lock);
        shared->being_written = fstat(file, &facts) != 0;
        shared->modified = facts.st_mtim;
        pthread_mutex_unlock(&shared->lock);
    }
    mapping_release(last.map);
}

static void unlock(environment *shared, bool writing)
{
    locks_end_turn(&shared->locks, writing);
    if (writing)
        release_writer(shared);
}

status environment_commit(environment *shared, MDB_txn **txn)
{
    const uint64_t commit = mdb_txn_id(*txn);
    const int code = mdb_txn_commit(*txn);
    *txn = NULL;
    if (code == MDB_SUCCESS)
        finish_commit(shared, commit);
    unlock(shared, true);
    return lmdb_status(code, shared);
}

void environment_end(environment *shared, MDB_txn *txn, snapshot *base, bool writing)
{
    mapping_release(base->map);
    directory_set_release(base->directories);
    base->map = NULL;
    base->directories = NULL;
    /* After a fork, the reader slot or the writer's lock is still the parent's. */
    if (!txn || shared->process != getpid())
        return;
    mdb_txn_abort(txn);
    unlock(shared, writing);
}
