/* The objects' points are made again, and compared with the members of the cells by the sums of
 * their hashes. Each cell's entries and radius must then suit its members' points. */
#include "db/cells/cell_audit.h"

#include "db/cells/cell_table.h"
#include "db/objects/catalogue.h"
#include "db/storage/child.h"
#include "db/storage/table.h"

#include <xxhash.h>

typedef struct {
    const pvdb_txn *txn;
    object_points own;
    uint64_t sums[MAX_SPACES]; /* over the objects' points, less that over the members so far */
    uint64_t objects, point_records, cell_records;
    buffer tags, points; /* of one cell */
} audit;

static uint64_t hash_of(const cell_space *space, uint64_t tag, const uint8_t *point)
{
    return XXH3_64bits_withSeed(point, space->point_size, tag);
}

static status count_point(void *context, const cell_space *space, uint64_t tag,
                          const uint8_t *point)
{
    ((audit *)context)->sums[space->index] += hash_of(space, tag, point);
    return STATUS_OK;
}

static status count_object(void *context, const record *object)
{
    audit *const self = context;
    if (++self->objects % 1024 == 0)
        child_pulse(1);
    TRY(object_points_get(&self->own, self->txn, object, false));
    self->point_records += self->own.vectors.size > 0;
    return object_points_visit(&self->own, object, count_point, self);
}

static status audit_space(audit *self, partition *cells, stored_cells *stored)
{
    const cell_space *const space = &stored->space;
    uint64_t members = 0;
    TRY(cell_table_open_partition(cells, stored));
    for (uint32_t number = 0; number < cells->cell_count; number++) {
        if (number % 64 == 63)
            child_pulse(1);
        self->tags.size = self->points.size = 0;
        TRY(partition_list(&self->tags, &self->points, cells, number));
        TRY(partition_check(cells, number, self->points.data));
        partition_unload(cells, number);
        for (size_t item = 0; item < self->tags.size / sizeof(uint64_t); item++, members++)
            self->sums[space->index] -= hash_of(space, ((const uint64_t *)self->tags.data)[item],
                                                self->points.data + item * space->point_size);
    }
    const uint32_t count = cells->cell_count;
    self->cell_records += (count > 0) + sheet_count(count) + count;
    if (self->sums[space->index] != 0 || members != stored->point_count)
        return FAIL(STATUS_DAMAGED, "the table 'cells' does not list the objects");
    return STATUS_OK;
}

static status check_count(const pvdb_txn *txn, table which, uint64_t expected)
{
    uint64_t records;
    TRY(table_count(&records, txn, which));
    return records == expected ? STATUS_OK : table_damaged(txn, which);
}

static status audit_all(audit *self)
{
    cell_space spaces[MAX_SPACES];
    const uint32_t count = spaces_list(spaces, &self->txn->schema.meshes);
    TRY(catalogue_walk(self->txn, "", count_object, self));
    for (uint32_t index = 0; index < count; index++) {
        stored_cells stored = {.txn = self->txn, .space = spaces[index]};
        partition cells;
        const status result = audit_space(self, &cells, &stored);
        partition_free(&cells);
        TRY(result);
    }
    TRY(check_count(self->txn, TABLE_POINTS, self->point_records));
    return check_count(self->txn, TABLE_CELLS, self->cell_records);
}

status cell_audit(pvdb_txn *txn, void **state)
{
    (void)state;
    if (txn->format == 1 || settings_check_current(&txn->schema.settings) != STATUS_OK)
        return STATUS_OK;
    audit self = {.txn = txn};
    const status result = audit_all(&self);
    object_points_free(&self.own);
    buffer_free(&self.tags);
    buffer_free(&self.points);
    return result;
}
