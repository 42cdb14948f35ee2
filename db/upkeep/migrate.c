/* Format 2 reads every record of format 1, so migrating only fills the tables that are new. */
#include "db/upkeep/migrate.h"

#include "db/objects/catalogue.h"
#include "db/objects/secondary.h"
#include "db/storage/block_checksums.h"
#include "db/storage/table.h"

typedef struct {
    pvdb_txn *txn;
    buffer copy; /* of a record, since writing may move it */
} migration;

static status index_object(void *context, span key, span value)
{
    migration *const self = context;
    self->copy.size = 0;
    buffer_put(&self->copy, value.data, value.size);
    TRY(buffer_status(&self->copy));
    record object;
    TRY(record_read(&object, load_u64(key.data), buffer_span(&self->copy)));
    TRY(catalogue_blame(secondary_insert(self->txn, &(secondary_entry){.object = &object}),
                        object.name));
    return table_bound_memory(self->txn);
}

static status sum_block(void *context, span key, span value)
{
    return block_checksums_put(context, load_u64(key.data), value);
}

status migrate(pvdb_txn *txn)
{
    TRY(txn_write_format(txn));
    migration self = {.txn = txn};
    status result = table_walk(txn, TABLE_BLOCKS, (span){0}, sum_block, txn);
    if (result == STATUS_OK)
        result = table_walk(txn, TABLE_OBJECTS, (span){0}, index_object, &self);
    buffer_free(&self.copy);
    if (result != STATUS_DAMAGED)
        return result;
    return FAIL_WITHIN(result, "a file of format 1 must be sound to be changed; `pivotdb check` "
                               "lists the damage, and `pivotdb reindex` repairs most");
}
