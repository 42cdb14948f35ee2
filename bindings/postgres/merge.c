/* The shards' matches on their way to the proxy, and their merge. One server alone takes the same
 * path. As text, rows would cost more to print and parse than many a search does, so they travel as
 * bytes, in the encodings of PostgreSQL's protocol:
 *
 *     whether views were ranked, whether the search was brief, the descriptors' count and names,
 *     then for each match: distance, name, label, kind, view,
 *     and unless brief: view name, query view, the distance in each descriptor */
#include "bindings/postgres/extension.h"

#include <libpq/pqformat.h>
#include <miscadmin.h>
#include <utils/jsonb.h>

static void put_text(StringInfo out, const char *bytes)
{
    pq_sendbytes(out, bytes, (int)strlen(bytes) + 1);
}

NullableDatum matches_pack(const pvdb_results *results, bool brief)
{
    StringInfoData out;
    pq_begintypsend(&out);
    pq_sendbyte(&out, results->measure == PVDB_MEASURE_DEFAULT);
    pq_sendbyte(&out, brief);
    pq_sendint16(&out, (uint16_t)results->descriptor_count);
    for (size_t index = 0; index < results->descriptor_count; index++)
        put_text(&out, results->descriptors[index]);
    for (const pvdb_match *one = results->matches; one < results->matches + results->count; one++) {
        pq_sendfloat8(&out, one->distance);
        put_text(&out, one->name);
        put_text(&out, one->label ? one->label : "");
        pq_sendbyte(&out, one->kind == PVDB_KIND_MESH);
        pq_sendint32(&out, one->view);
        if (brief)
            continue;
        put_text(&out, one->view_name);
        pq_sendint32(&out, one->query_view);
        for (size_t index = 0; index < results->descriptor_count; index++)
            pq_sendfloat8(&out, one->descriptor_distances[index]);
    }
    return sql_value(PointerGetDatum(pq_endtypsend(&out)));
}

/* What the matches of one answer have in common. */
typedef struct {
    bool views_ranked, brief;
    size_t descriptor_count;
    const char *descriptors[];
} heading;

typedef struct {
    pvdb_match match;
    const heading *head;
} hit;

/* Each pq_getmsg function raises an error where the bytes run out. */
static const heading *read_heading(StringInfo in)
{
    const bool views_ranked = pq_getmsgbyte(in), brief = pq_getmsgbyte(in);
    const size_t count = pq_getmsgint(in, 2);
    heading *const head = palloc(sizeof *head + count * sizeof *head->descriptors);
    *head = (heading){views_ranked, brief, count};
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
    match->label = pq_getmsgrawstring(in);
    match->kind = pq_getmsgbyte(in) ? PVDB_KIND_MESH : PVDB_KIND_PHOTO;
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

static List *read_hits(List *hits, Datum packed)
{
    /* A StringInfo ends with a NUL, which this copy supplies. */
    StringInfoData in = {.data = TextDatumGetCString(packed), .len = (int)c_bytes(packed).size};
    const heading *const head = read_heading(&in);
    while (in.cursor < in.len) {
        CHECK_FOR_INTERRUPTS();
        hits = lappend(hits, read_hit(&in, head));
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

static void put_match(row_set *rows, const hit *one)
{
    const pvdb_match *const match = &one->match;
    const NullableDatum columns[] = {
        sql_text(match->name),
        sql_value(Float8GetDatum(match->distance)),
        sql_text(*match->label ? match->label : NULL),
        sql_text(kind_words[match->kind]),
        {UInt32GetDatum(match->view), one->head->brief && !one->head->views_ranked},
        sql_text(match->view_name),
        {UInt32GetDatum(match->query_view), one->head->brief},
        descriptor_distances(one),
        sql_bytea(match->name, strlen(match->name)),
    };
    rows_put(rows, columns, lengthof(columns));
}

static int32_t int_field(Datum row, const char *name)
{
    return DatumGetInt32(not_null(row_field(row, name), name));
}

static const char *fingerprint_of(Datum answer)
{
    return TextDatumGetCString(not_null(row_field(answer, "fingerprint"), "fingerprint"));
}

/* The answers must be those of every shard of one collection, and their distances must compare. */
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

/* (answers, k). Each of the k nearest is among the k nearest of its own shard, so this is exact. */
SQL_FUNCTION(pivotdb_merge)
{
    size_t count;
    const Datum *const answers =
        array_elements(&count, not_null(fcinfo->args[0], "answers"), "answers");
    const uint32_t k = c_count(fcinfo->args[1], "k");
    require_whole(answers, count);
    List *hits = NIL;
    for (size_t index = 0; index < count; index++) {
        const NullableDatum packed = row_field(answers[index], "matches");
        if (!packed.isnull)
            hits = read_hits(hits, packed.value);
    }
    list_sort(hits, compare_hits);
    row_set rows = rows_begin(fcinfo);
    for (int index = 0; index < list_length(hits) && (!k || (uint32_t)index < k); index++)
        put_match(&rows, list_nth(hits, index));
    return rows_end(&rows);
}
