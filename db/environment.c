/* Opening LMDB environments.
 *
 * LMDB's locks are POSIX record locks, which a process loses as soon as it closes any descriptor of
 * the lock file. A second environment on the same file would thus break the first, so there is one
 * for each file, found by device and inode. */
#include "db/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { MAX_READERS = 4096 };

static const size_t MAP_LEAST = (size_t)16 << 20, MAP_MOST = (size_t)1 << 42;

static const struct {
    const char *name;
    unsigned flags;
} tables[TABLE_COUNT] = {
    [TABLE_META] = {"meta", 0},
    [TABLE_NAMES] = {"names", 0},
    [TABLE_OBJECTS] = {"objects", MDB_INTEGERKEY},
    [TABLE_VIEWS] = {"views", MDB_INTEGERKEY},
    [TABLE_SHAPES] = {"shapes", MDB_INTEGERKEY},
    [TABLE_BLOCKS] = {"blocks", MDB_INTEGERKEY},
    [TABLE_ROOM] = {"room", MDB_INTEGERKEY},
    [TABLE_CONTENTS] = {"contents", 0},
    [TABLE_SOURCES] = {"sources", 0},
    [TABLE_REFERENCES] = {"references", 0},
};

static char format_key[] = "format";

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static environment *registry;

const char *table_name(table which)
{
    return tables[which].name;
}

status lmdb_failure(int code, const environment *shared)
{
    switch (code) {
    case ENOMEM:
        return FAIL_MEMORY();
    case MDB_READERS_FULL:
        return FAIL(STATUS_BUSY, "%s: all %d snapshots are in use", shared->path, MAX_READERS);
    case MDB_TXN_FULL:
        return FAIL(STATUS_LIMIT, "%s: too many changes for one transaction", shared->path);
    case MDB_MAP_FULL:
    case MDB_MAP_RESIZED:
        return FAIL(STATUS_LIMIT,
                    "%s: the database has outgrown the address space that could be reserved for "
                    "it; open it again, with a higher `ulimit -v` if there is one",
                    shared->path);
    default:
        if (code > 0)
            return FAIL_ERRNO(code, "%s", shared->path);
        return FAIL(STATUS_DAMAGED, "%s: the database is damaged (%s)", shared->path,
                    mdb_strerror(code));
    }
}

/* The map is only address space. Resizing it would move it under running snapshots, so it is as
 * large from the start as the file could become. */
static size_t map_size(const char *path, size_t file_size)
{
    struct statvfs disk;
    struct rlimit space;
    size_t size = MAP_MOST;
    if (statvfs(path, &disk) == 0 && disk.f_blocks > 0)
        size = MIN(size, 2 * (size_t)disk.f_blocks * disk.f_frsize);
    size = MAX(size, 2 * file_size);
    if (getrlimit(RLIMIT_AS, &space) == 0)
        size = MIN(size, space.rlim_cur / 2);
    return ROUND_UP(MAX(size, file_size + 1), MAP_LEAST);
}

static int open_lmdb_with_map(environment *self, unsigned flags, size_t size)
{
    mdb_filehandle_t file;
    int code = mdb_env_create(&self->lmdb);
    if (code != MDB_SUCCESS)
        return code;
    if (!(code = mdb_env_set_mapsize(self->lmdb, size)) &&
        !(code = mdb_env_set_maxdbs(self->lmdb, TABLE_COUNT)) &&
        !(code = mdb_env_set_maxreaders(self->lmdb, MAX_READERS)) &&
        !(code = mdb_env_open(self->lmdb, self->path, MDB_NOSUBDIR | MDB_NOTLS | flags, 0666)) &&
        !(code = mdb_env_get_fd(self->lmdb, &file)) && fcntl(file, F_SETFD, FD_CLOEXEC) != 0)
        code = errno;
    if (code != MDB_SUCCESS) {
        mdb_env_close(self->lmdb);
        self->lmdb = NULL;
    }
    return code;
}

static status open_lmdb(environment *self, unsigned flags, size_t file_size)
{
    size_t size = map_size(self->path, file_size);
    int code;
    while ((code = open_lmdb_with_map(self, flags, size)) == ENOMEM &&
           size / 2 >= file_size + MAP_LEAST)
        size = ROUND_UP(size / 2, MAP_LEAST);
    return lmdb_status(code, self);
}

static status not_a_database(const char *path)
{
    return FAIL(STATUS_DAMAGED, "%s: not a pivotdb database, or a damaged one", path);
}

/* The version has no checksum, since it must be readable whatever later formats do. */
static status check_format(const environment *self, MDB_txn *txn)
{
    MDB_val key = {sizeof format_key - 1, format_key}, value;
    if (mdb_get(txn, self->tables[TABLE_META], &key, &value) != MDB_SUCCESS ||
        value.mv_size != sizeof(uint32_t) || load_u32(value.mv_data) == 0)
        return not_a_database(self->path);
    if (load_u32(value.mv_data) > FORMAT_VERSION)
        return FAIL(STATUS_INCOMPATIBLE,
                    "%s: the database has format %u, and this version of pivotdb reads up to "
                    "format %d; upgrade pivotdb",
                    self->path, load_u32(value.mv_data), FORMAT_VERSION);
    return STATUS_OK;
}

