/* Keeping the columns in step with the objects. A change only notes its object's id. Before the
 * commit, each range with changes has the rows of those ids read from the records and merged into
 * its columns, so nothing of a removed object stays behind. */
#include "db/filter/column_table.h"

#include "db/storage/child.h"
#include "db/storage/table.h"

#include <stdlib.h>

/* Objects wait after the last indexed id while they are fewer and smaller than this. */
enum { MAX_WAITING = 16, MAX_WAITING_BYTES = 2048 };

/* The key of the last indexed id. It comes before those of all columns. */
static const span last_indexed_key = {(const uint8_t *)"", 1};

/* A column's key is its range, big-endian, and its field's name. */
typedef struct {
    uint8_t bytes[sizeof(uint64_t) + MAX_FIELD_NAME];
} key_room;

static span column_table_key(key_room *room, uint64_t range, const char *name)
{
    const span text = text_span(name);
    range = __builtin_bswap64(range);
    memcpy(room->bytes, &range, sizeof range);
    memcpy(room->bytes + sizeof range, text.data, text.size);
    return (span){room->bytes, sizeof range + text.size};
}

status column_table_last_indexed(uint64_t *id, const pvdb_txn *txn)
{
    span value;
    TRY(table_get(&value, txn, TABLE_COLUMNS, last_indexed_key));
    *id = value.size == sizeof *id ? load_u64(value.data) : 0;
    return value.data && !*id ? table_damaged(txn, TABLE_COLUMNS) : STATUS_OK;
}

static status get_column(field_column *out, span *bytes, const pvdb_txn *txn, span key)
{
    TRY(table_get(bytes, txn, TABLE_COLUMNS, key));
    return column_read(out, *bytes) ? STATUS_OK : table_damaged(txn, TABLE_COLUMNS);
}

status column_table_get(field_column *out, const pvdb_txn *txn, uint64_t range, const char *name)
{
    key_room room;
    span bytes;
    return get_column(out, &bytes, txn, column_table_key(&room, range, name));
}

typedef struct {
    const pvdb_txn *txn;
    uint64_t last;
    catalogue_visitor *visit;
    void *context;
} bounded_walk;

static status list_column(void *context, span key, span value)
{
    (void)value;
    const bounded_walk *const self = context;
    reader in = {.rest = key};
    const uint64_t range = __builtin_bswap64(reader_u64(&in));
    if (in.failed)
        return table_damaged(self->txn, TABLE_COLUMNS);
    uint32_t place;
    return range > self->last ? TABLE_STOP : field_set_add(&place, self->context, in.rest);
}

status column_table_list(field_set *out, const pvdb_txn *txn, uint64_t first, uint64_t last)
{
    key_room room;
    return table_walk(txn, TABLE_COLUMNS, column_table_key(&room, first, ""), list_column,
                      &(bounded_walk){txn, last, NULL, out});
}

static status visit_record(void *context, span key, span value)
{
    const bounded_walk *const self = context;
    if (key.size != sizeof(uint64_t))
        return table_damaged(self->txn, TABLE_OBJECTS);
    if (load_u64(key.data) > self->last)
        return TABLE_STOP;
    record object;
    TRY(table_verify(self->txn, TABLE_OBJECTS, key, value));
    TRY(record_read(&object, load_u64(key.data), value));
    return self->visit(self->context, &object);
}

status records_walk(const pvdb_txn *txn, uint64_t first, uint64_t last, catalogue_visitor *visit,
                    void *context)
{
    return table_walk(txn, TABLE_OBJECTS, id_key(&first), visit_record,
                      &(bounded_walk){txn, last, visit, context});
}

status records_collect(void *set, const record *object)
{
    return field_set_collect(set, object);
}

/* ---- Writing ---- */

static void forget_answer(column_state *self)
{
    free(self->where);
    self->where = NULL;
    id_set_free(&self->passing);
}

static status state_of(column_state **out, void **state)
{
    if (!*state && !(*state = calloc(1, sizeof **out)))
        return FAIL_MEMORY();
    *out = *state;
    return STATUS_OK;
}

static status note_change(void **state, const record *object)
{
    column_state *self;
    TRY(state_of(&self, state));
    forget_answer(self);
    self->has_large |=
        strnlen(object->attributes.metadata, MAX_WAITING_BYTES) + object->attributes.tags.size >=
        MAX_WAITING_BYTES;
    buffer_put_u64(&self->changed, object->id);
    return buffer_status(&self->changed);
}

static status rewrite_column(pvdb_txn *txn, uint64_t range, const field *new_rows,
                             const uint8_t *dropped, buffer *packed)
{
    key_room room;
    const span key = column_table_key(&room, range, new_rows->name);
    field_column old;
    span bytes;
    TRY(get_column(&old, &bytes, txn, key));
    TRY(column_pack(packed, buffer_span(&new_rows->entries), &old, dropped));
    if (span_equal(bytes, buffer_span(packed)))
        return STATUS_OK;
    return packed->size ? table_put(txn, TABLE_COLUMNS, key, buffer_span(packed))
                        : table_delete(txn, TABLE_COLUMNS, key);
}

