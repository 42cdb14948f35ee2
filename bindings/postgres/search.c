/* One shard's answer to a query. */
#include "bindings/postgres/extension.h"

/* From a row of the type pivotdb.options. */
static pvdb_query_options read_options(Datum row)
{
    static const char *const measures[] = {[PVDB_MEASURE_DEFAULT] = "default",
                                           [PVDB_MEASURE_HAUSDORFF] = "hausdorff",
                                           [PVDB_MEASURE_DIRECTED] = "directed",
                                           [PVDB_MEASURE_MEAN] = "mean"};
    static const char *const adaptives[] = {[PVDB_ADAPTIVE_NONE] = "none",
                                            [PVDB_ADAPTIVE_PURITY] = "purity",
                                            [PVDB_ADAPTIVE_PURITY_STAR] = "purity-star"};
    const NullableDatum radius = row_field(row, "radius"), power = row_field(row, "adaptive_power");
    pvdb_query_options options = {
        .k = c_count(row_field(row, "k"), "k"),
        .has_radius = !radius.isnull,
        .radius = radius.isnull ? 0 : DatumGetFloat8(radius.value),
        .measure = CHOICE(row_field(row, "measure"), "measure", measures),
        .weights = c_string(row_field(row, "weights")),
        .pivots_only = c_flag(row_field(row, "pivots_only")),
        .by_view = c_flag(row_field(row, "by_view")),
        .kind = CHOICE(row_field(row, "kind"), "kind", kind_words),
        .label = c_string(row_field(row, "label")),
        .labelled_only = c_flag(row_field(row, "labelled")),
        .adaptive = CHOICE(row_field(row, "adaptive"), "adaptive", adaptives),
        .adaptive_power = power.isnull ? 0 : DatumGetFloat8(power.value),
        .adaptive_depth = c_count(row_field(row, "adaptive_depth"), "adaptive_depth"),
        .rerank = c_flag(row_field(row, "rerank")),
        .brief = c_flag(row_field(row, "brief")),
        .pruning = c_flag(row_field(row, "scan")) ? PVDB_SCAN : 0,
        .work = statement_work(),
    };
    options.tags = c_strings(&options.tag_count, row_field(row, "tags"), "tags");
    return options;
}

/* (query, options). The fingerprint is that of the snapshot that was searched. */
SQL_FUNCTION(pivotdb_ask)
{
    const pvdb_query_options options = read_options(not_null(fcinfo->args[1], "options"));
    description_decode(fcinfo->args[0]);
    const shard self = shard_read();
    if (self.count > 1 && (options.rerank || options.adaptive))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("rerank and adaptive depend on the whole collection, so shards cannot "
                       "answer them"));
    require(pvdb_search(&held.results, held.txn, held.description, &options));
    const NullableDatum columns[] = {
        sql_value(Int32GetDatum(self.number)),
        sql_value(Int32GetDatum(self.count)),
        shard_fingerprint(),
        matches_pack(held.results, options.brief),
    };
    return sql_row(fcinfo, columns, lengthof(columns));
}
