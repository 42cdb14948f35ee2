/* Backup and compaction. The records are read, verified and stored in a new file, which gets its
 * name once it is whole. LMDB's own copy would carry over old bytes in the unused parts of pages.
 */
#include "db/objects/secondary.h"
#include "db/objects/source_codec.h"
#include "db/objects/sources.h"
#include "db/storage/atomic_file.h"
#include "db/storage/block_table.h"
#include "db/storage/registry.h"
#include "db/storage/table.h"

#include <errno.h>
#include <sys/xattr.h>
#include <unistd.h>

typedef struct {
    pvdb_txn *to, *from;
    table which;
} copier;

static status copy_record(void *context, span key, span value)
{
    const copier *const self = context;
    if (self->which == TABLE_BLOCKS)
        TRY(block_table_copy(self->to, self->from, load_u64(key.data), value));
    else if (self->which == TABLE_SOURCES && self->to->format > 1 && !source_is_packed(key, value))
        TRY(sources_append(self->to, key, value));
    else
        TRY(table_append(self->to, self->which, key, value));
    return table_bound_memory(self->to);
}

static status pass_over(void *context, span key, span value)
{
    (void)context, (void)key, (void)value;
    return STATUS_OK;
}

/* Tables that are written anew are still verified, so that no damage goes unreported. */
static status copy_tables(copier *self)
{
    const table_set renewed = TABLE_BIT(TABLE_FREE_BLOCKS) | TABLE_BIT(TABLE_TOMBSTONES) |
                              TABLE_BIT(TABLE_BLOCK_CHECKSUMS) | TABLE_BIT(TABLE_PATCHES) |
                              secondary_copied_tables();
    txn_stream(self->from);
    for (self->which = TABLE_META + 1; self->which < TABLE_COUNT; self->which++)
        TRY(table_walk(self->from, self->which, (span){0},
                       renewed & TABLE_BIT(self->which) ? pass_over : copy_record, self));
    return self->from->format == 1 ? STATUS_OK : secondary_copy(self->to, self->from);
}

static status copy_snapshot(environment *fresh, environment *shared)
{
    copier self = {0};
    environment_forget_verified(shared);
    TRY(pvdb_read_begin(&self.from, &(pvdb){shared, false}));
    status result = txn_begin_copy(&self.to, fresh, self.from);
    if (result == STATUS_OK)
        result = copy_tables(&self);
    pvdb_txn_end(self.from);
    if (result == STATUS_OK)
        return pvdb_txn_commit(self.to);
    pvdb_txn_end(self.to);
    return result;
}

static status copy_into(atomic_file *copy, environment *shared)
{
    environment fresh;
    status result =
        environment_create(&fresh, copy->path, copy->replacing ? copy->path : copy->target);
    if (result == STATUS_OK)
        result = copy_snapshot(&fresh, shared);
    environment_close(&fresh);
    return result == STATUS_OK ? atomic_file_publish(copy) : result;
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
    TRY(registry_acquire(&shared, path ? path : "", NULL));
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
