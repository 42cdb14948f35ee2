/* One shard's answer to a query. pivotdb.search, in sql/common.sql, merges the answers. */
#include "db/bindings/postgres/extension.h"

#include <executor/executor.h>
#include <miscadmin.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>

static NullableDatum field(HeapTupleHeader row, const char *name)
{
    NullableDatum out;
    out.value = GetAttributeByName(row, name, &out.isnull);
    return out;
}

/* From a row of the type pivotdb.options. */
static pvdb_query_options read_options(HeapTupleHeader row)
{
    static const char *const measures[] = {[PVDB_MEASURE_DEFAULT] = "default",
                                           [PVDB_MEASURE_HAUSDORFF] = "hausdorff",
                                           [PVDB_MEASURE_DIRECTED] = "directed",
                                           [PVDB_MEASURE_MEAN] = "mean"};
    static const char *const adaptives[] = {[PVDB_ADAPTIVE_NONE] = "none",
                                            [PVDB_ADAPTIVE_PURITY] = "purity",
                                            [PVDB_ADAPTIVE_PURITY_STAR] = "purity-star"};
    const NullableDatum radius = field(row, "radius"), power = field(row, "adaptive_power");
    pvdb_query_options options = {
        .k = c_count(field(row, "k"), "k"),
        .has_radius = !radius.isnull,
        .radius = radius.isnull ? 0 : DatumGetFloat8(radius.value),
        .measure = CHOICE(field(row, "measure"), "measure", measures),
        .weights = c_string(field(row, "weights")),
        .pivots_only = c_flag(field(row, "pivots_only")),
        .by_view = c_flag(field(row, "by_view")),
        .kind = CHOICE(field(row, "kind"), "kind", kind_words),
        .label = c_string(field(row, "label")),
        .labelled_only = c_flag(field(row, "labelled")),
        .adaptive = CHOICE(field(row, "adaptive"), "adaptive", adaptives),
        .adaptive_power = power.isnull ? 0 : DatumGetFloat8(power.value),
        .adaptive_depth = c_count(field(row, "adaptive_depth"), "adaptive_depth"),
        .rerank = c_flag(field(row, "rerank")),
        .brief = c_flag(field(row, "brief")),
        .pruning = c_flag(field(row, "scan")) ? PVDB_SCAN : 0,
        .work = statement_work(),
    };
    options.tags = c_strings(&options.tag_count, field(row, "tags"), "tags");
    return options;
}

static NullableDatum descriptor_distances(const pvdb_results *results, const pvdb_match *match)
{
    if (!match->descriptor_distances)
        return SQL_NULL;
    JsonbParseState *state = NULL;
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
    for (size_t index = 0; index < results->descriptor_count; index++) {
        char *const name = pstrdup(results->descriptors[index]);
        const Datum distance =
            DirectFunctionCall1(float8_numeric, Float8GetDatum(match->descriptor_distances[index]));
        pushJsonbValue(&state, WJB_KEY,
                       &(JsonbValue){.type = jbvString, .val.string = {(int)strlen(name), name}});
        pushJsonbValue(&state, WJB_VALUE,
                       &(JsonbValue){.type = jbvNumeric, .val.numeric = DatumGetNumeric(distance)});
    }
    return sql_value(
        JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL))));
}

/* A row of the type pivotdb.match. */
static Datum match_row(TupleDesc type, const pvdb_results *results, const pvdb_match *match)
{
    const bool views_ranked = results->measure == PVDB_MEASURE_DEFAULT;
    const NullableDatum columns[] = {
        sql_text(match->name),
        sql_value(Float8GetDatum(match->distance)),
        sql_text(match->label),
        sql_text(kind_words[match->kind]),
        {UInt32GetDatum(match->view), !match->view_name && !views_ranked},
        sql_text(match->view_name),
        {UInt32GetDatum(match->query_view), !match->view_name},
        descriptor_distances(results, match),
        sql_bytea(match->name, strlen(match->name)),
    };
    return HeapTupleGetDatum(make_row(type, columns, lengthof(columns)));
}

static NullableDatum match_array(Oid array_type, const pvdb_results *results)
{
    const Oid row_type = get_element_type(array_type);
    TupleDesc type = lookup_rowtype_tupdesc_copy(row_type, -1);
    Datum *const rows = palloc(results->count * sizeof *rows);
    for (size_t index = 0; index < results->count; index++) {
        CHECK_FOR_INTERRUPTS();
        rows[index] = match_row(type, results, &results->matches[index]);
    }
    return sql_value(PointerGetDatum(
        construct_array(rows, (int)results->count, row_type, -1, false, TYPALIGN_DOUBLE)));
}

/* (query, options). The fingerprint is that of the snapshot that was searched. */
SQL_FUNCTION(pivotdb_ask)
{
    const pvdb_query_options options =
        read_options(DatumGetHeapTupleHeader(not_null(fcinfo->args[1], "options")));
    description_decode(fcinfo->args[0]);
    const shard self = shard_read();
    if (self.count > 1 && (options.rerank || options.adaptive))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("rerank and adaptive depend on the whole collection, so shards cannot "
                       "answer them"));
    require(pvdb_search(&held.results, held.txn, held.description, &options));
    TupleDesc type = result_type(fcinfo);
    const NullableDatum columns[] = {
        sql_value(Int32GetDatum(self.number)),
        sql_value(Int32GetDatum(self.count)),
        shard_fingerprint(),
        match_array(TupleDescAttr(type, type->natts - 1)->atttypid, held.results),
    };
    return HeapTupleGetDatum(make_row(type, columns, lengthof(columns)));
}
