/* Makes a JSON object of each row of a spreadsheet. The header's titles are the keys, and an empty
 * cell is left out.
 *
 * A column becomes numbers only if each of its cells is a number that JSON can spell with the same
 * digits. So 19.90 stays 19.90, and a column with 007 or +49 in it is text. */
#include "db/collect/name_table.h"
#include "db/collect/paths.h"
#include "db/collect/sheet.h"

#include <jansson.h>
#include <stdlib.h>

enum { MAX_COLUMNS = 1 << 14, HEADER_ROWS = 16, MAX_WHOLE_DIGITS = 18, MAX_EXPONENT_DIGITS = 2 };
enum { MAX_UNIT_LETTERS = 3 };
static const char DIGITS[] = "0123456789";
static const char *const ANY_TITLE[] = {"?*", NULL};

typedef struct {
    const char *key; /* in JSON; NULL for the column of names */
    char point;      /* the decimal mark of its numbers, or 0 if it is text */
} column_plan;

/* An exponent needs a sign or a fraction, since 12E3 is more often a part number. */
static bool is_number(const char *text, char point)
{
    text += *text == '-';
    const size_t whole = strspn(text, DIGITS);
    if (whole == 0 || whole > MAX_WHOLE_DIGITS || (*text == '0' && whole > 1))
        return false;
    text += whole;
    const size_t fraction = *text == point ? strspn(text + 1, DIGITS) : 0;
    text += fraction ? fraction + 1 : 0;
    if (*text != 'e' && *text != 'E')
        return !*text;
    const bool has_sign = text[1] == '+' || text[1] == '-';
    text += 1 + has_sign;
    const size_t exponent = strspn(text, DIGITS);
    return (has_sign || fraction) && exponent && exponent <= MAX_EXPONENT_DIGITS && !text[exponent];
}

/* As 1,234, where the comma may just as well set off the thousands. */
static bool may_be_thousands(const char *text)
{
    text += *text == '-';
    const size_t whole = strspn(text, DIGITS);
    return *text != '0' && whole <= 3 && text[whole] == ',' && strlen(text + whole + 1) == 3;
}

/* As 007, $1,250 or 20 kg, but not AB12, 2024-03-15 or 12:30. */
static bool looks_like_number(const char *text)
{
    const size_t start = strcspn(text, DIGITS);
    size_t letters = 0;
    for (const char *at = text; *at; at++) {
        const bool is_letter = (*at | ' ') >= 'a' && (*at | ' ') <= 'z';
        if (at < text + start ? is_letter : strchr("-/:", *at) && at[1])
            return false;
        letters += is_letter;
    }
    return text[start] && letters <= MAX_UNIT_LETTERS;
}

/* The decimal mark of a column of numbers, or 0. One that is mostly numbers gets a remark. */
static char find_point(name_table *out, const sheet *from, size_t column)
{
    size_t cells = 0, numeric = 0, odd_row = 0;
    bool by_comma = true, surely_comma = false;
    for (size_t index = from->first_row; index < from->rows.count; index++) {
        const char *const cell = sheet_cell(&from->rows.items[index], column);
        if (!*cell || !*sheet_cell(&from->rows.items[index], from->name_column))
            continue;
        cells++;
        numeric += looks_like_number(cell);
        if (!odd_row && !is_number(cell, '.'))
            odd_row = index + 1;
        by_comma &= is_number(cell, ',');
        surely_comma |= strchr(cell, ',') && !may_be_thousands(cell);
    }
    if (!odd_row)
        return '.';
    if (by_comma && surely_comma)
        return ',';
    if (2 * numeric >= cells)
        ARENA_APPEND(
            out->memory, &out->remarks,
            (column_remark){sheet_title(from, out->memory, column),
                            arena_format(out->memory, "row %zu has '%.40s'", odd_row,
                                         sheet_cell(&from->rows.items[odd_row - 1], column))});
    return 0;
}

static int put_json(const char *text, size_t size, void *out)
{
    buffer_put(out, text, size);
    return 0;
}

