/* Opening, creating and closing databases. */
#include "db/txn.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static status build_empty(const char *path, const recipe *settings)
{
    environment fresh;
    status result = environment_create(&fresh, path);
    if (result == STATUS_OK)
        result = txn_initialise(&fresh, settings);
    mdb_env_close(fresh.lmdb);
    free(fresh.path);
    return result;
}

static status sync_folder(char *path)
{
    const char *const name = dirname(path);
    const int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const status result =
        folder >= 0 && fsync(folder) == 0 ? STATUS_OK : FAIL_ERRNO(errno, "cannot sync %s", name);
    if (folder >= 0)
        close(folder);
    return result;
}

/* The database is built aside and then given its name. A file of that name is thus always whole,
 * and an empty one can be reported as damaged. */
static status create(const char *path, const pvdb_settings *settings)
{
    recipe chosen;
    TRY(recipe_from_settings(&chosen, settings));
    char aside[PATH_MAX];
    if (snprintf(aside, sizeof aside, "%s-new%d", path, gettid()) >= (int)sizeof aside)
        return FAIL_ERRNO(ENAMETOOLONG, "%s", path);
    const int file = open(aside, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return FAIL_ERRNO(errno, "cannot create %s", path);
    close(file);
    status result = build_empty(aside, &chosen);
    if (result == STATUS_OK && renameat2(AT_FDCWD, aside, AT_FDCWD, path, RENAME_NOREPLACE) != 0)
        result = errno == EEXIST ? FAIL(STATUS_EXISTS, "%s: the file exists already", path)
                                 : FAIL_ERRNO(errno, "cannot create %s", path);
    if (result == STATUS_OK)
        return sync_folder(aside);
    unlink(aside);
    return result;
}

static status attach(pvdb *db, const char *path, pvdb_open_mode mode, const pvdb_settings *settings)
{
    if (mode == PVDB_OPEN_NEW)
        TRY(create(path, settings));
    status result = environment_acquire(&db->shared, path);
    if (result == STATUS_NOT_FOUND && mode == PVDB_OPEN_CREATE) {
        result = create(path, settings);
        if (result == STATUS_OK || result == STATUS_EXISTS)
            result = environment_acquire(&db->shared, path);
    }
    TRY(result);
    if (db->writable && db->shared->write_error)
        return FAIL_ERRNO(db->shared->write_error, "cannot write to %s", path);
    /* A first snapshot finds out whether the settings can be read. */
    pvdb_txn *txn;
    TRY(txn_begin(&txn, db, TXN_SALVAGE));
    pvdb_txn_end(txn);
    return STATUS_OK;
}

pvdb_status pvdb_open(pvdb **out, const char *path, pvdb_open_mode mode,
                      const pvdb_settings *settings)
{
    *out = NULL;
    if (!path || !*path || (uint32_t)mode > PVDB_OPEN_NEW)
        return FAIL(STATUS_INVALID, "opening a database takes a path and one of the four modes");
    pvdb *const db = calloc(1, sizeof *db);
    if (!db)
        return FAIL_MEMORY();
    db->writable = mode != PVDB_OPEN_READ;
    const status result = attach(db, path, mode, settings);
    if (result == STATUS_OK)
        *out = db;
    else
        pvdb_close(db);
    return result;
}

void pvdb_close(pvdb *db)
{
    if (db && db->shared)
        environment_release(db->shared);
    free(db);
}
