/* Conversions between SQL's values and the library's. All memory is the calling statement's. */
#include "bindings/postgres/extension.h"

#include <executor/executor.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>

const char *const kind_words[] = {[PVDB_KIND_DEFAULT] = "default",
                                  [PVDB_KIND_PHOTO] = "photo",
                                  [PVDB_KIND_MESH] = "mesh",
                                  [PVDB_KIND_ANY] = "any"};
const char *const frame_words[] = {[PVDB_FRAME_OBJECT] = "object", [PVDB_FRAME_NONE] = "none"};
const char *const select_words[] = {
    [PVDB_SELECT_PIVOT] = "pivot", [PVDB_SELECT_KMEANS] = "kmeans", [PVDB_SELECT_CSS] = "css"};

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

char *c_string(NullableDatum value)
{
    return value.isnull ? NULL : TextDatumGetCString(value.value);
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
    enum { MAX_COLUMNS = 16 };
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
