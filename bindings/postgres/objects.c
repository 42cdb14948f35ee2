/* Changing and listing objects. A change takes effect when its transaction commits. */
#include "bindings/postgres/extension.h"

static pvdb_attributes read_attributes(NullableDatum label, NullableDatum tags,
                                       NullableDatum metadata)
{
    pvdb_attributes attributes = {.label = c_string(label), .metadata = c_json(metadata)};
    attributes.tags = c_strings(&attributes.tag_count, tags, "tags");
    return attributes;
}

/* (name, description, label, tags, mode, metadata) */
SQL_FUNCTION(pivotdb_add)
{
    static const char *const modes[] = {
        [PVDB_ADD_NEW] = "new", [PVDB_ADD_REPLACE] = "replace", [PVDB_ADD_APPEND] = "append"};
    static const char *const changes[] = {[PVDB_ADDED] = "added",
                                          [PVDB_REPLACED] = "replaced",
                                          [PVDB_APPENDED] = "appended",
                                          [PVDB_UPDATED] = "updated",
                                          [PVDB_UNCHANGED] = "unchanged"};
    const NullableDatum *const args = fcinfo->args;
    const change addition = {ACTION_ADD, c_name(args[0]),
                             .description = c_bytes(not_null(args[1], "the description")),
                             .options = {CHOICE(args[4], "mode", modes),
                                         .attributes = read_attributes(args[2], args[3], args[5])}};
    const size_t outcome = (size_t)transaction_write(&addition);
    return sql_text(outcome < lengthof(changes) ? changes[outcome] : "").value;
}

/* (name) */
SQL_FUNCTION(pivotdb_remove)
{
    const change removal = {ACTION_REMOVE, .name = c_name(fcinfo->args[0])};
    PG_RETURN_BOOL(transaction_write(&removal) != OUTCOME_ABSENT);
}

/* (name, label, tags, metadata) */
SQL_FUNCTION(pivotdb_update)
{
    const NullableDatum *const args = fcinfo->args;
    transaction_write(&(change){ACTION_UPDATE, c_name(args[0]),
                                .options.attributes = read_attributes(args[1], args[2], args[3])});
    PG_RETURN_VOID();
}

/* (name, new_name) */
SQL_FUNCTION(pivotdb_rename)
{
    transaction_write(
        &(change){ACTION_RENAME, c_name(fcinfo->args[0]), .new_name = c_name(fcinfo->args[1])});
    PG_RETURN_VOID();
}

/* (name, view) */
SQL_FUNCTION(pivotdb_remove_view)
{
    transaction_write(
        &(change){ACTION_REMOVE_VIEW, c_name(fcinfo->args[0]), .view = c_view(fcinfo->args[1])});
    PG_RETURN_VOID();
}

/* A visit may not call the server, so it only notes the object: this, then its name, label,
 * metadata and tags, each with its NUL. */
typedef struct {
    pvdb_kind kind;
    uint32_t views, tag_count;
    double dimensions[3];
} listed;

static void note_text(FILE *notes, const char *bytes)
{
    fwrite(bytes, 1, strlen(bytes) + 1, notes);
}

static bool note_object(void *context, const pvdb_object *object)
{
    FILE *const notes = context;
    listed head = {object->kind, object->view_count, .tag_count = (uint32_t)object->tag_count};
    memcpy(head.dimensions, object->dimensions, sizeof head.dimensions);
    fwrite(&head, sizeof head, 1, notes);
    note_text(notes, object->name);
    note_text(notes, object->label ? object->label : "");
    note_text(notes, object->metadata ? object->metadata : "");
    for (size_t index = 0; index < object->tag_count; index++)
        note_text(notes, object->tags[index]);
    return !ferror(notes) && !statement_cancelled();
}

/* Fills held.listing, and returns its size. */
static size_t note_objects(const char *prefix, const pvdb_query_options *filters)
{
    size_t size = 0;
    FILE *const notes = open_memstream(&held.listing, &size);
    const pvdb_status status =
        notes ? pvdb_object_select(held.txn, prefix, filters, note_object, notes) : PVDB_OK;
    const bool written = notes && !ferror(notes), closed = notes && fclose(notes) == 0;
    require(statement_cancelled() ? PVDB_CANCELLED : status);
    if (!written || !closed)
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory for the list"));
    return size;
}

static const char *next_text(const char **notes)
{
    const char *const bytes = *notes;
    *notes += strlen(bytes) + 1;
    return bytes;
}

static void put_next(row_set *rows, const char **notes)
{
    listed head;
    memcpy(&head, *notes, sizeof head);
    *notes += sizeof head;
    const char *const name = next_text(notes), *const label = next_text(notes);
    const char *const metadata = next_text(notes);
    Datum *const tags = palloc(head.tag_count * sizeof *tags);
    for (uint32_t index = 0; index < head.tag_count; index++)
        tags[index] = sql_text(next_text(notes)).value;
    const NullableDatum columns[] = {
        sql_text(name),
        sql_text(*label ? label : NULL),
        sql_value(PointerGetDatum(
            construct_array(tags, (int)head.tag_count, TEXTOID, -1, false, TYPALIGN_INT))),
        sql_kind(head.kind),
        sql_value(UInt32GetDatum(head.views)),
        sql_bytea(name, strlen(name)),
        sql_jsonb(*metadata ? metadata : NULL),
        sql_dimensions(head.kind, head.dimensions),
    };
    rows_put(rows, columns, lengthof(columns));
}

/* (prefix, filters, changes). All rows are made at once, so a cursor holds no snapshot. */
SQL_FUNCTION(pivotdb_list)
{
    const pvdb_query_options filters = c_options(fcinfo->args[1], PVDB_FOR_SELECT);
    transaction_read(NULL, fcinfo->args[2]);
    const size_t size = note_objects(c_string(fcinfo->args[0]), &filters);
    row_set rows = rows_begin(fcinfo);
    for (const char *notes = held.listing; notes < held.listing + size;)
        put_next(&rows, &notes);
    return rows_end(&rows);
}
