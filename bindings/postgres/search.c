/* Searching: one shard's matches, and the merge of all shards'. They travel as bytes:
 *
 *     whether views were ranked, whether the search was brief, whether it was exact,
 *     the descriptors' count and names,
 *     then for each match: distance, name, label, metadata, kind, a mesh's dimensions and part,
 * view, and unless brief: view name, query view, the distance in each descriptor */
#include "bindings/postgres/extension.h"

#include <miscadmin.h>
#include <utils/jsonb.h>

static void put_mesh(StringInfo out, const pvdb_match *one)
{
    pq_sendint32(out, one->part.number);
    pq_sendint32(out, one->part.copies);
    for (size_t axis = 0; axis < 3; axis++) {
        pq_sendfloat8(out, one->dimensions[axis]);
        pq_sendfloat8(out, one->part.centre[axis]);
    }
}

static void read_mesh(pvdb_match *out, StringInfo in)
{
    out->part.number = pq_getmsgint(in, 4);
    out->part.copies = pq_getmsgint(in, 4);
    for (size_t axis = 0; axis < 3; axis++) {
        out->dimensions[axis] = pq_getmsgfloat8(in);
        out->part.centre[axis] = pq_getmsgfloat8(in);
    }
}

static void put_matches(StringInfo out, const pvdb_results *results, bool brief)
{
    pq_sendbyte(out, results->measure == PVDB_MEASURE_DEFAULT);
    pq_sendbyte(out, brief);
    pq_sendbyte(out, results->exact);
    pq_sendint16(out, (uint16_t)results->descriptor_count);
    for (size_t index = 0; index < results->descriptor_count; index++)
        wire_put_text(out, results->descriptors[index]);
    for (const pvdb_match *one = results->matches; one < results->matches + results->count; one++) {
        pq_sendfloat8(out, one->distance);
        wire_put_text(out, one->name);
        wire_put_optional(out, one->label);
        wire_put_optional(out, one->metadata);
        pq_sendbyte(out, (uint8_t)one->kind);
        if (one->kind == PVDB_KIND_MESH)
            put_mesh(out, one);
        pq_sendint32(out, one->view);
        if (brief)
            continue;
        wire_put_text(out, one->view_name);
        pq_sendint32(out, one->query_view);
        for (size_t index = 0; index < results->descriptor_count; index++)
            pq_sendfloat8(out, one->descriptor_distances[index]);
    }
}

/* (query, options, changes) */
SQL_FUNCTION(pivotdb_ask)
{
    const pvdb_query_options options = c_options(fcinfo->args[1], PVDB_FOR_SEARCH);
    description_decode(fcinfo->args[0]);
    const shard self = transaction_read(NULL, fcinfo->args[2]);
    if (self.count > 1 && (options.rerank || options.adaptive))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("rerank and adaptive depend on the whole collection, so shards cannot "
                       "answer them"));
    require(pvdb_search(&held.results, held.txn, held.description, &options));
    StringInfoData out;
    pq_begintypsend(&out);
    put_matches(&out, held.results, options.brief);
    return answer_row(fcinfo, &self, &out);
}

/* What the matches of one answer have in common. */
typedef struct {
    bool views_ranked, brief, exact;
    size_t descriptor_count;
    const char *descriptors[];
} heading;

typedef struct {
    pvdb_match match;
    const heading *head;
} hit;

static const heading *read_heading(StringInfo in)
{
    const bool views_ranked = pq_getmsgbyte(in), brief = pq_getmsgbyte(in);
    const bool exact = pq_getmsgbyte(in);
    const size_t count = pq_getmsgint(in, 2);
    heading *const head = palloc(sizeof *head + count * sizeof *head->descriptors);
    *head = (heading){views_ranked, brief, exact, count};
    for (size_t index = 0; index < count; index++)
        head->descriptors[index] = pq_getmsgrawstring(in);
    return head;
}

static hit *read_hit(StringInfo in, const heading *head)
{
    hit *const out = palloc0(sizeof *out);
    pvdb_match *const match = &out->match;
    out->head = head;
    match->distance = pq_getmsgfloat8(in);
    match->name = pq_getmsgrawstring(in);
    match->label = wire_get_optional(in);
    match->metadata = wire_get_optional(in);
    match->kind = (pvdb_kind)pq_getmsgbyte(in);
    if (match->kind == PVDB_KIND_MESH)
        read_mesh(match, in);
    match->view = pq_getmsgint(in, 4);
    if (head->brief)
        return out;
    match->view_name = pq_getmsgrawstring(in);
    match->query_view = pq_getmsgint(in, 4);
    double *const distances = palloc(head->descriptor_count * sizeof *distances);
    for (size_t index = 0; index < head->descriptor_count; index++)
        distances[index] = pq_getmsgfloat8(in);
    match->descriptor_distances = distances;
    return out;
}

