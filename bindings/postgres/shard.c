/* This database's shard: where its file is, which names belong to it, and its settings.
 *
 * The file is named after the database's OID and a random id in the table pivotdb.shard. So no SQL
 * value is ever a path, and neither a copy of the database nor a later one with the same OID can
 * reach the file. Only pivotdb.create makes one: a lost file is an error, not an empty shard. */
#include "bindings/postgres/extension.h"

#include <access/xlog.h>
#include <catalog/namespace.h>
#include <miscadmin.h>
#include <storage/fd.h>
#include <storage/ipc.h>
#include <tcop/utility.h>
#include <utils/lsyscache.h>
#include <utils/uuid.h>

#include <inttypes.h>
#include <xxhash.h>

static const char *const frame_words[] = {
    [PVDB_FRAME_OBJECT] = "object", [PVDB_FRAME_NONE] = "none"};
static const char *const select_words[] = {
    [PVDB_SELECT_PIVOT] = "pivot", [PVDB_SELECT_KMEANS] = "kmeans", [PVDB_SELECT_CSS] = "css"};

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

static Oid shard_table(void)
{
    return get_relname_relid("shard", get_namespace_oid("pivotdb", false));
}

bool is_proxy(void)
{
    return !OidIsValid(shard_table());
}

/* All but the handle. */
static shard locate(void)
{
    static SPIPlanPtr plan;
    if (RecoveryInProgress())
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("a standby has no shard, since replication does not carry its changes"));
    SPI_connect();
    keep_plan(&plan, "SELECT id, number, count, timeline FROM pivotdb.shard", 0, NULL);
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
                   .table = shard_table(),
                   .number = DatumGetInt32(row[1]),
                   .count = DatumGetInt32(row[2])};
}

shard shard_open(void)
{
    shard self = locate();
    if (!handle || strcmp(self.path, handle_path) != 0) {
        if (transaction_has_changes())
            ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
                    errmsg("the shard's file has changed since this transaction wrote to it"));
        if (!*handle_path)
            on_proc_exit(close_handle, 0);
        strlcpy(handle_path, self.path, sizeof handle_path);
        pvdb_close(handle);
        const pvdb_work work = statement_work();
        const pvdb_status status = pvdb_open_with(&handle, self.path, PVDB_OPEN_WRITE, NULL, &work);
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

NullableDatum shard_fingerprint(void)
{
    require(pvdb_info_get(&held.info, held.txn));
    return sql_text(psprintf("%016" PRIx64, held.info->fingerprint));
}

/* ---- Routing ---- */

int32_t name_hash(const char *name)
{
    return (int32_t)(XXH32(name, strlen(name), 0) & INT32_MAX);
}

SQL_FUNCTION(pivotdb_hash)
{
    PG_RETURN_INT32(name_hash(c_name(fcinfo->args[0])));
}

/* ---- Creating and inspecting ---- */

/* Changes the settings for which (descriptors, frame, selection, pivots, model) are not NULL, and
 * fetches the model. */
static void read_settings(pvdb_settings *out, const NullableDatum *args)
{
    if (!args[0].isnull)
        out->descriptors = c_string(args[0]);
    if (!args[1].isnull)
        out->frame = CHOICE(args[1], "frame", frame_words);
    if (!args[2].isnull)
        out->select = CHOICE(args[2], "selection", select_words);
    if (!args[3].isnull)
        out->pivots = c_count(args[3], "pivots");
    out->model = c_string(args[4]);
    const pvdb_work work = statement_work();
    if (out->model && *out->model)
        require(pvdb_model_fetch(out->model, &work));
}

/* (descriptors, frame, selection, pivots, model, sources, vectors) */
SQL_FUNCTION(pivotdb_create_file)
{
    pvdb_settings settings = {.no_sources = !DatumGetBool(not_null(fcinfo->args[5], "sources")),
                              .vectors = c_string(fcinfo->args[6])};
    read_settings(&settings, fcinfo->args);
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

/* (descriptors, frame, selection, pivots, model). It commits by itself, and changes no object. */
SQL_FUNCTION(pivotdb_reindex)
{
    PreventCommandIfReadOnly("pivotdb.reindex");
    if (transaction_has_changes())
        ereport(ERROR, errcode(ERRCODE_ACTIVE_SQL_TRANSACTION),
                errmsg("cannot reindex in a transaction that has written to pivotdb"));
    const shard self = transaction_read(NULL, SQL_NULL);
    require(pvdb_info_get(&held.info, held.txn));
    pvdb_txn_end(held.snapshot);
    held.snapshot = held.txn = NULL;
    pvdb_settings settings = held.info->settings;
    read_settings(&settings, fcinfo->args);
    require(pvdb_reindex(self.db, &settings, &(pvdb_reindex_options){.work = statement_work()}));
    PG_RETURN_INT32(self.number);
}

/* (changes) */
SQL_FUNCTION(pivotdb_info)
{
    const shard self = transaction_read(NULL, fcinfo->args[0]);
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
        sql_value(UInt64GetDatum(info->vector_objects)),
        sql_text(info->settings.vectors),
        sql_text(info->settings.model),
    };
    return sql_row(fcinfo, columns, lengthof(columns));
}
