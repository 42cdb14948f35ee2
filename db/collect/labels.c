/* Files of labels. In CSV, a header says which columns hold the name and the label; without one
 * there must be just those two. */
#include "db/collect/name_table.h"
#include "db/collect/paths.h"
#include "db/collect/sheet.h"

#include <ctype.h>

static const char *const LABEL_TITLES[] = {"label?(s)", "@(class|category)", NULL};

/* Labels that look the same are to be one class, whatever their accents and spaces are made of. */
static const char *plain_label(arena *memory, const char *label)
{
    char *const text = unconst(arena_text(memory, text_composed(memory, label)));
    for (char *at = text; (at = strstr(at, "\xc2\xa0"));) {
        memmove(at + 1, at + 2, strlen(at + 1));
        *at = ' ';
    }
    return text;
}

static status take_label(name_table *out, const sheet *from, size_t index)
{
    const sheet_row *const row = &from->rows.items[index];
    if (!from->header && row->count > 2)
        return FAIL(STATUS_BAD_INPUT,
                    "row %zu has %zu cells; add a header that calls one column name and another "
                    "label",
                    index + 1, row->count);
    const char *const name = sheet_cell(row, from->name_column);
    const char *const label = sheet_cell(row, from->value_column);
    if (!is_utf8(label))
        return FAIL(STATUS_BAD_INPUT,
                    "row %zu: the label '%s' is not UTF-8; save the file as CSV UTF-8", index + 1,
                    label);
    if (*name && *label)
        ARENA_APPEND(out->memory, &out->entries,
                     (name_entry){name, plain_label(out->memory, label), index + 1, false});
    return STATUS_OK;
}

static status remark_on_other_columns(name_table *out, const sheet *from)
{
    const size_t width = sheet_width(from);
    bool *const filled = arena_array(out->memory, width, sizeof *filled);
    TRY(arena_status(out->memory));
    for (size_t index = from->first_row; index < from->rows.count; index++)
        for (size_t column = 0; column < from->rows.items[index].count; column++)
            filled[column] |= *from->rows.items[index].items[column] != '\0';
    for (size_t column = 0; column < width; column++)
        if (filled[column] && column != from->name_column && column != from->value_column)
            ARENA_APPEND(out->memory, &out->remarks,
                         (column_remark){sheet_title(from, out->memory, column), NULL});
    return STATUS_OK;
}

static status parse_csv(name_table *out, const char *text)
{
    sheet whole;
    TRY(sheet_parse(&whole, out->memory, text, LABEL_TITLES));
    for (size_t index = whole.first_row; index < whole.rows.count; index++)
        TRY(take_label(out, &whole, index));
    return remark_on_other_columns(out, &whole);
}

status labels_parse(name_table *out, const char *text)
{
    const char *const start = text + strspn(text, " \t\r\n");
    const bool princeton = strncmp(start, "PSB", 3) == 0 && isblank((uint8_t)start[3]) &&
                           strspn(start + 3, " \t0123456789") == strcspn(start + 3, "\r\n");
    TRY(princeton ? labels_parse_cla(out, text) : parse_csv(out, text));
    return out->entries.count
               ? STATUS_OK
               : FAIL(STATUS_BAD_INPUT, "it holds no labels; each row needs a name and a label");
}
