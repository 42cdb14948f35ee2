/* Opening LMDB environments, sizing their maps, and putting LMDB's failures into words. */
#include "db/storage/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The previews of LMDB 1.0 are numbered from 0.9.90. */
#define IS_LMDB_0_9(major, minor, patch) ((major) == 0 && (minor) == 9 && (patch) < 90)
#if !IS_LMDB_0_9(MDB_VERSION_MAJOR, MDB_VERSION_MINOR, MDB_VERSION_PATCH)
#error "pivotdb needs LMDB 0.9: LMDB 1.0 has another file format"
#endif

static const size_t GROWTH_LEAST = (size_t)1 << 20, GROWTH_MOST = (size_t)1 << 41;

/* The open environments that this process has written to. */
static atomic_uint writer_count;

/* LMDB reports any write that stops half way as EIO. This gives the likelier errno, if any. */
static int write_failure(int code, int file)
{
    enum { NEARLY_FULL = 1 << 20 };
    struct stat facts;
    struct rlimit limit;
    struct statvfs disk;
    if (code != EIO)
        return code;
    if (fstat(file, &facts) == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        (rlim_t)facts.st_size >= limit.rlim_cur)
        return EFBIG;
    return fstatvfs(file, &disk) == 0 && disk.f_bavail * disk.f_frsize < NEARLY_FULL ? ENOSPC : EIO;
}

status lmdb_failure(int code, const environment *shared)
{
    switch (code) {
    case ENOMEM:
        return FAIL_MEMORY();
    case MDB_READERS_FULL:
        return FAIL(STATUS_BUSY, "%s: all %d snapshots are in use", shared->path, MAX_READERS);
    case MDB_PANIC:
        return FAIL(STATUS_SYSTEM, "%s: an earlier write failed; open the database again",
                    shared->path);
    case MDB_TXN_FULL:
        return FAIL(STATUS_LIMIT, "%s: too many changes for one transaction", shared->path);
    case MDB_MAP_FULL:
    case MDB_MAP_RESIZED:
        return FAIL(STATUS_LIMIT,
                    "%s: the database has outgrown the address space that could be reserved for "
                    "it; commit in smaller steps, or open it again with a higher `ulimit -v`",
                    shared->path);
    default:
        if (code > 0)
            return FAIL_ERRNO(write_failure(code, environment_file(shared)), "%s", shared->path);
        return FAIL(STATUS_DAMAGED, "%s: the database is damaged (%s)", shared->path,
                    mdb_strerror(code));
    }
}

/* The map is only address space, but limits what one transaction can add. The nth database that is
 * written gets an nth of the most, so that thousands together take an eighth of the address space.
 */
static size_t growth_allowed(const environment *self, size_t length)
{
    struct rlimit space;
    const size_t growth = MAX(GROWTH_MOST / MAX(writer_count, 1), 2 * length);
    if (getrlimit(RLIMIT_AS, &space) != 0)
        return growth;
    const size_t left = space.rlim_cur - MIN(space.rlim_cur, length + self->lmdb_size);
    return MAX(MIN(growth, left / 8), GROWTH_LEAST);
}

static bool has_address_space(size_t size)
{
    void *const trial =
        mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, size) == 0;
}

/* With `resizing` held alone. LMDB unmaps before it maps, so the space is tried first. */
static int resize(environment *self, bool writing)
{
    MDB_envinfo last;
    mdb_env_info(self->lmdb, &last);
    const size_t length = (last.me_last_pgno + 1) * self->page_size;
    if (writing && self->growth == 0)
        writer_count++;
    size_t growth = writing ? growth_allowed(self, length) : MAX(length / 4, GROWTH_LEAST);
    size_t size;
    bool fits;
    /* Each size is tried once, since other threads' trials may take the space for a moment. */
    for (;; growth /= 2) {
        size = ROUND_UP(length + growth, GROWTH_LEAST);
        fits = size <= self->lmdb_size || has_address_space(size - self->lmdb_size);
        if (fits || growth <= GROWTH_LEAST)
            break;
    }
    self->growth = writing ? growth : self->growth;
    if (!fits || size <= self->lmdb_size)
        return fits ? MDB_SUCCESS : MDB_MAP_FULL;
    const int code = mdb_env_set_mapsize(self->lmdb, size);
    self->lmdb_size = code == MDB_SUCCESS ? size : 0;
    return code;
}

