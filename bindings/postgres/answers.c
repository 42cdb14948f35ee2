/* The row with which each shard answers a query, and the proxy's check that the answers cover one
 * collection. One server alone takes the same path. As text, the results would cost more to print
 * and parse than many a search does, so they travel as bytes. */
#include "bindings/postgres/extension.h"

/* The fingerprint is that of the snapshot that was searched. */
Datum answer_row(FunctionCallInfo fcinfo, const shard *self, StringInfo packed)
{
    const NullableDatum columns[] = {
        sql_value(Int32GetDatum(self->number)),
        sql_value(Int32GetDatum(self->count)),
        shard_fingerprint(),
        sql_value(PointerGetDatum(pq_endtypsend(packed))),
    };
    return sql_row(fcinfo, columns, lengthof(columns));
}

static int32_t int_field(Datum row, const char *name)
{
    return DatumGetInt32(not_null(row_field(row, name), name));
}

static const char *fingerprint_of(Datum answer)
{
    return TextDatumGetCString(not_null(row_field(answer, "fingerprint"), "fingerprint"));
}

static void require_whole(const Datum *answers, size_t count)
{
    bool *const seen = palloc0(count * sizeof *seen);
    for (const Datum *one = answers; one < answers + count; one++) {
        const int32_t number = int_field(*one, "shard"), shards = int_field(*one, "shards");
        if ((size_t)shards != count || (size_t)number >= count || seen[number])
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("the answer would not cover the collection"),
                    (size_t)shards != count ? errdetail("Shard %d is one of %d, and %zu answered.",
                                                        number, shards, count)
                                            : errdetail("Shard %d answered twice.", number),
                    errhint("Ask a proxy that lists each shard once."));
        if (strcmp(fingerprint_of(*one), fingerprint_of(*answers)) != 0)
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("shards %d and %d differ in their settings or scales",
                           int_field(*answers, "shard"), number),
                    errhint("Compare them with pivotdb.info(). The commands \"pivotdb reindex\" "
                            "and \"pivotdb calibrate --from\" make them agree."));
        seen[number] = true;
    }
}

StringInfoData *answers_open(size_t *count, NullableDatum answers)
{
    const Datum *const rows = array_elements(count, not_null(answers, "answers"), "answers");
    require_whole(rows, *count);
    StringInfoData *const readers = palloc(*count * sizeof *readers);
    for (size_t index = 0; index < *count; index++)
        readers[index] = wire_reader(row_field(rows[index], "matches"));
    return readers;
}
