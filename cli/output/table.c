/* Aligned columns. A column only ever widens, so that pages of a long table line up. */
#include "cli/output/table.h"

#include "cli/output/object.h"
#include "cli/output/progress.h"
#include "cli/output/text.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    PAGE_CELLS = 1 << 14,
    GAP = 2,
    WIDEST = 72 /* a longer cell shifts the rest of its own row only */
};

static void print_row(const table *self, char *const *cells)
{
    size_t blanks = 0; /* held back, so that no line ends in them */
    for (size_t column = 0; column < self->column_count; column++) {
        if (self->columns[column].optional && !self->columns[column].filled)
            continue;
        const size_t width = text_width(cells[column]), full = self->columns[column].width;
        const size_t padding = full > width ? full - width : 0;
        const bool right = self->columns[column].align == ALIGN_RIGHT;
        blanks += right ? padding : 0;
        if (*cells[column]) {
            printf("%*s%s", (int)blanks, "", cells[column]);
            blanks = 0;
        }
        blanks += GAP + (right ? 0 : padding);
    }
    putchar('\n');
}

static void print_row_with_picture(table *self, char *const *cells)
{
    const size_t row = self->rows_printed++;
    const bool has_picture = row > 0 && row <= self->picture_count && self->protocol;
    if (has_picture)
        inline_picture_begin(self->protocol, self->pictures[row - 1]);
    else if (self->protocol)
        printf("%*s", PICTURE_COLUMNS, "");
    print_row(self, cells);
    if (has_picture)
        inline_picture_end();
}

static void print_page(table *self)
{
    progress_erase();
    for (size_t first = 0; first < self->cell_count; first += self->column_count)
        if (first + self->column_count <= self->cell_count)
            print_row_with_picture(self, self->cells + first);
    while (self->cell_count)
        free(self->cells[--self->cell_count]);
}

static void put_cell(table *self, const char *text)
{
    if (!self->cells)
        self->cells = allocated(calloc(PAGE_CELLS + TABLE_MAX_COLUMNS, sizeof *self->cells));
    const size_t column = self->cell_count % self->column_count;
    if (column == 0 && self->cell_count >= PAGE_CELLS)
        print_page(self);
    char *const cell = text_printable(text);
    const size_t width = text_width(cell);
    if (width > self->columns[column].width && width <= WIDEST)
        self->columns[column].width = width;
    self->columns[column].filled |= *cell != '\0';
    self->cells[self->cell_count++] = cell;
}

void table_column(table *self, alignment align, const char *title)
{
    if (self->column_count == TABLE_MAX_COLUMNS)
        return;
    self->columns[self->column_count++].align = align;
    if (title)
        put_cell(self, title);
}

void table_optional_column(table *self, const char *title)
{
    table_column(self, ALIGN_LEFT, title);
    self->columns[self->column_count - 1].optional = true;
    self->columns[self->column_count - 1].filled = false;
}

__attribute__((format(printf, 2, 0))) static void put_formatted(table *self, const char *format,
                                                                va_list arguments)
{
    char *const text = format_text(format, arguments);
    put_cell(self, text);
    free(text);
}

void table_cell(table *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(self, format, arguments);
    va_end(arguments);
}

void table_field(table *self, const char *term, const char *format, ...)
{
    self->column_count = 2;
    put_cell(self, term);
    va_list arguments;
    va_start(arguments, format);
    put_formatted(self, format, arguments);
    va_end(arguments);
}

void table_picture(table *self, picture_protocol protocol, pvdb_txn *txn, const char *name,
                   pvdb_kind kind, uint32_t view)
{
    if (protocol == PICTURES_NONE || self->picture_count == MAX_INLINE_PICTURES)
        return;
    const pvdb_bytes file = object_picture(txn, name, kind, view);
    self->pictures[self->picture_count++] = file;
    /* Without any picture, as in a database with no sources, there is no margin either. */
    if (file.size)
        self->protocol = protocol;
}

void table_end(table *self)
{
    print_page(self);
    free(self->cells);
    *self = (table){0};
}
