/* Storing cells, and keeping them in step with the objects.
 *
 * A key is an integer: the descriptor in its top byte, then the type of record, the space's role,
 * and in the low 32 bits a number. A space has one record of counts (u64 points, u32 cells), its
 * sheets and its cells. A write transaction holds a partition for each space that it has touched,
 * until it flushes. */
#include "db/cells/cell_table.h"

#include "db/cells/cell_audit.h"
#include "db/describe/description.h"
#include "db/objects/catalogue.h"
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

cell_store cell_table_store(const stored_cells *from)
{
    return (cell_store){get_cells, from};
}

/* A space that is being changed. */
typedef struct {
    stored_cells stored; /* as of the last flush; `txn` is NULL until the space is opened */
    partition cells;
    buffer points; /* of the object that is being added or removed */
} open_space;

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

static status put_cell(pvdb_txn *txn, partition *cells, uint32_t number, span bytes)
{
    const uint64_t key = key_of(&cells->space, RECORD_CELL, number);
    cell members;
    TRY(cell_read(&members, &cells->space, bytes));
    partition_measure(cells, number, &members);
    return table_put(txn, TABLE_CELLS, id_key(&key), bytes);
}

static status write_cells(pvdb_txn *txn, partition *cells, buffer *packed)
{
    for (uint32_t number = 0; number < cells->cell_count; number++) {
        open_cell *const open = partition_cell(cells, number);
        if (open->changed) {
            TRY(partition_pack(packed, cells, buffer_span(&open->members)));
            TRY(put_cell(txn, cells, number, buffer_span(packed)));
        }
        buffer_free(&open->members);
        *open = (open_cell){0};
    }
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
    TRY(write_cells(txn, cells, scratch));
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
    open_space *const spaces = *state;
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
    for (size_t index = 0; index < MAX_SPACES; index++) {
        partition_free(&((open_space *)state)[index].cells);
        buffer_free(&((open_space *)state)[index].points);
    }
    free(state);
}

typedef status point_change(partition *cells, uint64_t tag, const uint8_t *point);

static status change_space(open_space *self, const pvdb_txn *txn, const cell_space *space,
                           const features *own, uint64_t tag, point_change *change)
{
    TRY(space_points_of(&self->points, space, own));
    if (self->points.size > 0)
        TRY(open_partition(self, txn, space));
    for (size_t at = 0; at < self->points.size; at += space_entry_size(space))
        TRY(change(&self->cells, tag, self->points.data + at));
    return STATUS_OK;
}

/* Descriptors of another version give no points; `reindex` makes the cells with the new ones. */
static status change_points(pvdb_txn *txn, void **state, const record *object, point_change *change)
{
    if (settings_check_current(&txn->schema.settings) != STATUS_OK)
        return STATUS_OK;
    if (!*state && !(*state = calloc(MAX_SPACES, sizeof(open_space))))
        return FAIL_MEMORY();
    features own;
    cell_space spaces[MAX_SPACES];
    const uint32_t count = spaces_list(spaces, &txn->schema.meshes);
    TRY(features_fetch(&own, txn, object->id, object->manifest.kind));
    for (uint32_t index = 0; index < count; index++)
        if (space_holds(&spaces[index], own.layout))
            TRY(change_space((open_space *)*state + index, txn, &spaces[index], &own,
                             cell_tag(object->id, object->manifest.kind), change));
    return STATUS_OK;
}

static status insert(pvdb_txn *txn, void **state, const secondary_entry *entry)
{
    return change_points(txn, state, entry->object, partition_insert);
}

static status remove_object(pvdb_txn *txn, void **state, const record *object)
{
    return change_points(txn, state, object, partition_remove);
}

/* Copies one space, with centroids that owe nothing to objects that have been removed. */
static status copy_space(pvdb_txn *to, open_space *self, buffer *scratch)
{
    partition *const cells = &self->cells;
    for (uint32_t number = 0; number < cells->cell_count; number++) {
        span bytes;
        TRY(partition_recentre(cells, number));
        buffer_free(&partition_cell(cells, number)->members);
        TRY(get_cells(&self->stored, &bytes, &(uint64_t){number}, 1));
        TRY(put_cell(to, cells, number, bytes));
    }
    self->stored.point_count = self->stored.cell_count = 0;
    return write_space(to, self, scratch);
}

static status copy(pvdb_txn *to, pvdb_txn *from)
{
    cell_space spaces[MAX_SPACES];
    const uint32_t count = spaces_list(spaces, &from->schema.meshes);
    status result = STATUS_OK;
    if (settings_check_current(&from->schema.settings) != STATUS_OK)
        return result;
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

const secondary_index cell_secondary_index = {.tables = TABLE_BIT(TABLE_CELLS),
                                              .insert = insert,
                                              .remove = remove_object,
                                              .flush = flush,
                                              .free = free_state,
                                              .audit = cell_audit,
                                              .copy = copy};
