/* This database's shard: where its file is, which names belong to it, and when it may be written.
 *
 * The file is named after the database's OID and a random id in the table pivotdb.shard. So no SQL
 * value is ever a path, and neither a copy of the database nor a later one with the same OID can
 * reach the file. Only pivotdb.create makes one: a lost file is an error, not an empty shard. */
#include "bindings/postgres/extension.h"

#include <access/xact.h>
#include <access/xlog.h>
#include <catalog/namespace.h>
#include <executor/spi.h>
#include <miscadmin.h>
#include <storage/fd.h>
#include <storage/ipc.h>
#include <storage/lmgr.h>
#include <utils/lsyscache.h>
#include <utils/uuid.h>

#include <inttypes.h>
#include <xxhash.h>

/* The handle stays open for the session. It holds no snapshot between calls. */
static pvdb *handle;
static char handle_path[MAXPGPATH];

static void close_handle(int code, Datum unused)
{
    (void)code, (void)unused;
    release_held();
    pvdb_close(handle);
    handle = NULL;
}

/* All but the handle. */
static shard locate(void)
{
    static SPIPlanPtr plan;
    if (RecoveryInProgress())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("a standby has no shard, since replication does not carry its changes"));
    SPI_connect();
    if (!plan) {
        SPIPlanPtr fresh =
            SPI_prepare("SELECT id, number, count, timeline FROM pivotdb.shard", 0, NULL);
        if (SPI_keepplan(fresh) == 0)
            plan = fresh;
    }
    if (SPI_execute_plan(plan, NULL, NULL, false, 1) != SPI_OK_SELECT || SPI_processed == 0)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("this database has no shard yet"), errhint("Call pivotdb.create()."));
    Datum row[4];
    bool nulls[4];
    heap_deform_tuple(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, row, nulls);
    if (DatumGetUInt32(row[3]) != GetWALInsertionTimeLine())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the server was promoted or restored, so the shard may be out of date"),
                errhint("Once its file is the right one, run "
                        "UPDATE pivotdb.shard SET timeline = DEFAULT."));
    pg_uuid_t id = *DatumGetUUIDP(row[0]);
    SPI_finish();
    return (shard){.path =
                       psprintf("%s/%u-%s.db", shard_directory, MyDatabaseId,
                                DatumGetCString(DirectFunctionCall1(uuid_out, UUIDPGetDatum(&id)))),
                   .number = DatumGetInt32(row[1]),
                   .count = DatumGetInt32(row[2])};
}

shard shard_open(void)
{
    shard self = locate();
    if (!handle || strcmp(self.path, handle_path) != 0) {
        if (!*handle_path)
            on_proc_exit(close_handle, 0);
        strlcpy(handle_path, self.path, sizeof handle_path);
        pvdb_close(handle);
        const pvdb_status status = pvdb_open(&handle, self.path, PVDB_OPEN_WRITE, NULL);
        if (status == PVDB_NOT_FOUND)
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE),
                    errmsg("the shard's file \"%s\" is missing", self.path),
                    errhint("Dumps and copies of a database do not hold its shard. "
                            "Put a backup of the shard at that path."));
        require(status);
    }
    self.db = handle;
    return self;
}

shard shard_read(void)
{
    const shard self = shard_open();
    require(pvdb_read_begin(&held.txn, self.db));
    return self;
}

NullableDatum shard_fingerprint(void)
{
    require(pvdb_info_get(&held.info, held.txn));
    return sql_text(psprintf("%016" PRIx64, held.info->fingerprint));
}

/* ---- Routing ---- */

/* Its low bits are the number of the name's shard. */
static int32_t hash_of(const char *name)
{
    return (int32_t)(XXH32(name, strlen(name), 0) & INT32_MAX);
}

static void require_writable(void)
{
    PreventCommandIfReadOnly("a write to pivotdb");
    PreventInTransactionBlock(true, "a write to pivotdb, which no ROLLBACK could undo,");
}

SQL_FUNCTION(pivotdb_hash)
{
    PG_RETURN_INT32(hash_of(TextDatumGetCString(not_null(fcinfo->args[0], "name"))));
}

SQL_FUNCTION(pivotdb_route_write)
{
    require_writable();
    return pivotdb_hash_body(fcinfo);
}

/* ---- Writing ---- */

/* Sessions queue for this lock and not for the library's, since this wait can be cancelled. */
#define WRITER_LOCK ShareUpdateExclusiveLock

static Oid shard_table(void)
{
    return get_relname_relid("shard", get_namespace_oid("pivotdb", false));
}

void shard_write(const char *name)
{
    require_writable();
    const shard self = shard_open();
    const int32_t owner = hash_of(name) % self.count;
    if (owner != self.number)
        ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
                errmsg("\"%s\" belongs on shard %d of %d, and this is shard %d", name, owner,
                       self.count, self.number),
                errhint("Write through a proxy that lists all shards in their order."));
    LockRelationOid(shard_table(), WRITER_LOCK);
    require(pvdb_write_begin(&held.txn, self.db));
}

void shard_commit(void)
{
    pvdb_txn *const txn = held.txn;
    held.txn = NULL;
    require(pvdb_txn_commit(txn));
    UnlockRelationOid(shard_table(), WRITER_LOCK);
}

/* ---- Creating and inspecting ---- */

/* (descriptors, frame, selection, pivots, sources) */
SQL_FUNCTION(pivotdb_create_file)
{
    const NullableDatum *const args = fcinfo->args;
    const pvdb_settings settings = {.descriptors = c_string(args[0]),
                                    .frame = CHOICE(args[1], "frame", frame_words),
                                    .select = CHOICE(args[2], "selection", select_words),
                                    .pivots = c_count(args[3], "pivots"),
                                    .no_sources = !DatumGetBool(not_null(args[4], "sources"))};
    const shard self = locate();
    const int error = MakePGDirectory(shard_directory) == 0 ? 0 : errno;
    if (error && error != EEXIST)
        ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
                errmsg("cannot create the folder \"%s\": %s", shard_directory, strerror(error)));
    if (!error)
        fsync_fname(psprintf("%s/..", shard_directory), true);
    pvdb *db;
    require(pvdb_open(&db, self.path, PVDB_OPEN_NEW, &settings));
    pvdb_close(db);
    PG_RETURN_VOID();
}

SQL_FUNCTION(pivotdb_info)
{
    const shard self = shard_read();
    const NullableDatum fingerprint = shard_fingerprint();
    const pvdb_info *const info = held.info;
    const NullableDatum columns[] = {
        sql_value(Int32GetDatum(self.number)),
        sql_value(Int32GetDatum(self.count)),
        fingerprint,
        sql_value(UInt64GetDatum(info->photo_objects)),
        sql_value(UInt64GetDatum(info->mesh_objects)),
        sql_value(UInt64GetDatum(info->views)),
        sql_text(info->settings.descriptors),
        sql_text(frame_words[info->settings.frame]),
        sql_text(select_words[info->settings.select]),
        sql_value(UInt32GetDatum(info->settings.pivots)),
        sql_value(BoolGetDatum(!info->settings.no_sources)),
        sql_text(self.path),
        sql_value(UInt64GetDatum(info->file_bytes)),
    };
    return sql_row(fcinfo, columns, lengthof(columns));
}
