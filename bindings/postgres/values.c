/* Conversions between SQL's values and the library's. All memory is the calling statement's. */
#include "bindings/postgres/extension.h"

#include <catalog/pg_type.h>
#include <executor/executor.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/typcache.h>

char *spell(const char *bytes)
{
    StringInfoData out;
    initStringInfo(&out);
    for (int left = (int)strlen(bytes); left > 0;) {
        int taken = pg_encoding_verifymbstr(GetDatabaseEncoding(), bytes, left);
        appendBinaryStringInfo(&out, bytes, taken);
        if (taken < left)
            appendStringInfo(&out, "\\x%02x", (uint8_t)bytes[taken++]);
        bytes += taken;
        left -= taken;
    }
    return out.data;
}

NullableDatum sql_text(const char *bytes)
{
    if (!bytes)
        return SQL_NULL;
    char *const spelled = spell(bytes);
    const Datum value = CStringGetTextDatum(spelled);
    pfree(spelled);
    return sql_value(value);
}

NullableDatum sql_bytea(const void *data, size_t size)
{
    if (!data)
        return SQL_NULL;
    if (!AllocSizeIsValid(VARHDRSZ + size))
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the result has %zu bytes, and PostgreSQL's limit is 1 GB", size));
    bytea *const out = palloc(VARHDRSZ + size);
    SET_VARSIZE(out, VARHDRSZ + size);
    memcpy(VARDATA(out), data, size);
    return sql_value(PointerGetDatum(out));
}

/* jsonb cannot hold the escape \u0000, so its backslash is escaped in turn. */
NullableDatum sql_jsonb(const char *json)
{
    if (!json)
        return SQL_NULL;
    StringInfoData out;
    initStringInfo(&out);
    for (const char *escape; (escape = strchr(json, '\\')) && escape[1]; json = escape + 2) {
        appendBinaryStringInfo(&out, json, (int)(escape - json));
        if (strncmp(escape, "\\u0000", 6) == 0)
            appendStringInfoChar(&out, '\\');
        appendBinaryStringInfo(&out, escape, 2);
    }
    appendStringInfoString(&out, json);
    return sql_value(DirectFunctionCall1(
        jsonb_in, CStringGetDatum(pg_any_to_server(out.data, out.len, PG_UTF8))));
}

NullableDatum sql_numbers(const double *numbers, int rows, int columns)
{
    const int count = rows * columns, flat = rows == 1;
    Datum *const elements = palloc((size_t)count * sizeof *elements);
    for (int index = 0; index < count; index++)
        elements[index] = Float8GetDatum(numbers[index]);
    int sizes[] = {rows, columns}, firsts[] = {1, 1};
    return sql_value(PointerGetDatum(construct_md_array(elements, NULL, 2 - flat, sizes + flat,
                                                        firsts, FLOAT8OID, sizeof(double),
                                                        FLOAT8PASSBYVAL, TYPALIGN_DOUBLE)));
}

NullableDatum sql_kind(pvdb_kind kind)
{
    return sql_text(kind == PVDB_KIND_MESH      ? "mesh"
                    : kind == PVDB_KIND_VECTORS ? "vectors"
                                                : "photo");
}

char *c_string(NullableDatum value)
{
    return value.isnull ? NULL : TextDatumGetCString(value.value);
}

static char *to_utf8(const char *string)
{
    return pg_server_to_any(string, (int)strlen(string), PG_UTF8);
}

char *c_utf8(NullableDatum value)
{
    return value.isnull ? NULL : to_utf8(c_string(value));
}

char *c_json(NullableDatum jsonb)
{
    if (jsonb.isnull)
        return NULL;
    const char *const json = DatumGetCString(DirectFunctionCall1(jsonb_out, jsonb.value));
    return to_utf8(strcmp(json, "null") == 0 ? "" : json);
}

char *c_name(NullableDatum value)
{
    return TextDatumGetCString(not_null(value, "name"));
}

uint32_t c_view(NullableDatum value)
{
    if (DatumGetInt32(not_null(value, "view")) < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("views count from 0"));
    return DatumGetUInt32(value.value);
}

const char *const *c_strings(size_t *count, NullableDatum array, const char *what)
{
    *count = 0;
    if (array.isnull)
        return NULL;
    const Datum *const elements = array_elements(count, array.value, what);
    const char **const strings = palloc(*count * sizeof *strings);
    for (size_t index = 0; index < *count; index++)
        strings[index] = TextDatumGetCString(elements[index]);
    return strings;
}

pvdb_bytes c_bytes(Datum value)
{
    bytea *const bytes = DatumGetByteaPP(value);
    return (pvdb_bytes){(const uint8_t *)VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes)};
}

uint32_t c_count(NullableDatum value, const char *what)
{
    if (value.isnull)
        return 0;
    if (DatumGetInt32(value.value) < 1)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s must be at least 1", what));
    return DatumGetUInt32(value.value);
}

