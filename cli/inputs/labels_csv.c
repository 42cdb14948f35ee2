/* Labels in CSV as spreadsheets save it.
 *
 * A header, which may stand below a title, says which columns hold the name and the label. Without
 * one there must be just those two. The delimiter is the one under which the first rows show such a
 * header, or else most often have two cells. */
#include "cli/inputs/labels.h"

#include "cli/output/text.h"

#include <csv.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE_BYTES = 1 << 14, HEADER_ROWS = 16 };
static const char DELIMITERS[] = ",;\t|";

/* Patterns for fnmatch, the better title first. */
static const char *const NAME_TITLES[] = {
    "name?(s)", "@(object|file|model|image|path)?(?([ _])name)", "id", NULL};
static const char *const LABEL_TITLES[] = {"label?(s)", "@(class|category)", NULL};

typedef struct {
    struct {
        text_list *items;
        size_t count;
    } rows;
    text_list cells; /* of the row being read */
} sheet;

typedef struct {
    size_t first_row, name, label;
    bool has_header;
} columns;

/* Takes off blanks, and the no-break spaces that text pasted from a web page brings. */
static const char *trimmed(const char *text, size_t size)
{
    static const char NO_BREAK[] = "\xc2\xa0";
    for (size_t before = 0; before != size;) {
        before = size;
        const size_t head = size >= 2 && !memcmp(text, NO_BREAK, 2) ? 2 : size && *text == ' ';
        text += head;
        size -= head;
        size -=
            size >= 2 && !memcmp(text + size - 2, NO_BREAK, 2) ? 2 : size && text[size - 1] == ' ';
    }
    return size ? scratch_adopt(strndup(text, size)) : "";
}

static void take_cell(void *text, size_t size, void *context)
{
    APPEND(&((sheet *)context)->cells, trimmed(text, size));
}

static void take_row(int terminator, void *context)
{
    (void)terminator;
    sheet *const self = context;
    while (self->cells.count && !*self->cells.items[self->cells.count - 1])
        self->cells.count--;
    APPEND(&self->rows, self->cells);
    self->cells = (text_list){0};
}

/* Unlike libcsv's own, this leaves tabs to be delimiters. */
static int is_space(unsigned char character)
{
    return character == ' ';
}

/* False if a quoted cell is never closed. */
static bool read_sheet(sheet *out, const char *text, size_t size, char delimiter)
{
    *out = (sheet){0};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, size + 1);
    if (csv_parse(&parser, text, size, take_cell, take_row, out) != size)
        allocated(NULL);
    /* A stray quote inside a cell, as in 12" ruler, is text. Only the end is checked strictly. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const bool closed = csv_fini(&parser, take_cell, take_row, out) == 0;
    csv_free(&parser);
    return closed;
}

static bool find_title(size_t *out, text_list row, const char *const *titles)
{
    for (; *titles; titles++)
        for (*out = 0; *out < row.count; ++*out)
            if (fnmatch(*titles, row.items[*out], FNM_EXTMATCH | FNM_CASEFOLD) == 0)
                return true;
    return false;
}

static columns find_columns(const sheet *self)
{
    columns found = {.has_header = true};
    while (found.first_row < self->rows.count && found.first_row < HEADER_ROWS) {
        const text_list row = self->rows.items[found.first_row++];
        if (find_title(&found.name, row, NAME_TITLES) &&
            find_title(&found.label, row, LABEL_TITLES))
            return found;
    }
    return (columns){.name = 0, .label = 1};
}

static char choose_delimiter(const char *text)
{
    char best = DELIMITERS[0];
    size_t best_score = 0;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        sheet sample;
        read_sheet(&sample, text, strnlen(text, SAMPLE_BYTES), *delimiter);
        if (find_columns(&sample).has_header)
            return *delimiter;
        size_t score = 0;
        for (size_t row = 0; row < sample.rows.count; row++)
            score += sample.rows.items[row].count == 2 ? 2U : sample.rows.items[row].count > 2;
        if (score > best_score) {
            best_score = score;
            best = *delimiter;
        }
    }
    return best;
}

static exit_status take_label(label_list *out, const char *path, const sheet *from,
                              const columns *layout, size_t row)
{
    const text_list cells = from->rows.items[row];
    if (!layout->has_header && cells.count > 2)
        return FAILURE("%s: row %zu has %zu cells; add a header that calls one column name and "
                       "another label",
                       path, row + 1, cells.count);
    const char *const name = layout->name < cells.count ? cells.items[layout->name] : "";
    const char *const label = layout->label < cells.count ? cells.items[layout->label] : "";
    if (!text_is_utf8(label))
        return FAILURE("%s: row %zu: the label '%s' is not UTF-8; save the file as CSV UTF-8", path,
                       row + 1, label);
    if (*name && *label)
        APPEND(out, (label_entry){name, label, row + 1, false});
    return EXIT_DONE;
}

exit_status labels_parse_csv(label_list *out, const char *path, const char *text)
{
    sheet whole;
    if (!read_sheet(&whole, text, strlen(text), choose_delimiter(text)))
        return FAILURE("%s: a quote in row %zu is never closed", path, whole.rows.count + 1);
    const columns layout = find_columns(&whole);
    for (size_t row = layout.first_row; row < whole.rows.count; row++)
        REQUIRE(take_label(out, path, &whole, &layout, row));
    return EXIT_DONE;
}