/* `ids` are in one range. Those up to `indexed` may have rows in its columns. */
static status rewrite_range(pvdb_txn *txn, const uint64_t *ids, size_t count, uint64_t indexed)
{
    const uint64_t range = ids[0] / RANGE_ROWS;
    uint8_t dropped[RANGE_ROWS] = {0};
    field_set fields;
    buffer packed = {0};
    status result = field_set_open(&fields);
    if (result == STATUS_OK)
        result = column_table_list(&fields, txn, range, range);
    for (const uint64_t *id = ids; result == STATUS_OK && id < ids + count; id++) {
        if (!dropped[*id % RANGE_ROWS])
            result = records_walk(txn, *id, *id, records_collect, &fields);
        dropped[*id % RANGE_ROWS] = true;
    }
    for (uint32_t place = 0; result == STATUS_OK && place < field_set_count(&fields); place++)
        if (ids[0] <= indexed || field_set_at(&fields, place)->entries.size)
            result = rewrite_column(txn, range, field_set_at(&fields, place), dropped, &packed);
    buffer_free(&packed);
    field_set_free(&fields);
    return result;
}

static int compare_ids(const void *left, const void *right)
{
    const uint64_t a = load_u64(left), b = load_u64(right);
    return (a > b) - (a < b);
}

static status note_waiting(void *changed, const record *object)
{
    buffer_put_u64(changed, object->id);
    return buffer_status(changed);
}

static status flush(pvdb_txn *txn, void **state)
{
    column_state *const self = *state;
    if (!self || self->changed.size == 0)
        return STATUS_OK;
    uint64_t indexed, newest = 0;
    TRY(column_table_last_indexed(&indexed, txn));
    for (size_t at = 0; at < self->changed.size; at += sizeof newest)
        newest = MAX(newest, load_u64(self->changed.data + at));
    uint64_t last = indexed;
    if (newest > indexed && (newest - indexed >= MAX_WAITING || self->has_large)) {
        last = newest;
        TRY(records_walk(txn, indexed + 1, last, note_waiting, &self->changed));
        TRY(table_put(txn, TABLE_COLUMNS, last_indexed_key, id_key(&last)));
    }
    uint64_t *const ids = (uint64_t *)self->changed.data;
    const size_t count = self->changed.size / sizeof *ids;
    qsort(ids, count, sizeof *ids, compare_ids);
    for (size_t first = 0, end = 0; first < count && ids[first] <= last; first = end) {
        while (end < count && ids[end] <= last && ids[end] / RANGE_ROWS == ids[first] / RANGE_ROWS)
            end++;
        TRY(rewrite_range(txn, ids + first, end - first, indexed));
    }
    self->changed.size = 0;
    self->has_large = false;
    return STATUS_OK;
}

status column_table_ready(column_state **out, pvdb_txn *txn)
{
    void **const state = secondary_state(txn, &column_index);
    TRY(txn_note(txn, flush(txn, state)));
    return state_of(out, state);
}

/* ---- Checking ---- */

/* Which keys of the metadata got columns depends on the order of changes, once any was left out. So
 * those columns are then only checked for their form. */
static status audit_columns(const pvdb_txn *txn, uint64_t range, uint64_t indexed,
                            field_set *fields, buffer *packed)
{
    const uint64_t first = range * RANGE_ROWS;
    field_column stored;
    TRY(column_table_list(fields, txn, range, range));
    TRY(records_walk(txn, first, MIN(first + RANGE_ROWS - 1, indexed), records_collect, fields));
    TRY(column_table_get(&stored, txn, range, FIELD_INCOMPLETE));
    const bool complete = stored.key_count == 0;
    for (uint32_t place = 0; place < field_set_count(fields); place++) {
        const field *const expected = field_set_at(fields, place);
        key_room room;
        span bytes;
        TRY(get_column(&stored, &bytes, txn, column_table_key(&room, range, expected->name)));
        if (!complete &&
            (field_is_metadata(expected->name) || strcmp(expected->name, FIELD_INCOMPLETE) == 0))
            continue;
        TRY(column_pack(packed, buffer_span(&expected->entries), &(field_column){0}, NULL));
        if (!span_equal(bytes, buffer_span(packed)))
            return FAIL(STATUS_DAMAGED,
                        "%s: the table 'columns' disagrees with the objects on the field %s",
                        txn->shared->path, expected->name);
    }
    return STATUS_OK;
}

static status audit(pvdb_txn *txn, void **state)
{
    (void)state;
    uint64_t indexed;
    TRY(column_table_last_indexed(&indexed, txn));
    if (indexed > txn->totals.last_id)
        return table_damaged(txn, TABLE_COLUMNS);
    buffer packed = {0};
    status result = STATUS_OK;
    for (uint64_t range = 0; result == STATUS_OK && range <= txn->totals.last_id / RANGE_ROWS;
         range++) {
        field_set fields;
        result = field_set_open(&fields);
        if (result == STATUS_OK)
            result = audit_columns(txn, range, indexed, &fields, &packed);
        field_set_free(&fields);
        child_pulse(1);
    }
    buffer_free(&packed);
    return result;
}

/* ---- The methods of a secondary index ---- */

static status on_insert(pvdb_txn *txn, void **state, const secondary_entry *entry)
{
    (void)txn;
    return note_change(state, entry->object);
}

static status on_remove(pvdb_txn *txn, void **state, const record *object)
{
    (void)txn;
    return note_change(state, object);
}

static status on_update(pvdb_txn *txn, void **state, const record *before, const record *after)
{
    (void)txn, (void)before;
    return note_change(state, after);
}

static void free_state(void *state)
{
    column_state *const self = state;
    forget_answer(self);
    buffer_free(&self->changed);
    free(self);
}

const secondary_index column_index = {.tables = TABLE_BIT(TABLE_COLUMNS),
                                      .insert = on_insert,
                                      .remove = on_remove,
                                      .update = on_update,
                                      .flush = flush,
                                      .free = free_state,
                                      .audit = audit};