uint32_t c_choice(NullableDatum word, const char *what, const char *const *words, size_t count)
{
    const char *const given = c_string(word);
    for (uint32_t index = 0; index < count; index++)
        if (!given || strcmp(given, words[index]) == 0)
            return index;
    StringInfoData all;
    initStringInfo(&all);
    for (size_t index = 0; index < count; index++)
        appendStringInfo(&all, "%s%s", index ? ", " : "", words[index]);
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s cannot be \"%s\"; it is one of %s", what, given, all.data));
}

static pvdb_status set_option(pvdb_query_options *out, uint32_t use, const char *name, Oid type,
                              Datum value)
{
    size_t count;
    switch (type) {
    case BOOLOID:
        return DatumGetBool(value) ? pvdb_option_set_number(out, use, name, 1) : PVDB_OK;
    case INT4OID:
        return pvdb_option_set_number(out, use, name, DatumGetInt32(value));
    case FLOAT8OID:
        return pvdb_option_set_number(out, use, name, DatumGetFloat8(value));
    case TEXTOID:
        return pvdb_option_set(out, use, name, TextDatumGetCString(value));
    default: {
        const char *const *const items = c_strings(&count, sql_value(value), name);
        return pvdb_option_set_list(out, use, name, items, count);
    }
    }
}

pvdb_query_options c_options(NullableDatum row, uint32_t use)
{
    HeapTupleHeader header = DatumGetHeapTupleHeader(not_null(row, "options"));
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
    TupleDesc type =
        lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
    pvdb_query_options options = {.work = statement_work()};
    for (int index = 0; index < type->natts; index++) {
        Form_pg_attribute column = TupleDescAttr(type, index);
        bool null;
        const Datum value = heap_getattr(&tuple, index + 1, type, &null);
        if (!null)
            require(set_option(&options, use, NameStr(column->attname), column->atttypid, value));
    }
    ReleaseTupleDesc(type);
    return options;
}

Datum not_null(NullableDatum value, const char *what)
{
    if (value.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s cannot be NULL", what));
    return value.value;
}

Datum *array_elements(size_t *count, Datum array, const char *what)
{
    ArrayType *const whole = DatumGetArrayTypeP(array);
    if (array_contains_nulls(whole))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("%s cannot contain NULL", what));
    Datum *elements;
    int length;
    int16 size;
    bool by_value;
    char alignment;
    get_typlenbyvalalign(ARR_ELEMTYPE(whole), &size, &by_value, &alignment);
    deconstruct_array(whole, ARR_ELEMTYPE(whole), size, by_value, alignment, &elements, NULL,
                      &length);
    *count = (size_t)length;
    return elements;
}

NullableDatum row_field(Datum row, const char *name)
{
    NullableDatum out;
    out.value = GetAttributeByName(DatumGetHeapTupleHeader(row), name, &out.isnull);
    return out;
}

static HeapTuple make_row(TupleDesc type, const NullableDatum *columns, size_t count)
{
    enum { MAX_COLUMNS = 24 };
    Datum values[MAX_COLUMNS];
    bool nulls[MAX_COLUMNS];
    if (count != (size_t)type->natts || count > MAX_COLUMNS)
        elog(ERROR, "the extension's SQL and its library are of different versions");
    for (size_t index = 0; index < count; index++) {
        values[index] = columns[index].value;
        nulls[index] = columns[index].isnull;
    }
    return heap_form_tuple(type, values, nulls);
}

Datum sql_row(FunctionCallInfo fcinfo, const NullableDatum *columns, size_t count)
{
    TupleDesc type;
    if (get_call_result_type(fcinfo, NULL, &type) != TYPEFUNC_COMPOSITE)
        elog(ERROR, "the function must be declared to return a row");
    return HeapTupleGetDatum(make_row(BlessTupleDesc(type), columns, count));
}

row_set rows_begin(FunctionCallInfo fcinfo)
{
    InitMaterializedSRF(fcinfo, 0);
    MemoryContext one_row =
        AllocSetContextCreate(CurrentMemoryContext, "pivotdb row", ALLOCSET_DEFAULT_SIZES);
    return (row_set){(ReturnSetInfo *)fcinfo->resultinfo, one_row, MemoryContextSwitchTo(one_row)};
}

void rows_put(row_set *rows, const NullableDatum *columns, size_t count)
{
    tuplestore_puttuple(rows->out->setResult, make_row(rows->out->setDesc, columns, count));
    MemoryContextReset(rows->one_row);
    CHECK_FOR_INTERRUPTS();
}

Datum rows_end(row_set *rows)
{
    MemoryContextSwitchTo(rows->before);
    return 0;
}

/* A StringInfo ends with a NUL, which the copy supplies. */
StringInfoData wire_reader(NullableDatum bytes)
{
    return (StringInfoData){.data = c_string(bytes),
                            .len = bytes.isnull ? 0 : (int)c_bytes(bytes.value).size};
}

void wire_put_text(StringInfo out, const char *text)
{
    pq_sendbytes(out, text, (int)strlen(text) + 1);
}

void wire_put_optional(StringInfo out, const char *text)
{
    pq_sendbyte(out, text != NULL);
    if (text)
        wire_put_text(out, text);
}

const char *wire_get_optional(StringInfo in)
{
    return pq_getmsgbyte(in) ? pq_getmsgrawstring(in) : NULL;
}
