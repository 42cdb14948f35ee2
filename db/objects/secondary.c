/* The list of secondary indexes, and calling a method of each. */
#include "db/objects/secondary.h"

#include "db/cells/cell_table.h"
#include "db/filter/column_table.h"
#include "db/identify/inverted_file.h"
#include "db/parts/part_table.h"

static const secondary_index *const indexes[] = {
    &column_index, &inverted_file_index, &cell_secondary_index, &part_index, NULL,
};

_Static_assert(COUNT_OF(indexes) <= MAX_SECONDARY_INDEXES + 1, "each has a state in pvdb_txn");

void **secondary_state(pvdb_txn *txn, const secondary_index *index)
{
    for (size_t at = 0; indexes[at]; at++)
        if (indexes[at] == index)
            return &txn->secondary[at];
    return NULL;
}

table_set secondary_copied_tables(void)
{
    table_set tables = 0;
    for (size_t at = 0; indexes[at]; at++)
        tables |= indexes[at]->copy ? indexes[at]->tables : 0;
    return tables;
}

status secondary_insert(pvdb_txn *txn, const secondary_entry *entry)
{
    for (size_t at = 0; indexes[at]; at++)
        if (indexes[at]->insert)
            TRY(indexes[at]->insert(txn, &txn->secondary[at], entry));
    return STATUS_OK;
}

status secondary_remove(pvdb_txn *txn, const record *object)
{
    for (size_t at = 0; indexes[at]; at++)
        if (indexes[at]->remove)
            TRY(indexes[at]->remove(txn, &txn->secondary[at], object));
    return STATUS_OK;
}

status secondary_begin_replace(pvdb_txn *txn, const record *before)
{
    for (size_t at = 0; indexes[at]; at++)
        if (!indexes[at]->replace && indexes[at]->remove)
            TRY(indexes[at]->remove(txn, &txn->secondary[at], before));
    return STATUS_OK;
}

status secondary_replace(pvdb_txn *txn, const record *before, const secondary_entry *entry)
{
    for (size_t at = 0; indexes[at]; at++) {
        if (indexes[at]->replace)
            TRY(indexes[at]->replace(txn, &txn->secondary[at], before, entry));
        else if (indexes[at]->insert)
            TRY(indexes[at]->insert(txn, &txn->secondary[at], entry));
    }
    return STATUS_OK;
}

status secondary_update(pvdb_txn *txn, const record *before, const record *after)
{
    for (size_t at = 0; indexes[at]; at++)
        if (indexes[at]->update)
            TRY(indexes[at]->update(txn, &txn->secondary[at], before, after));
    return STATUS_OK;
}

status secondary_flush(pvdb_txn *txn)
{
    for (size_t at = 0; indexes[at]; at++)
        if (indexes[at]->flush)
            TRY(txn_note(txn, indexes[at]->flush(txn, &txn->secondary[at])));
    return STATUS_OK;
}

void secondary_free(pvdb_txn *txn)
{
    for (size_t at = 0; indexes[at]; at++)
        if (indexes[at]->free && txn->secondary[at])
            indexes[at]->free(txn->secondary[at]);
}

status secondary_audit(pvdb_txn *txn)
{
    for (size_t at = 0; indexes[at]; at++)
        if (indexes[at]->audit)
            TRY(indexes[at]->audit(txn, &txn->secondary[at]));
    return STATUS_OK;
}

status secondary_copy(pvdb_txn *to, pvdb_txn *from)
{
    for (size_t at = 0; indexes[at]; at++)
        if (indexes[at]->copy)
            TRY(indexes[at]->copy(to, from));
    return STATUS_OK;
}
