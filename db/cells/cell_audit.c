/* Points only order a search, so any point is a safe one. Tags, witnesses and radii must be right.
 * The first two are compared by the sums of their hashes, over the objects and over the cells. */
#include "db/cells/cell_audit.h"

#include "db/cells/cell_table.h"
#include "db/describe/description.h"
#include "db/objects/catalogue.h"
#include "db/storage/child.h"
#include "db/storage/table.h"

#include <xxhash.h>

typedef struct {
    uint64_t count, sum;
} tally;

typedef struct {
    stored_cells stored;
    partition cells;
    buffer points;
    uint64_t visited;
    tally objects, members;
} space_audit;

static void count_member(tally *self, uint64_t tag, const uint8_t *witness, const cell_space *space)
{
    self->count++;
    self->sum += XXH3_64bits_withSeed(witness, space_witness_size(space), tag);
}

static status count_object(void *context, const record *object)
{
    space_audit *const self = context;
    const cell_space *const space = &self->stored.space;
    const pvdb_kind kind = object->manifest.kind;
    if (++self->visited % 1024 == 0)
        child_pulse(1);
    if (!space_holds(space, schema_layout(&self->stored.txn->schema, kind)))
        return STATUS_OK;
    features own;
    TRY(features_fetch(&own, self->stored.txn, object->id, kind));
    TRY(space_points_of(&self->points, space, &own));
    for (size_t at = 0; at < self->points.size; at += space_entry_size(space))
        count_member(&self->objects, cell_tag(object->id, kind),
                     self->points.data + at + space->size, space);
    return STATUS_OK;
}

static status count_cell(space_audit *self, uint32_t number)
{
    const cell_space *const space = &self->stored.space;
    const cell_store *const store = &self->cells.store;
    span bytes;
    cell listed;
    TRY(store->get(store->context, &bytes, &(uint64_t){number}, 1));
    TRY(cell_read(&listed, space, bytes));
    for (size_t item = 0; item < listed.count; item++) {
        uint8_t witness[POINT_MAX_SIZE];
        witness[0] = 0;
        if (space_witness_size(space))
            space_unpack(witness, space, listed.witnesses, listed.count, item);
        count_member(&self->members, load_u64(listed.tags + item * sizeof(uint64_t)), witness,
                     space);
    }
    if (partition_measure(&self->cells, number, &listed))
        return FAIL(STATUS_DAMAGED, "the table 'cells' has a wrong radius");
    return STATUS_OK;
}

static status audit_space(uint64_t *records, space_audit *self)
{
    TRY(cell_table_open_partition(&self->cells, &self->stored));
    TRY(catalogue_walk(self->stored.txn, "", count_object, self));
    const uint32_t count = self->stored.cell_count;
    for (uint32_t number = 0; number < count; number++)
        TRY(count_cell(self, number));
    *records += (count > 0) + sheet_count(count) + count;
    if (self->members.sum != self->objects.sum || self->members.count != self->stored.point_count)
        return FAIL(STATUS_DAMAGED, "the table 'cells' does not list the objects");
    return STATUS_OK;
}

status cell_audit(pvdb_txn *txn, void **state)
{
    (void)state;
    cell_space spaces[MAX_SPACES];
    const uint32_t count = spaces_list(spaces, &txn->schema.meshes);
    uint64_t expected = 0, records;
    if (txn->format == 1 || settings_check_current(&txn->schema.settings) != STATUS_OK)
        return STATUS_OK;
    for (uint32_t index = 0; index < count; index++) {
        space_audit self = {.stored = {.txn = txn, .space = spaces[index]}};
        const status result = audit_space(&expected, &self);
        partition_free(&self.cells);
        buffer_free(&self.points);
        TRY(result);
    }
    TRY(table_count(&records, txn, TABLE_CELLS));
    return records == expected ? STATUS_OK : table_damaged(txn, TABLE_CELLS);
}
