/* Descriptions, which SQL holds as bytea. Files arrive as bytes alone, and a mesh that arrives so
 * can refer to no other file. */
#include "bindings/postgres/extension.h"

void description_decode(NullableDatum encoded)
{
    require(
        pvdb_description_decode(&held.description, c_bytes(not_null(encoded, "the description"))));
}

static Datum encode(bool with_sources)
{
    require(pvdb_description_encode(&held.bytes, held.description, with_sources));
    return sql_bytea(held.bytes.data, held.bytes.size).value;
}

/* (files, names) */
SQL_FUNCTION(pivotdb_describe)
{
    size_t count, name_count;
    const Datum *const files = array_elements(&count, not_null(fcinfo->args[0], "files"), "files");
    const char *const *const names = c_strings(&name_count, fcinfo->args[1], "names");
    if (names && name_count != count)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("there are %zu files and %zu names", count, name_count));
    pvdb_input *const inputs = palloc(count * sizeof *inputs);
    for (size_t index = 0; index < count; index++)
        inputs[index] =
            (pvdb_input){.bytes = c_bytes(files[index]), .name = names ? names[index] : NULL};
    const pvdb_work work = statement_work();
    require(pvdb_describe(&held.description, shard_open().db, inputs, count, &work));
    return encode(true);
}

/* (name, view) */
SQL_FUNCTION(pivotdb_stored)
{
    const char *const name = TextDatumGetCString(not_null(fcinfo->args[0], "name"));
    const NullableDatum view = fcinfo->args[1];
    if (!view.isnull && DatumGetInt32(view.value) < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("views count from 0"));
    shard_read();
    require(view.isnull ? pvdb_description_load(&held.description, held.txn, name)
                        : pvdb_description_load_view(&held.description, held.txn, name,
                                                     DatumGetUInt32(view.value)));
    return encode(false);
}

SQL_FUNCTION(pivotdb_without_sources)
{
    description_decode(fcinfo->args[0]);
    return encode(false);
}