status environment_fit_map(environment *shared, bool writing)
{
    int code = MDB_SUCCESS;
    MDB_envinfo last;
    pthread_rwlock_wrlock(&shared->resizing);
    if (writing)
        shared->map_is_writers = true;
    /* A writer's map is large enough for any snapshot. */
    if (shared->lmdb_size && writing == shared->map_is_writers &&
        mdb_env_info(shared->lmdb, &last) == MDB_SUCCESS) {
        const size_t length = (last.me_last_pgno + 1) * shared->page_size;
        if ((writing && shared->growth == 0) ||
            length + (writing ? shared->growth / 2 : 0) > shared->lmdb_size)
            code = resize(shared, writing);
    }
    pthread_rwlock_unlock(&shared->resizing);
    return lmdb_status(code, shared);
}

/* LMDB enlarges the map to what the file needs. */
static status open_lmdb(environment *self, const char *path, unsigned flags)
{
    int major, minor, patch;
    mdb_version(&major, &minor, &patch);
    if (!IS_LMDB_0_9(major, minor, patch))
        return FAIL(STATUS_UNSUPPORTED,
                    "pivotdb needs LMDB 0.9, and was started with LMDB %d.%d.%d, which has another "
                    "file format",
                    major, minor, patch);
    MDB_envinfo map;
    MDB_stat pages;
    int code = mdb_env_create(&self->lmdb);
    if (!code && !(code = mdb_env_set_mapsize(self->lmdb, GROWTH_LEAST)) &&
        !(code = mdb_env_set_maxdbs(self->lmdb, TABLE_COUNT)) &&
        !(code = mdb_env_set_maxreaders(self->lmdb, MAX_READERS)) &&
        !(code = mdb_env_open(self->lmdb, path, MDB_NOSUBDIR | MDB_NOTLS | MDB_NORDAHEAD | flags,
                              0666)) &&
        !(code = mdb_env_info(self->lmdb, &map)) && !(code = mdb_env_stat(self->lmdb, &pages))) {
        self->lmdb_size = map.me_mapsize;
        self->page_size = pages.ms_psize;
        code = fcntl(environment_file(self), F_SETFD, FD_CLOEXEC) == 0 ? MDB_SUCCESS : errno;
    }
    if (code == ENOMEM)
        return FAIL(STATUS_NO_MEMORY, "%s: out of memory or address space to map it", self->path);
    return lmdb_status(code, self);
}

static void initialise(environment *out)
{
    *out = (environment){.locks = FILE_LOCKS_NONE,
                         .process = getpid(),
                         .resizing = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
}

status environment_open(environment *out, const char *path)
{
    initialise(out);
    /* Every path to the file must lead to the same lock file. */
    out->path = realpath(path, NULL);
    if (!out->path)
        return errno == ENOMEM ? FAIL_MEMORY() : FAIL_ERRNO(errno, "%s", path);
    TRY(locks_open_data(&out->locks, out->path));
    if (fstat(out->locks.data, &out->file) != 0)
        return FAIL_ERRNO(errno, "%s", out->path);
    out->length = out->file.st_size;
    if (out->length == 0)
        return FAIL(STATUS_DAMAGED, "%s: the file is empty: not a database, or a damaged one",
                    out->path);
    TRY(headers_check(&out->page_size, out->locks.data, out->path));
    TRY(locks_open_table(&out->locks, out->path));
    const bool lockless = out->locks.table < 0;
    TRY(open_lmdb(out, out->path,
                  (out->locks.write_error ? MDB_RDONLY : 0) | (lockless ? MDB_NOLOCK : 0)));
    if (lockless)
        return STATUS_OK;
    /* LMDB locks the byte of this process in its first snapshot. */
    MDB_txn *first;
    snapshot base = {0};
    const status result = environment_begin(&first, &base, out, false, NULL);
    environment_end(out, first, &base, false);
    TRY(result);
    locks_opened(&out->locks);
    mdb_reader_check(out->lmdb, NULL);
    return STATUS_OK;
}

status environment_create(environment *out, const char *path, const char *name)
{
    initialise(out);
    out->path = strdup(name);
    return out->path ? open_lmdb(out, path, MDB_NOLOCK | MDB_NOSYNC) : FAIL_MEMORY();
}

/* What was inherited through fork() is left alone: closing it would release locks that this process
 * may since have taken on the same file. */
void environment_close(environment *self)
{
    if (self->process == getpid()) {
        mdb_env_close(self->lmdb);
        locks_close(&self->locks);
        writer_count -= self->growth > 0;
    }
    mapping_release(self->map);
    directory_set_release(self->directories);
    free(self->path);
}
