/* Aligned columns on standard output. Long tables stream: rows are held back a page at a time. */
#ifndef PIVOTDB_CLI_TABLE_H
#define PIVOTDB_CLI_TABLE_H

#include "cli/memory.h"
#include "cli/output/inline_picture.h"

#include <stdbool.h>

enum { TABLE_MAX_COLUMNS = 64 };

typedef enum { ALIGN_LEFT, ALIGN_RIGHT } alignment;

/* Start from `= {0}`. */
typedef struct {
    struct {
        alignment align;
        size_t width;
        bool optional, filled;
    } columns[TABLE_MAX_COLUMNS];
    size_t column_count;
    char **cells;
    size_t cell_count, rows_printed;
    picture_protocol protocol;
    pvdb_bytes pictures[MAX_INLINE_PICTURES]; /* of the first rows below the head */
    size_t picture_count;
} table;

/* All columns come before the first cell. Their titles are all NULL for a table without a head. */
void table_column(table *self, alignment align, const char *title);

/* A column on the left that is left out, title and all, as long as its cells are empty. */
void table_optional_column(table *self, const char *title);

/* The next cell, row by row. Its text is escaped. */
void table_cell(table *self, const char *format, ...) FORMAT_AT(2);

/* Shows a stored view beside the next row, if the protocol allows and there are not too many. The
 * transaction must last until table_end. */
void table_picture(table *self, picture_protocol protocol, pvdb_txn *txn, const char *name,
                   pvdb_kind kind, uint32_t view);

/* Prints the remaining rows and frees the table. */
void table_end(table *self);

/* A row of a table of two columns without a head, which it sets up at the first call. */
void table_field(table *self, const char *term, const char *format, ...) FORMAT_AT(3);

#endif
