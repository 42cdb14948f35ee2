/* Adding, removing and listing objects. Each write is a transaction of its own in the shard. */
#include "bindings/postgres/extension.h"

/* (name, description, label, tags, mode) */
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
    const char *const name = TextDatumGetCString(not_null(args[0], "name"));
    pvdb_add_options options = {.mode = CHOICE(args[4], "mode", modes),
                                .attributes.label = c_string(args[2])};
    options.attributes.tags = c_strings(&options.attributes.tag_count, args[3], "tags");
    description_decode(args[1]);
    shard_write(name);
    pvdb_outcome outcome;
    require(pvdb_object_add(&outcome, held.txn, name, held.description, &options));
    shard_commit();
    return CStringGetTextDatum(changes[outcome.change]);
}

SQL_FUNCTION(pivotdb_remove)
{
    const char *const name = TextDatumGetCString(not_null(fcinfo->args[0], "name"));
    shard_write(name);
    const pvdb_status status = pvdb_object_remove(held.txn, name);
    if (status != PVDB_NOT_FOUND)
        require(status);
    shard_commit();
    PG_RETURN_BOOL(status == PVDB_OK);
}

/* A visit may not call the server, so it only notes the object: this, then its name, label and
 * tags, each with its NUL. */
typedef struct {
    pvdb_kind kind;
    uint32_t views, tag_count;
} listed;

static void note_text(FILE *notes, const char *bytes)
{
    fwrite(bytes, 1, strlen(bytes) + 1, notes);
}

static bool note_object(void *context, const pvdb_object *object)
{
    FILE *const notes = context;
    const listed head = {object->kind, object->view_count, (uint32_t)object->tag_count};
    fwrite(&head, sizeof head, 1, notes);
    note_text(notes, object->name);
    note_text(notes, object->label ? object->label : "");
    for (size_t index = 0; index < object->tag_count; index++)
        note_text(notes, object->tags[index]);
    return !ferror(notes) && !statement_cancelled();
}

/* Fills held.listing, and returns its size. */
static size_t note_objects(const char *prefix)
{
    size_t size = 0;
    shard_read();
    FILE *const notes = open_memstream(&held.listing, &size);
    const pvdb_status status =
        notes ? pvdb_object_list(held.txn, prefix, note_object, notes) : PVDB_OK;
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
    Datum *const tags = palloc(head.tag_count * sizeof *tags);
    for (uint32_t index = 0; index < head.tag_count; index++)
        tags[index] = sql_text(next_text(notes)).value;
    const NullableDatum columns[] = {
        sql_text(name),
        sql_text(*label ? label : NULL),
        sql_value(PointerGetDatum(
            construct_array(tags, (int)head.tag_count, TEXTOID, -1, false, TYPALIGN_INT))),
        sql_text(kind_words[head.kind]),
        sql_value(UInt32GetDatum(head.views)),
        sql_bytea(name, strlen(name)),
    };
    rows_put(rows, columns, lengthof(columns));
}

SQL_FUNCTION(pivotdb_list)
{
    const size_t size = note_objects(c_string(fcinfo->args[0]));
    row_set rows = rows_begin(fcinfo);
    for (const char *notes = held.listing; notes < held.listing + size;)
        put_next(&rows, &notes);
    return rows_end(&rows);
}
