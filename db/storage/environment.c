/* Opening LMDB environments, and what must be known of a file before LMDB may touch it. */
#include "db/storage/environment.h"

#include "db/storage/child.h"
#include "db/storage/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const size_t GROWTH_LEAST = (size_t)1 << 20, GROWTH_MOST = (size_t)1 << 42;

static char format_key[] = "format";

int write_failure(int code, int file)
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
                    "it; open it again, with a higher `ulimit -v` if there is one",
                    shared->path);
    default:
        if (code > 0)
            return FAIL_ERRNO(write_failure(code, environment_file(shared)), "%s", shared->path);
        return FAIL(STATUS_DAMAGED, "%s: the database is damaged (%s)", shared->path,
                    mdb_strerror(code));
    }
}

/* The map is only address space. Resizing it would move it under running snapshots, so it has room
 * from the start for all that the file could grow, unless address space is rationed. */
static size_t room_to_grow(const char *path, size_t length)
{
    struct statvfs disk;
    struct rlimit space;
    size_t room = GROWTH_MOST;
    if (statvfs(path, &disk) == 0 && disk.f_blocks > 0)
        room = MIN(room, 2 * (size_t)disk.f_blocks * disk.f_frsize);
    room = MAX(room, length);
    if (getrlimit(RLIMIT_AS, &space) == 0)
        room = MIN(room, (space.rlim_cur - MIN(space.rlim_cur, length)) / 3);
    return MAX(room, GROWTH_LEAST);
}

static int open_lmdb_with_map(environment *self, const char *path, unsigned flags, size_t size)
{
    int code = mdb_env_create(&self->lmdb);
    if (code != MDB_SUCCESS)
        return code;
    if (!(code = mdb_env_set_mapsize(self->lmdb, size)) &&
        !(code = mdb_env_set_maxdbs(self->lmdb, TABLE_COUNT)) &&
        !(code = mdb_env_set_maxreaders(self->lmdb, MAX_READERS)) &&
        !(code = mdb_env_open(self->lmdb, path, MDB_NOSUBDIR | MDB_NOTLS | flags, 0666)) &&
        fcntl(environment_file(self), F_SETFD, FD_CLOEXEC) != 0)
        code = errno;
    if (code != MDB_SUCCESS) {
        mdb_env_close(self->lmdb);
        self->lmdb = NULL;
    }
    return code;
}

static status open_lmdb(environment *self, const char *path, unsigned flags)
{
    const size_t length = (size_t)self->length;
    int code = ENOMEM;
    for (size_t room = room_to_grow(path, length); code == ENOMEM && room >= GROWTH_LEAST;
         room /= 2)
        code = open_lmdb_with_map(self, path, flags, ROUND_UP(length + room, GROWTH_LEAST));
    if (code == ENOMEM)
        return FAIL(STATUS_NO_MEMORY, "%s: out of memory or address space to map its %zu bytes",
                    self->path, length);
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
    TRY(environment_begin(&txn, self, create));
    status result = STATUS_OK;
    for (table which = TABLE_META; result == STATUS_OK && which < TABLE_COUNT; which++) {
        const int code = mdb_dbi_open(txn, table_name(which),
                                      (table_has_integer_keys(which) ? MDB_INTEGERKEY : 0) |
                                          (create ? MDB_CREATE : 0),
                                      &self->tables[which]);
        if (code == MDB_NOTFOUND && (int)which >= FORMAT_1_TABLES)
            continue;
        result = code < 0 ? not_a_database(self->path) : lmdb_status(code, self);
        if (result == STATUS_OK && which == TABLE_META)
            result = create ? write_format(self, txn) : check_format(self, txn);
    }
    if (result != STATUS_OK) {
        environment_abort(self, txn, create);
        return result;
    }
    /* Only a commit, of a snapshot too, keeps the tables open. */
    self->writer = 0;
    result = lmdb_status(mdb_txn_commit(txn), self);
    locks_end_turn(&self->locks, create);
    return result;
}

static status cut_short(const environment *self)
{
    return FAIL(STATUS_DAMAGED, "%s: the database is damaged: the file is cut short", self->path);
}