static status put_string(buffer *out, const char *text, size_t row)
{
    if (!is_utf8(text))
        return FAIL(STATUS_BAD_INPUT, "row %zu: '%.100s' is not UTF-8; save the file as CSV UTF-8",
                    row, text);
    json_t *const value = json_string_nocheck(text);
    out->failed |= !value || json_dump_callback(value, put_json, out, JSON_ENCODE_ANY) != 0;
    json_decref(value);
    return buffer_status(out);
}

static void put_number(buffer *out, const char *text, char point)
{
    for (; *text; text++)
        buffer_put_u8(out, (uint8_t)(*text == point ? '.' : *text));
}

static status plan_columns(column_plan *plans, name_table *out, const sheet *from, buffer *json)
{
    for (size_t column = 0; column < from->header->count; column++) {
        if (column == from->name_column)
            continue;
        const char *const title =
            text_composed(out->memory, sheet_title(from, out->memory, column));
        json->size = 0;
        TRY(put_string(json, title, from->first_row));
        plans[column] = (column_plan){arena_copy(out->memory, json->data, json->size),
                                      find_point(out, from, column)};
        for (size_t other = 0; other < column; other++)
            if (plans[other].key && strcmp(plans[other].key, plans[column].key) == 0)
                return FAIL(STATUS_BAD_INPUT, "columns %zu and %zu have the same title, '%s'",
                            other + 1, column + 1, title);
    }
    return STATUS_OK;
}

static status take_row(name_table *out, const sheet *from, const column_plan *plans, size_t index,
                       buffer *json)
{
    const sheet_row *const row = &from->rows.items[index];
    const char *const name = sheet_cell(row, from->name_column);
    if (row->count > from->header->count)
        return FAIL(STATUS_BAD_INPUT, "row %zu has %zu cells, and the header has titles for %zu",
                    index + 1, row->count, from->header->count);
    json->size = 0;
    for (size_t column = 0; *name && column < row->count; column++) {
        if (!plans[column].key || !*row->items[column])
            continue;
        buffer_put(json, ", ", json->size ? 2 : 0);
        buffer_put(json, plans[column].key, strlen(plans[column].key));
        buffer_put(json, ": ", 2);
        if (plans[column].point)
            put_number(json, row->items[column], plans[column].point);
        else
            TRY(put_string(json, text_composed(out->memory, row->items[column]), index + 1));
    }
    if (json->size)
        ARENA_APPEND(out->memory, &out->entries,
                     (name_entry){name,
                                  arena_format(out->memory, "{%.*s}", (int)json->size, json->data),
                                  index + 1, false});
    return buffer_status(json);
}

/* Where no title says which column holds the names, the first does, and the header is the first of
 * the widest rows near the top. */
static void guess_header(name_table *out, sheet *self)
{
    for (size_t index = 0; index < MIN(self->rows.count, HEADER_ROWS); index++) {
        const sheet_row *const row = &self->rows.items[index];
        if (row->count > (self->header ? self->header->count : 1)) {
            self->header = row;
            self->first_row = index + 1;
            out->guessed_title = row->items[0];
        }
    }
}

static status take_rows(name_table *out, const sheet *from, buffer *json)
{
    if (from->header->count > MAX_COLUMNS)
        return FAIL(STATUS_LIMIT, "it has more than %d columns", MAX_COLUMNS);
    column_plan *const plans = arena_array(out->memory, from->header->count, sizeof *plans);
    TRY(arena_status(out->memory));
    TRY(plan_columns(plans, out, from, json));
    for (size_t index = from->first_row; index < from->rows.count; index++)
        TRY(take_row(out, from, plans, index, json));
    return STATUS_OK;
}

status metadata_parse_csv(name_table *out, const char *text)
{
    sheet whole;
    TRY(sheet_parse(&whole, out->memory, text, ANY_TITLE));
    if (!whole.header)
        guess_header(out, &whole);
    buffer json = {0};
    const status result = whole.header ? take_rows(out, &whole, &json) : STATUS_OK;
    buffer_free(&json);
    if (result == STATUS_OK && out->entries.count == 0)
        return FAIL(STATUS_BAD_INPUT, "it holds no metadata; it needs a header, a column of names "
                                      "and at least one other column");
    return result;
}
