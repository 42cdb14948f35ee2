/* The table of columns: the secondary index that filters read.
 *
 * The columns hold every object up to one id, the *last indexed*. The few objects after it are read
 * from their records, so that most adds rewrite no column. A file of format 1 has no columns: its
 * last indexed id is 0. */
#ifndef PIVOTDB_FILTER_COLUMN_TABLE_H
#define PIVOTDB_FILTER_COLUMN_TABLE_H

#include "db/filter/fields.h"
#include "db/filter/filter.h"
#include "db/objects/catalogue.h"
#include "db/objects/secondary.h"

extern const secondary_index column_index;

/* What the index keeps for one transaction. */
typedef struct {
    buffer changed; /* the ids whose columns are out of date */
    bool has_large; /* one of them is too large to be read by every filter */
    /* The last `where` and its answer, for calls that make many searches. A change drops them. */
    char *where;
    id_set passing;
} column_state;

/* Gives the transaction's state, with its changes written to the columns. */
status column_table_ready(column_state **out, pvdb_txn *txn);

status column_table_last_indexed(uint64_t *id, const pvdb_txn *txn);

/* The column is empty if no object of the range has the field. */
status column_table_get(field_column *out, const pvdb_txn *txn, uint64_t range, const char *name);

/* Adds the fields that have columns in the ranges from `first` to `last`. */
status column_table_list(field_set *out, const pvdb_txn *txn, uint64_t first, uint64_t last);

/* Visits the records with ids from `first` to `last`, in that order. */
status records_walk(const pvdb_txn *txn, uint64_t first, uint64_t last, catalogue_visitor *visit,
                    void *context);

/* A catalogue_visitor that calls field_set_collect. */
status records_collect(void *set, const record *object);

#endif
