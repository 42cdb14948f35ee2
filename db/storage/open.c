/* The public calls that open and close a database. A new one is built whole under a temporary name,
 * and then opened like any other, through the process's registry of environments. */
#include "db/storage/open.h"

#include "db/storage/atomic_file.h"
#include "db/storage/registry.h"
#include "db/storage/txn.h"

#include <stdlib.h>

static status build(const atomic_file *file, const schema *first, database_filler *fill,
                    void *context)
{
    environment fresh;
    status result = environment_create(&fresh, file->path, file->target);
    if (result == STATUS_OK)
        result = txn_initialise(&fresh, first);
    if (result == STATUS_OK && fill)
        result = fill(&(pvdb){&fresh, true}, context);
    environment_close(&fresh);
    return result;
}

/* Since a database is whole when it gets its name, an empty file can be reported as damaged. */
status database_create(const char *path, mode_t mode, const schema *first, database_filler *fill,
                       void *context)
{
    atomic_file file;
    status result = atomic_file_begin(&file, path, mode, false);
    if (result == STATUS_OK)
        result = build(&file, first, fill, context);
    if (result == STATUS_OK)
        result = atomic_file_publish(&file);
    atomic_file_end(&file);
    return result;
}

static status create(const char *path, const pvdb_settings *settings)
{
    stored_settings chosen;
    schema first;
    TRY(settings_from_public(&chosen, settings));
    schema_init(&first, &chosen);
    return database_create(path, 0666, &first, NULL, NULL);
}

static status attach(pvdb *db, const char *path, pvdb_open_mode mode, const pvdb_settings *settings,
                     const pvdb_work *work)
{
    if (mode == PVDB_OPEN_NEW)
        TRY(create(path, settings));
    status result = registry_acquire(&db->shared, path, work);
    if (result == STATUS_NOT_FOUND && mode == PVDB_OPEN_CREATE) {
        result = create(path, settings);
        if (result == STATUS_OK || result == STATUS_EXISTS)
            result = registry_acquire(&db->shared, path, work);
    }
    TRY(result);
    if (db->writable) {
        TRY(locks_check_writable(&db->shared->locks, path));
        atomic_file_sweep(db->shared->path);
    }
    /* A first snapshot finds out whether the settings can be read. */
    pvdb_txn *txn;
    TRY(txn_begin(&txn, db, TXN_SALVAGE, work));
    pvdb_txn_end(txn);
    return STATUS_OK;
}

pvdb_status pvdb_open_with(pvdb **out, const char *path, pvdb_open_mode mode,
                           const pvdb_settings *settings, const pvdb_work *work)
{
    *out = NULL;
    if (!path || !*path || (uint32_t)mode > PVDB_OPEN_NEW)
        return FAIL(STATUS_INVALID, "opening a database takes a path and one of the four modes");
    pvdb *const db = calloc(1, sizeof *db);
    if (!db)
        return FAIL_MEMORY();
    db->writable = mode != PVDB_OPEN_READ;
    const status result = attach(db, path, mode, settings, work);
    if (result == STATUS_OK)
        *out = db;
    else
        pvdb_close(db);
    return result;
}

pvdb_status pvdb_open(pvdb **out, const char *path, pvdb_open_mode mode,
                      const pvdb_settings *settings)
{
    return pvdb_open_with(out, path, mode, settings, NULL);
}

void pvdb_close(pvdb *db)
{
    if (db && db->shared)
        registry_release(db->shared);
    free(db);
}
