/* Storing cells, and keeping them in step with the objects.
 *
 * A key is an integer: the descriptor in its top byte, then the type of record, the space's role,
 * and in the low 32 bits a number. A space has one record of counts (u64 points, u32 cells), its
 * sheets and its cells. A write transaction holds a partition for each space that it has touched,
 * until it flushes. */
#include "db/cells/cell_table.h"

#include "db/cells/cell_audit.h"
#include "db/storage/table.h"

#include <stdlib.h>

typedef enum { RECORD_COUNTS, RECORD_SHEET, RECORD_CELL } record_type;

static uint64_t key_of(const cell_space *space, record_type type, uint32_t number)
{
    return (uint64_t)space->id << 56 | (uint64_t)type << 48 | (uint64_t)space->role << 40 | number;
}

static numbered_records records_of(const stored_cells *from, record_type type, uint32_t count)
{
    _Static_assert(DIRECTORY_CELLS + 2 * MAX_SPACES <= DIRECTORY_COUNT, "each space has its own");
    const uint32_t which = DIRECTORY_CELLS + 2 * from->space.index + (type == RECORD_CELL);
    return (numbered_records){from->txn, TABLE_CELLS, key_of(&from->space, type, 0),
                              table_directory(from->txn, which, count)};
}

static status list_sheets(buffer *out, const stored_cells *from)
{
    const uint32_t count = sheet_count(from->cell_count);
    const numbered_records sheets = records_of(from, RECORD_SHEET, count);
    for (uint64_t number = 0; number < count; number++) {
        span bytes;
        TRY(table_require_numbers(&bytes, &(size_t){0}, &sheets, &number, 1));
        if (bytes.size != sheet_size(&from->space))
            return table_damaged(from->txn, TABLE_CELLS);
        buffer_put(out, &bytes, sizeof bytes);
    }
    return buffer_status(out);
}

status cell_table_open(stored_cells *out, buffer *sheets)
{
    const uint64_t counts = key_of(&out->space, RECORD_COUNTS, 0);
    reader in = {0};
    TRY(table_get(&in.rest, out->txn, TABLE_CELLS, id_key(&counts)));
    out->point_count = reader_u64(&in);
    out->cell_count = reader_u32(&in);
    if (out->cell_count > INT32_MAX)
        return table_damaged(out->txn, TABLE_CELLS);
    return list_sheets(sheets, out);
}

static status get_cells(const void *context, span *out, const uint64_t *numbers, size_t count)
{
    const stored_cells *const from = context;
    const numbered_records cells = records_of(from, RECORD_CELL, from->cell_count);
    return table_require_numbers(out, &(size_t){0}, &cells, numbers, count);
}

static status copy_points(const void *context, uint8_t *out, const uint64_t *tags, size_t count)
{
    const stored_cells *const from = context;
    return point_table_copy(out, from->txn, &from->space, tags, count);
}

cell_store cell_table_store(const stored_cells *from)
{
    return (cell_store){get_cells, copy_points, from};
}

/* A space that is being changed. */
typedef struct {
    stored_cells stored; /* as of the last flush; `txn` is NULL until the space is opened */
    partition cells;
} open_space;

typedef struct {
    const pvdb_txn *txn;
    open_space spaces[MAX_SPACES];
    object_points points; /* of the object that is being added or removed */
} cell_changes;

status cell_table_open_partition(partition *out, stored_cells *stored)
{
    buffer sheets = {0};
    const status result = cell_table_open(stored, &sheets);
    *out = (partition){.space = stored->space,
                       .store = cell_table_store(stored),
                       .point_count = stored->point_count,
                       .cell_count = stored->cell_count};
    for (size_t at = 0; at < sheets.size / sizeof(span); at++)
        buffer_put(&out->sheets, ((const span *)sheets.data)[at].data, sheet_size(&out->space));
    buffer_free(&sheets);
    TRY(result);
    return partition_open(out);
}

static status open_partition(open_space *out, const pvdb_txn *txn, const cell_space *space)
{
    if (out->stored.txn)
        return STATUS_OK;
    out->stored = (stored_cells){.txn = txn, .space = *space};
    return cell_table_open_partition(&out->cells, &out->stored);
}

static status write_cell(pvdb_txn *txn, partition *cells, uint32_t number, buffer *packed)
{
    const uint64_t key = key_of(&cells->space, RECORD_CELL, number);
    if (partition_cell(cells, number)->changed) {
        TRY(partition_pack(packed, cells, number));
        TRY(table_put(txn, TABLE_CELLS, id_key(&key), buffer_span(packed)));
    }
    partition_unload(cells, number);
    return STATUS_OK;
}

static status write_sheets(pvdb_txn *txn, partition *cells)
{
    const size_t size = sheet_size(&cells->space);
    for (uint32_t sheet = 0; sheet < sheet_count(cells->cell_count); sheet++) {
        const uint64_t key = key_of(&cells->space, RECORD_SHEET, sheet);
        if (cells->changed_sheets.data[sheet])
            TRY(table_put(txn, TABLE_CELLS, id_key(&key),
                          (span){cells->sheets.data + sheet * size, size}));
        cells->changed_sheets.data[sheet] = false;
    }
    return STATUS_OK;
}

static status delete_range(pvdb_txn *txn, const cell_space *space, record_type type, uint32_t first,
                           uint32_t end)
{
    for (uint64_t key = key_of(space, type, first); key < key_of(space, type, end); key++)
        TRY(table_delete(txn, TABLE_CELLS, id_key(&key)));
    return STATUS_OK;
}

