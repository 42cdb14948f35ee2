/* Backup and compaction: LMDB's compacting copy, made aside, read back, and only then given its
 * name. */
#include "db/storage/atomic_file.h"
#include "db/storage/registry.h"
#include "db/storage/table.h"

#include <errno.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef struct {
    pvdb_txn *txn;
    table which;
} reading;

static status verify_record(void *context, span key, span value)
{
    const reading *const self = context;
    return table_verify(self->txn, self->which, key, value);
}

static status verify_tables(environment *copied)
{
    reading self;
    TRY(pvdb_read_begin(&self.txn, &(pvdb){copied, false}));
    status result = STATUS_OK;
    for (self.which = TABLE_META + 1; result == STATUS_OK && self.which < TABLE_COUNT; self.which++)
        result = table_walk(self.txn, self.which, (span){0}, verify_record, &self);
    pvdb_txn_end(self.txn);
    return result;
}

/* Damage must not pass for a backup, nor grow by being copied over the only original. */
static status verify(const atomic_file *copy, const char *original)
{
    environment copied;
    status result = environment_open_private(&copied, copy->path, original, false);
    if (result == STATUS_OK)
        result = verify_tables(&copied);
    environment_close(&copied);
    return result;
}

static status copy_into(atomic_file *copy, environment *shared)
{
    const int code = environment_copy(shared, copy->file);
    if (code > 0 && code != ENOMEM)
        return FAIL_ERRNO(write_failure(code, copy->file), "cannot write %s",
                          copy->replacing ? copy->path : copy->target);
    TRY(lmdb_status(code, shared));
    TRY(verify(copy, shared->path));
    return atomic_file_publish(copy);
}

pvdb_status pvdb_backup(pvdb *db, const char *path)
{
    environment *const shared = db->shared;
    struct stat facts;
    TRY(environment_check_process(shared));
    TRY(environment_check_file(&facts, shared, false));
    atomic_file copy;
    /* The copy of a private database is private. */
    status result = atomic_file_begin(&copy, path, (facts.st_mode & 0666) | 0600, false);
    if (result == STATUS_OK)
        result = copy_into(&copy, shared);
    atomic_file_end(&copy);
    return result;
}

/* Without a list of its own, the copy must also lose the one that the folder may have given it. */
static bool copy_access_list(int to, int from)
{
    static const char name[] = "system.posix_acl_access";
    char list[8192];
    const ssize_t size = fgetxattr(from, name, list, sizeof list);
    if (size >= 0)
        return fsetxattr(to, name, list, (size_t)size, 0) == 0;
    return errno == EOPNOTSUPP ||
           (errno == ENODATA && (fremovexattr(to, name) == 0 || errno == ENODATA));
}

static status replace(atomic_file *copy, environment *shared)
{
    struct stat facts;
    TRY(environment_check_file(&facts, shared, true));
    if (facts.st_nlink > 1)
        return FAIL(STATUS_BUSY, "%s: the file has other hard links, which would keep the old one",
                    shared->path);
    if (fchown(copy->file, facts.st_uid, facts.st_gid) != 0 ||
        !copy_access_list(copy->file, shared->locks.data) ||
        fchmod(copy->file, facts.st_mode & 07777) != 0)
        return FAIL_ERRNO(errno, "%s: cannot give its owner and permissions to a new file",
                          shared->path);
    return copy_into(copy, shared);
}

/* Both files stay locked until the lock file is free. Whoever opens the database meanwhile thus
 * waits, finds the new file, and sets the lock file up afresh. */
pvdb_status pvdb_compact(const char *path)
{
    environment *shared;
    TRY(registry_acquire(&shared, path ? path : ""));
    atomic_file copy = {.file = -1};
    status result = locks_check_writable(&shared->locks, path);
    if (result == STATUS_OK)
        result = registry_take_alone(shared);
    if (result == STATUS_OK)
        result = atomic_file_begin(&copy, shared->path, 0600, true);
    if (result == STATUS_OK)
        result = replace(&copy, shared);
    registry_release(shared);
    atomic_file_end(&copy);
    return result;
}