/* The page size in one of the two headers, or 0 if that is not one. */
static uint32_t header_page_size(int file, off_t offset)
{
    enum { MAGIC_AT = 16, PAGE_SIZE_AT = 40, LEAST_PAGE = 512, GREATEST_PAGE = 32768 };
    static const uint32_t lmdb_magic = 0xBEEFC0DE;
    uint8_t head[PAGE_SIZE_AT + sizeof(uint32_t)];
    if (pread(file, head, sizeof head, offset) != sizeof head ||
        load_u32(head + MAGIC_AT) != lmdb_magic)
        return 0;
    const uint32_t size = load_u32(head + PAGE_SIZE_AT);
    return size >= LEAST_PAGE && size <= GREATEST_PAGE && !(size & (size - 1)) ? size : 0;
}

/* LMDB would turn an empty file into a new database, leave a lock file beside a foreign one, and
 * divide by whatever page size it reads. */
static status check_headers(environment *self)
{
    const int file = self->locks.data;
    if (fstat(file, &self->file) != 0)
        return FAIL_ERRNO(errno, "%s", self->path);
    self->length = self->file.st_size;
    if (self->length == 0)
        return FAIL(STATUS_DAMAGED, "%s: the file is empty: not a database, or a damaged one",
                    self->path);
    const uint32_t page = header_page_size(file, 0);
    if (page && self->length < 2 * (off_t)page)
        return cut_short(self);
    return page && header_page_size(file, page) == page ? STATUS_OK : not_a_database(self->path);
}

static status open_files(environment *self, const char *path)
{
    *self = (environment){.locks = FILE_LOCKS_NONE, .process = getpid()};
    /* Every path to the file must lead to the same lock file. */
    self->path = realpath(path, NULL);
    if (!self->path)
        return errno == ENOMEM ? FAIL_MEMORY() : FAIL_ERRNO(errno, "%s", path);
    TRY(locks_open_data(&self->locks, self->path));
    TRY(check_headers(self));
    TRY(locks_open_table(&self->locks, self->path));
    TRY(open_lmdb(self, self->path,
                  (self->locks.write_error ? MDB_RDONLY : 0) |
                      (self->locks.table < 0 ? MDB_NOLOCK : 0)));
    MDB_txn *first;
    TRY(environment_begin(&first, self, false));
    environment_abort(self, first, false);
    locks_opened(&self->locks);
    mdb_reader_check(self->lmdb, NULL);
    return STATUS_OK;
}

static status judge_short_file(const child *self, void *path)
{
    (void)self;
    environment own;
    TRY(open_files(&own, path));
    return pages_check_end(&own);
}

/* Only the list of free pages tells a healthy short file from one that was cut, and that list may
 * itself lie past the end. */
static status check_length(environment *self)
{
    if (!pages_missing(self))
        return STATUS_OK;
    const status result = child_run(judge_short_file, NULL, self->path);
    if (result == STATUS_OK && !self->locks.write_error)
        pages_extend(self);
    return result == STATUS_DAMAGED || result == CHILD_CRASHED ? cut_short(self) : result;
}

status environment_open(environment *out, const char *path)
{
    TRY(open_files(out, path));
    TRY(check_length(out));
    return open_tables(out, false);
}

status environment_open_private(environment *out, const char *path, const char *name, bool create)
{
    struct stat facts;
    *out = (environment){.path = strdup(name), .locks = FILE_LOCKS_NONE, .process = getpid()};
    if (!out->path)
        return FAIL_MEMORY();
    out->length = stat(path, &facts) == 0 ? facts.st_size : 0;
    TRY(open_lmdb(out, path, MDB_NOLOCK | (create ? MDB_NOSYNC : MDB_RDONLY)));
    return open_tables(out, create);
}

/* What was inherited through fork() is left alone: closing it would release locks that this process
 * may since have taken on the same file. */
void environment_close(environment *self)
{
    if (self->process == getpid()) {
        mdb_env_close(self->lmdb);
        locks_close(&self->locks);
    }
    free(self->path);
}
