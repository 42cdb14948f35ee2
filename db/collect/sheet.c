/* Reads CSV through libcsv, and finds its delimiter and its header. */
#include "db/collect/sheet.h"

#include <csv.h>
#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <stdio.h>

enum { MAX_FILE_MIB = 256, CHUNK = 1 << 16, SAMPLE_BYTES = 1 << 14, HEADER_ROWS = 16 };
static const char DELIMITERS[] = ",;\t|";

const char *const SHEET_NAME_TITLES[] = {
    "name?(s)", "@(object|file|model|image|path)?(?([ _])name)", "id", NULL};

status sheet_read_file(buffer *out, const char *path)
{
    FILE *const file = fopen(path, "re");
    if (!file)
        return FAIL_ERRNO(errno, "cannot open it");
    const size_t limit = (size_t)MAX_FILE_MIB << 20;
    for (uint8_t *end;
         !feof(file) && !ferror(file) && out->size <= limit && (end = buffer_extend(out, CHUNK));)
        out->size -= CHUNK - fread(end, 1, CHUNK, file);
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return FAIL_ERRNO(error, "cannot read it");
    if (out->size > limit)
        return FAIL(STATUS_LIMIT, "it is larger than the limit of %d MiB", MAX_FILE_MIB);
    return buffer_status(out);
}

static bool starts_with(span file, const char *mark)
{
    return file.size >= strlen(mark) && memcmp(file.data, mark, strlen(mark)) == 0;
}

static status from_utf16(span *text, arena *memory)
{
    size_t space = 2 * text->size;
    char *const start = arena_array(memory, space, 1), *end = start, *rest = unconst(text->data);
    TRY(arena_status(memory));
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return FAIL_ERRNO(errno, "cannot convert from UTF-16");
    const bool whole = iconv(converter, &rest, &text->size, &end, &space) != (size_t)-1;
    iconv_close(converter);
    *text = (span){(const uint8_t *)start, (size_t)(end - start)};
    return whole ? STATUS_OK : FAIL(STATUS_BAD_INPUT, "its text in UTF-16 is malformed");
}

status sheet_decode(const char **out, arena *memory, span file)
{
    if (starts_with(file, "PK\3\4") || starts_with(file, "\xd0\xcf\x11\xe0"))
        return FAIL(STATUS_UNSUPPORTED, "this is a workbook; save it as CSV");
    if (starts_with(file, "\xff\xfe") || starts_with(file, "\xfe\xff"))
        TRY(from_utf16(&file, memory));
    if (file.size && memchr(file.data, 0, file.size))
        return FAIL(STATUS_BAD_INPUT, "not text in UTF-8, or in UTF-16 with a byte-order mark");
    const size_t mark = starts_with(file, "\xef\xbb\xbf") ? 3 : 0;
    *out = file.size ? arena_copy(memory, file.data + mark, file.size - mark) : "";
    return arena_status(memory);
}

typedef struct {
    sheet *out;
    arena *memory;
    sheet_row cells; /* of the row being read */
} row_reader;

/* Takes off blanks, and the no-break spaces that text pasted from a web page brings. */
static const char *trimmed(arena *memory, const char *text, size_t size)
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
    return arena_copy(memory, text, size);
}

static void take_cell(void *text, size_t size, void *context)
{
    row_reader *const self = context;
    ARENA_APPEND(self->memory, &self->cells, trimmed(self->memory, text, size));
}

static void take_row(int terminator, void *context)
{
    (void)terminator;
    row_reader *const self = context;
    while (self->cells.count && !*self->cells.items[self->cells.count - 1])
        self->cells.count--;
    ARENA_APPEND(self->memory, &self->out->rows, self->cells);
    self->cells = (sheet_row){0};
}

/* Unlike libcsv's own, this leaves tabs to be delimiters. */
static int is_space(unsigned char character)
{
    return character == ' ';
}

/* False if a quoted cell is never closed. */
static bool read_rows(sheet *out, arena *memory, const char *text, size_t size, char delimiter)
{
    *out = (sheet){.delimiter = delimiter, .value_column = 1};
    row_reader rows = {out, memory, {0}};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_space);
    csv_set_blk_size(&parser, size + 1);
    memory->failed |= csv_parse(&parser, text, size, take_cell, take_row, &rows) != size;
    /* A stray quote inside a cell, as in 12" ruler, is text. Only the end is checked strictly. */
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    const bool closed = csv_fini(&parser, take_cell, take_row, &rows) == 0;
    csv_free(&parser);
    return closed;
}

static bool find_title(size_t *out, const sheet_row *row, const char *const *titles, size_t except)
{
    for (; *titles; titles++)
        for (*out = 0; *out < row->count; ++*out)
            if (*out != except &&
                fnmatch(*titles, row->items[*out], FNM_EXTMATCH | FNM_CASEFOLD) == 0)
                return true;
    return false;
}

static void find_header(sheet *self, const char *const *value_titles)
{
    for (size_t index = 0; index < MIN(self->rows.count, HEADER_ROWS); index++) {
        const sheet_row *const row = &self->rows.items[index];
        size_t name, value;
        if (find_title(&name, row, SHEET_NAME_TITLES, SIZE_MAX) &&
            find_title(&value, row, value_titles, name)) {
            *self = (sheet){self->rows, self->delimiter, row, index + 1, name, value};
            return;
        }
    }
}

/* A row of several cells counts twice if it has as many as the row before. */
static size_t regularity(const sheet *self)
{
    size_t score = 0, before = 2;
    for (size_t index = 0; self->rows.items && index < self->rows.count; index++) {
        const size_t cells = self->rows.items[index].count;
        if (cells > 1)
            score += cells == before ? 2 : 1;
        before = cells;
    }
    return score;
}

static char choose_delimiter(arena *memory, const char *text, const char *const *value_titles)
{
    char best = DELIMITERS[0];
    size_t best_score = 0;
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        sheet sample;
        read_rows(&sample, memory, text, strnlen(text, SAMPLE_BYTES), *delimiter);
        find_header(&sample, value_titles);
        if (sample.header)
            return *delimiter;
        if (regularity(&sample) > best_score) {
            best_score = regularity(&sample);
            best = *delimiter;
        }
    }
    return best;
}

status sheet_parse(sheet *out, arena *memory, const char *text, const char *const *value_titles)
{
    const char delimiter = choose_delimiter(memory, text, value_titles);
    const bool closed = read_rows(out, memory, text, strlen(text), delimiter);
    TRY(arena_status(memory));
    if (!closed)
        return FAIL(STATUS_BAD_INPUT, "a quote in row %zu is never closed", out->rows.count + 1);
    find_header(out, value_titles);
    return STATUS_OK;
}

const char *sheet_title(const sheet *self, arena *memory, size_t column)
{
    const char *const title = self->header ? sheet_cell(self->header, column) : "";
    return *title ? title : arena_format(memory, "column %zu", column + 1);
}

size_t sheet_width(const sheet *self)
{
    size_t width = 0;
    for (size_t index = 0; index < self->rows.count; index++)
        width = MAX(width, self->rows.items[index].count);
    return width;
}
