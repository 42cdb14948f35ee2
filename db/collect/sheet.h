/* Text files as people save them, and CSV as spreadsheets do. Messages do not name the file. */
#ifndef PIVOTDB_COLLECT_SHEET_H
#define PIVOTDB_COLLECT_SHEET_H

#include "base/arena.h"

/* Reads a file, which may be a pipe. */
status sheet_read_file(buffer *out, const char *path);

/* The text in UTF-8, without a byte-order mark. */
status sheet_decode(const char **out, arena *memory, span file);

typedef LIST_OF(const char *) sheet_row; /* trimmed, and without empty cells at the end */

/* Patterns for fnmatch, the better title first and NULL last. */
extern const char *const SHEET_NAME_TITLES[];

typedef struct {
    LIST_OF(sheet_row) rows;
    char delimiter;
    const sheet_row *header; /* NULL if there is none */
    size_t first_row;        /* below the header */
    size_t name_column, value_column;
} sheet;

/* The header is the first row, maybe below a title, that calls one column by a name title and
 * another by one of `value_titles`. The delimiter is the one under which there is such a row, or
 * else under which the rows are most alike. Without a header the columns are the first two. */
status sheet_parse(sheet *out, arena *memory, const char *text, const char *const *value_titles);

static inline const char *sheet_cell(const sheet_row *row, size_t column)
{
    return column < row->count ? row->items[column] : "";
}

/* What the header calls a column, or else as "column 3". */
const char *sheet_title(const sheet *self, arena *memory, size_t column);

/* The most cells that a row has. */
size_t sheet_width(const sheet *self);

#endif
