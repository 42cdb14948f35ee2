/* Descriptions, which SQL holds as bytea. Files arrive as bytes alone, and a mesh that arrives so
 * can refer to no other file. */
#include "bindings/postgres/extension.h"

#include <catalog/pg_type.h>
#include <nodes/makefuncs.h>
#include <nodes/supportnodes.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>

void description_decode(NullableDatum encoded)
{
    require(
        pvdb_description_decode(&held.description, c_bytes(not_null(encoded, "the description"))));
}

Datum description_encode(bool with_sources)
{
    require(pvdb_description_encode(&held.bytes, held.description, with_sources));
    return sql_bytea(held.bytes.data, held.bytes.size).value;
}

/* (files, names, purpose) */
SQL_FUNCTION(pivotdb_describe)
{
    static const char *const purposes[] = {[PVDB_PURPOSE_ADD] = "add",
                                           [PVDB_PURPOSE_SEARCH] = "search",
                                           [PVDB_PURPOSE_IDENTIFY] = "identify"};
    const pvdb_purpose purpose = CHOICE(fcinfo->args[2], "purpose", purposes);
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
    require(
        pvdb_describe_for(&held.description, purpose, shard_open().db, NULL, inputs, count, &work));
    return description_encode(purpose == PVDB_PURPOSE_ADD);
}

/* (packed): a bytea[] from its binary form, in which a proxy sends files. */
SQL_FUNCTION(pivotdb_unpack)
{
    StringInfoData in = wire_reader(fcinfo->args[0]);
    return OidReceiveFunctionCall(F_ARRAY_RECV, &in, BYTEAOID, -1);
}

/* (words) */
SQL_FUNCTION(pivotdb_describe_text)
{
    const char *const words = c_utf8(sql_value(not_null(fcinfo->args[0], "words")));
    const pvdb_work work = statement_work();
    require(pvdb_describe_text(&held.description, shard_open().db, words, &work));
    return description_encode(false);
}

/* (name, view, changes) */
SQL_FUNCTION(pivotdb_load)
{
    const char *const name = c_name(fcinfo->args[0]);
    const NullableDatum view = fcinfo->args[1];
    transaction_read(name, fcinfo->args[2]);
    require(view.isnull
                ? pvdb_description_load(&held.description, held.txn, name)
                : pvdb_description_load_view(&held.description, held.txn, name, c_view(view)));
    return description_encode(false);
}

SQL_FUNCTION(pivotdb_without_sources)
{
    description_decode(fcinfo->args[0]);
    return description_encode(false);
}

/* (bytes): whether they are a description, and so no picture. */
SQL_FUNCTION(pivotdb_is_description)
{
    PG_RETURN_BOOL(!fcinfo->args[0].isnull &&
                   pvdb_description_decode(&held.description, c_bytes(fcinfo->args[0].value)) ==
                       PVDB_OK);
}

/* ---- The purpose of a description that is made in place ---- */

/* Where a call of pivotdb.describe leaves its purpose open, the place of that argument. */
static ListCell *open_purpose(Node *node, Oid schema)
{
    if (!IsA(node, FuncExpr))
        return NULL;
    const FuncExpr *const call = (FuncExpr *)node;
    const bool open = list_length(call->args) == 3 && IsA(llast(call->args), Const) &&
                      ((const Const *)llast(call->args))->constisnull &&
                      get_func_namespace(call->funcid) == schema &&
                      strcmp(get_func_name(call->funcid), "describe") == 0;
    return open ? list_tail(call->args) : NULL;
}

/* The planner's support function of pivotdb.search and pivotdb.identify. In search(describe(x)) the
 * description serves the search alone, so that becomes its purpose, and likewise for identify. */
PG_FUNCTION_INFO_V1(pivotdb_pass_purpose);
Datum pivotdb_pass_purpose(PG_FUNCTION_ARGS)
{
    const Node *const request = (const Node *)PG_GETARG_POINTER(0);
    if (!IsA(request, SupportRequestSimplify))
        PG_RETURN_POINTER(NULL);
    FuncExpr *const call = copyObjectImpl(((const SupportRequestSimplify *)request)->fcall);
    ListCell *const purpose = open_purpose(linitial(call->args), get_func_namespace(call->funcid));
    if (!purpose)
        PG_RETURN_POINTER(NULL);
    Const *const word = lfirst(purpose);
    lfirst(purpose) = makeConst(TEXTOID, -1, word->constcollid, -1,
                                CStringGetTextDatum(get_func_name(call->funcid)), false, false);
    PG_RETURN_POINTER(call);
}