static List *read_hits(List *hits, bool *exact, StringInfo in)
{
    if (!in->len)
        return hits;
    const heading *const head = read_heading(in);
    *exact &= head->exact;
    while (in->cursor < in->len) {
        CHECK_FOR_INTERRUPTS();
        hits = lappend(hits, read_hit(in, head));
    }
    return hits;
}

/* The library's own order. */
static int compare_hits(const ListCell *left, const ListCell *right)
{
    const pvdb_match *const a = lfirst(left), *const b = lfirst(right);
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    const int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : (a->view > b->view) - (a->view < b->view);
}

static NullableDatum descriptor_distances(const hit *one)
{
    if (one->head->brief)
        return SQL_NULL;
    JsonbParseState *state = NULL;
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
    for (size_t index = 0; index < one->head->descriptor_count; index++) {
        char *const name = spell(one->head->descriptors[index]);
        const Datum distance = DirectFunctionCall1(
            float8_numeric, Float8GetDatum(one->match.descriptor_distances[index]));
        pushJsonbValue(&state, WJB_KEY,
                       &(JsonbValue){.type = jbvString, .val.string = {(int)strlen(name), name}});
        pushJsonbValue(&state, WJB_VALUE,
                       &(JsonbValue){.type = jbvNumeric, .val.numeric = DatumGetNumeric(distance)});
    }
    return sql_value(
        JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL))));
}

static void put_match(row_set *rows, const hit *one, bool exact)
{
    const pvdb_match *const match = &one->match;
    const NullableDatum columns[] = {
        sql_text(match->name),
        sql_value(Float8GetDatum(match->distance)),
        sql_text(match->label),
        sql_kind(match->kind),
        {UInt32GetDatum(match->view), one->head->brief && !one->head->views_ranked},
        sql_text(match->view_name),
        {UInt32GetDatum(match->query_view), one->head->brief},
        descriptor_distances(one),
        sql_bytea(match->name, strlen(match->name)),
        sql_jsonb(match->metadata),
        sql_dimensions(match->kind, match->dimensions),
        sql_value(BoolGetDatum(exact)),
        {UInt32GetDatum(match->part.number), !match->part.number},
        {UInt32GetDatum(match->part.copies), !match->part.number},
        match->part.number ? sql_numbers(match->part.centre, 1, 3) : SQL_NULL,
    };
    rows_put(rows, columns, lengthof(columns));
}

/* (answers, k). Each of the k nearest is among the k nearest of its own shard, so this is exact. */
SQL_FUNCTION(pivotdb_merge)
{
    size_t count;
    StringInfoData *const answers = answers_open(&count, fcinfo->args[0]);
    const uint32_t k = c_count(fcinfo->args[1], "k");
    List *hits = NIL;
    bool exact = true;
    for (size_t index = 0; index < count; index++)
        hits = read_hits(hits, &exact, &answers[index]);
    list_sort(hits, compare_hits);
    row_set rows = rows_begin(fcinfo);
    for (int index = 0; index < list_length(hits) && (!k || (uint32_t)index < k); index++)
        put_match(&rows, list_nth(hits, index), exact);
    return rows_end(&rows);
}

/* (options, changes) */
SQL_FUNCTION(pivotdb_scores)
{
    const pvdb_query_options setting = c_options(fcinfo->args[0], PVDB_FOR_EVALUATE);
    if (transaction_read(NULL, fcinfo->args[1]).count > 1)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("evaluating ranks the whole collection, so shards cannot do it"));
    const pvdb_evaluate_options options = {&setting, 1, .work = setting.work};
    require(pvdb_evaluate(&held.evaluation, held.txn, &options));
    const pvdb_scores *const scores = held.evaluation->overall;
    NullableDatum columns[1 + PVDB_SCORE_COUNT] = {sql_value(UInt64GetDatum(scores->queries))};
    for (size_t index = 0; index < PVDB_SCORE_COUNT; index++)
        columns[1 + index] = sql_value(Float8GetDatum(scores->of[index]));
    return sql_row(fcinfo, columns, lengthof(columns));
}
