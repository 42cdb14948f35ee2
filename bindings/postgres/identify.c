/* Identifying a picture: one shard's candidates, and the merge of all shards'. They travel as
 * bytes, for each candidate:
 *
 *     score, name, label, metadata, kind, view, view name, query view, inliers,
 *     whether it was located, the eight numbers of its outline */
#include "bindings/postgres/extension.h"

enum { DEFAULT_CANDIDATES = 5, OUTLINE_VALUES = 8 };

static void put_candidate(StringInfo out, const pvdb_candidate *one)
{
    pq_sendfloat8(out, one->score);
    wire_put_text(out, one->name);
    wire_put_optional(out, one->label);
    wire_put_optional(out, one->metadata);
    pq_sendbyte(out, (uint8_t)one->kind);
    pq_sendint32(out, one->view);
    wire_put_optional(out, one->view_name);
    pq_sendint32(out, one->query_view);
    pq_sendint32(out, one->inliers);
    pq_sendbyte(out, one->located);
    for (size_t index = 0; index < OUTLINE_VALUES; index++)
        pq_sendfloat8(out, one->outline[index / 2][index % 2]);
}

static pvdb_candidate *read_candidate(StringInfo in)
{
    pvdb_candidate *const one = palloc0(sizeof *one);
    one->score = pq_getmsgfloat8(in);
    one->name = pq_getmsgrawstring(in);
    one->label = wire_get_optional(in);
    one->metadata = wire_get_optional(in);
    one->kind = (pvdb_kind)pq_getmsgbyte(in);
    one->view = pq_getmsgint(in, 4);
    one->view_name = wire_get_optional(in);
    one->query_view = pq_getmsgint(in, 4);
    one->inliers = pq_getmsgint(in, 4);
    one->located = pq_getmsgbyte(in);
    for (size_t index = 0; index < OUTLINE_VALUES; index++)
        one->outline[index / 2][index % 2] = pq_getmsgfloat8(in);
    return one;
}

/* (description, filters, changes). A confidence depends on the runners-up, so they come too. */
SQL_FUNCTION(pivotdb_candidates)
{
    pvdb_query_options options = c_options(fcinfo->args[1], PVDB_FOR_IDENTIFY);
    options.k = Max(options.k, PVDB_RIVALS);
    description_decode(fcinfo->args[0]);
    const shard self = transaction_read(NULL, fcinfo->args[2]);
    require(pvdb_identify(&held.identification, held.txn, held.description, &options));
    StringInfoData out;
    pq_begintypsend(&out);
    for (size_t index = 0; index < held.identification->count; index++)
        put_candidate(&out, &held.identification->candidates[index]);
    return answer_row(fcinfo, &self, &out);
}

static int compare_candidates(const ListCell *left, const ListCell *right)
{
    const pvdb_candidate *const a = lfirst(left), *const b = lfirst(right);
    return a->score != b->score ? (a->score > b->score ? -1 : 1) : strcmp(a->name, b->name);
}

static void put_row(row_set *rows, const pvdb_candidate *one, double confidence, bool is_match)
{
    double outline[OUTLINE_VALUES];
    memcpy(outline, one->outline, sizeof outline);
    const NullableDatum columns[] = {
        sql_text(one->name),
        sql_value(Float8GetDatum(confidence)),
        sql_value(BoolGetDatum(is_match)),
        sql_text(one->label),
        sql_kind(one->kind),
        sql_jsonb(one->metadata),
        sql_value(UInt32GetDatum(one->view)),
        sql_text(one->view_name),
        sql_value(UInt32GetDatum(one->query_view)),
        sql_value(UInt32GetDatum(one->inliers)),
        one->located ? sql_numbers(outline, 4, 2) : SQL_NULL,
        sql_bytea(one->name, strlen(one->name)),
    };
    rows_put(rows, columns, lengthof(columns));
}

/* (answers, k) */
SQL_FUNCTION(pivotdb_merge_candidates)
{
    size_t shards;
    StringInfoData *const answers = answers_open(&shards, fcinfo->args[0]);
    const size_t k = fcinfo->args[1].isnull ? DEFAULT_CANDIDATES : c_count(fcinfo->args[1], "k");
    List *all = NIL;
    for (StringInfo in = answers; in < answers + shards; in++)
        while (in->cursor < in->len)
            all = lappend(all, read_candidate(in));
    list_sort(all, compare_candidates);
    const size_t count = Min((size_t)list_length(all), Max(k, PVDB_RIVALS));
    double *const scores = palloc(2 * count * sizeof *scores), *const confidences = scores + count;
    for (size_t index = 0; index < count; index++)
        scores[index] = ((const pvdb_candidate *)list_nth(all, (int)index))->score;
    const bool found = count && pvdb_confidences(confidences, scores, count);
    row_set rows = rows_begin(fcinfo);
    for (size_t index = 0; index < Min(count, k); index++)
        put_row(&rows, list_nth(all, (int)index), confidences[index], found && index == 0);
    return rows_end(&rows);
}