static status write_format(const environment *self, MDB_txn *txn)
{
    uint32_t version = FORMAT_VERSION;
    MDB_val key = {sizeof format_key - 1, format_key}, value = {sizeof version, &version};
    return lmdb_status(mdb_put(txn, self->tables[TABLE_META], &key, &value, 0), self);
}

static status open_tables(environment *self, bool create)
{
    MDB_txn *txn;
    TRY(lmdb_status(mdb_txn_begin(self->lmdb, NULL, create ? 0 : MDB_RDONLY, &txn), self));
    status result = STATUS_OK;
    for (table which = TABLE_META; result == STATUS_OK && which < TABLE_COUNT; which++) {
        const int code =
            mdb_dbi_open(txn, tables[which].name, tables[which].flags | (create ? MDB_CREATE : 0),
                         &self->tables[which]);
        result = code < 0 ? not_a_database(self->path) : lmdb_status(code, self);
        if (result == STATUS_OK && which == TABLE_META)
            result = create ? write_format(self, txn) : check_format(self, txn);
    }
    if (result == STATUS_OK)
        return lmdb_status(mdb_txn_commit(txn), self);
    mdb_txn_abort(txn);
    return result;
}

/* LMDB would turn an empty file into a new database, and leave a lock file beside a foreign one. */
static status check_file(const char *path, const struct stat *facts)
{
    enum { MAGIC_OFFSET = 16 };
    static const uint32_t lmdb_magic = 0xBEEFC0DE;
    if (!S_ISREG(facts->st_mode))
        return FAIL(STATUS_DAMAGED, "%s: not a pivotdb database but a %s", path,
                    S_ISDIR(facts->st_mode) ? "folder" : "special file");
    if (facts->st_size == 0)
        return FAIL(STATUS_DAMAGED, "%s: the file is empty: not a database, or a damaged one",
                    path);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAIL_ERRNO(errno, "%s", path);
    uint32_t magic = 0;
    const ssize_t count = pread(file, &magic, sizeof magic, MAGIC_OFFSET);
    close(file);
    return count == sizeof magic && magic == lmdb_magic ? STATUS_OK : not_a_database(path);
}

static status open_existing(environment *self, const char *path, const struct stat *facts)
{
    TRY(check_file(path, facts));
    /* Every path to the file must lead to the same lock file. */
    self->path = realpath(path, NULL);
    if (!self->path)
        return errno == ENOMEM ? FAIL_MEMORY() : FAIL_ERRNO(errno, "%s", path);
    self->write_error = faccessat(AT_FDCWD, self->path, W_OK, AT_EACCESS) == 0 ? 0 : errno;
    TRY(open_lmdb(self, self->write_error ? MDB_RDONLY : 0, (size_t)facts->st_size));
    mdb_reader_check(self->lmdb, NULL);
    return open_tables(self, false);
}

/* An environment inherited through fork() is left alone: closing it would release locks that this
 * process may since have taken on the same file. */
static void discard(environment *self)
{
    if (self->process == getpid())
        mdb_env_close(self->lmdb);
    free(self->path);
    free(self);
}

static status find_or_open(environment **out, const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return errno == ENOENT ? FAIL(STATUS_NOT_FOUND, "%s: there is no such database", path)
                               : FAIL_ERRNO(errno, "%s", path);
    for (*out = registry; *out; *out = (*out)->next)
        if ((*out)->device == facts.st_dev && (*out)->inode == facts.st_ino &&
            (*out)->process == getpid())
            return STATUS_OK;
    environment *const self = malloc(sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    *self = (environment){
        .process = getpid(), .device = facts.st_dev, .inode = facts.st_ino, .next = registry};
    const status result = open_existing(self, path, &facts);
    if (result == STATUS_OK)
        *out = registry = self;
    else
        discard(self);
    return result;
}

status environment_acquire(environment **out, const char *path)
{
    pthread_mutex_lock(&registry_lock);
    const status result = find_or_open(out, path);
    if (result == STATUS_OK)
        (*out)->handles++;
    pthread_mutex_unlock(&registry_lock);
    return result;
}

void environment_release(environment *shared)
{
    pthread_mutex_lock(&registry_lock);
    if (--shared->handles == 0) {
        environment **link = &registry;
        while (*link != shared)
            link = &(*link)->next;
        *link = shared->next;
        discard(shared);
    }
    pthread_mutex_unlock(&registry_lock);
}

status environment_create(environment *out, const char *path)
{
    *out = (environment){.path = strdup(path), .process = getpid()};
    if (!out->path)
        return FAIL_MEMORY();
    TRY(open_lmdb(out, MDB_NOLOCK, 0));
    return open_tables(out, true);
}