static status write_space(pvdb_txn *txn, open_space *self, buffer *scratch)
{
    partition *const cells = &self->cells;
    const cell_space *const space = &cells->space;
    const uint32_t before = self->stored.cell_count, now = cells->cell_count;
    for (uint32_t number = 0; number < now; number++)
        if (partition_cell(cells, number)->loaded)
            TRY(write_cell(txn, cells, number, scratch));
    TRY(write_sheets(txn, cells));
    TRY(delete_range(txn, space, RECORD_CELL, now, before));
    TRY(delete_range(txn, space, RECORD_SHEET, sheet_count(now), sheet_count(before)));
    if (cells->point_count == self->stored.point_count && now == before)
        return STATUS_OK;
    self->stored.point_count = cells->point_count;
    self->stored.cell_count = now;
    if (now == 0)
        return delete_range(txn, space, RECORD_COUNTS, 0, 1);
    scratch->size = 0;
    buffer_put_u64(scratch, cells->point_count);
    buffer_put_u32(scratch, now);
    TRY(buffer_status(scratch));
    return table_put(txn, TABLE_CELLS, id_key(&(uint64_t){key_of(space, RECORD_COUNTS, 0)}),
                     buffer_span(scratch));
}

static status flush(pvdb_txn *txn, void **state)
{
    open_space *const spaces = *state ? ((cell_changes *)*state)->spaces : NULL;
    buffer scratch = {0};
    status result = STATUS_OK;
    for (size_t index = 0; spaces && result == STATUS_OK && index < MAX_SPACES; index++)
        if (spaces[index].stored.txn)
            result = write_space(txn, &spaces[index], &scratch);
    buffer_free(&scratch);
    return result;
}

status cell_table_flush(pvdb_txn *txn)
{
    return txn_note(txn, flush(txn, secondary_state(txn, &cell_secondary_index)));
}

static void free_state(void *state)
{
    cell_changes *const self = state;
    for (size_t index = 0; index < MAX_SPACES; index++)
        partition_free(&self->spaces[index].cells);
    object_points_free(&self->points);
    free(self);
}

static status insert_point(void *context, const cell_space *space, uint64_t tag,
                           const uint8_t *point)
{
    cell_changes *const self = context;
    TRY(open_partition(&self->spaces[space->index], self->txn, space));
    return partition_insert(&self->spaces[space->index].cells, tag, point);
}

static status remove_point(void *context, const cell_space *space, uint64_t tag,
                           const uint8_t *point)
{
    cell_changes *const self = context;
    TRY(open_partition(&self->spaces[space->index], self->txn, space));
    return partition_remove(&self->spaces[space->index].cells, tag, point);
}

/* Descriptors of another version give no points; `reindex` makes the cells with the new ones. */
static status change_points(pvdb_txn *txn, void **state, const record *object, bool removing)
{
    if (settings_check_current(&txn->schema.settings) != STATUS_OK)
        return STATUS_OK;
    if (!*state && !(*state = calloc(1, sizeof(cell_changes))))
        return FAIL_MEMORY();
    cell_changes *const self = *state;
    self->txn = txn;
    TRY(object_points_get(&self->points, txn, object, removing));
    const span key = id_key(&object->id), vectors = buffer_span(&self->points.vectors);
    if (vectors.size > 0 && !removing)
        TRY(table_put(txn, TABLE_POINTS, key, vectors));
    TRY(object_points_visit(&self->points, object, removing ? remove_point : insert_point, self));
    return vectors.size > 0 && removing ? table_delete(txn, TABLE_POINTS, key) : STATUS_OK;
}

static status insert(pvdb_txn *txn, void **state, const secondary_entry *entry)
{
    return change_points(txn, state, entry->object, false);
}

static status remove_object(pvdb_txn *txn, void **state, const record *object)
{
    return change_points(txn, state, object, true);
}

static status copy_point_record(void *to, span key, span value)
{
    TRY(table_append(to, TABLE_POINTS, key, value));
    return table_bound_memory(to);
}

/* Copies one space, with centroids that owe nothing to objects that have been removed. */
static status copy_space(pvdb_txn *to, open_space *self, buffer *scratch)
{
    partition *const cells = &self->cells;
    for (uint32_t number = 0; number < cells->cell_count; number++) {
        TRY(partition_recentre(cells, number));
        TRY(write_cell(to, cells, number, scratch));
        TRY(table_bound_memory(to));
    }
    self->stored.point_count = self->stored.cell_count = 0;
    return write_space(to, self, scratch);
}

static status copy(pvdb_txn *to, pvdb_txn *from)
{
    cell_space spaces[MAX_SPACES];
    const uint32_t count = spaces_list(spaces, &from->schema.meshes);
    if (settings_check_current(&from->schema.settings) != STATUS_OK)
        return STATUS_OK;
    status result = table_walk(from, TABLE_POINTS, (span){0}, copy_point_record, to);
    for (uint32_t index = 0; result == STATUS_OK && index < count; index++) {
        open_space open = {0};
        buffer scratch = {0};
        result = open_partition(&open, from, &spaces[index]);
        if (result == STATUS_OK)
            result = copy_space(to, &open, &scratch);
        partition_free(&open.cells);
        buffer_free(&scratch);
    }
    return result;
}

const secondary_index cell_secondary_index = {.tables =
                                                  TABLE_BIT(TABLE_CELLS) | TABLE_BIT(TABLE_POINTS),
                                              .insert = insert,
                                              .remove = remove_object,
                                              .flush = flush,
                                              .free = free_state,
                                              .audit = cell_audit,
                                              .copy = copy};
