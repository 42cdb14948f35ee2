/* Makes any bytes safe to print, measures their width in a terminal, and words counts and sizes. */
#include "cli/output/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* The length of the UTF-8 sequence at `text`, or 0 if there is none. Unlike mbrtowc it depends on
 * no locale, and refuses all that JSON does. */
static size_t decode(uint32_t *code, const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *const bytes = (const uint8_t *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    const size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *code &= 0x7fU >> length;
    for (size_t index = 1; index < length; index++) {
        if ((bytes[index] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[index] & 0x3fU);
    }
    const bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* C0 and C1 controls, line separators, and the marks, embeddings and isolates of bidi text. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

bool text_is_utf8(const char *text)
{
    uint32_t code;
    size_t length = 1;
    while (*text && (length = decode(&code, text)))
        text += length;
    return length != 0;
}

static char *escape(const char *text, bool controls)
{
    char *const escaped = allocated(malloc(4 * strlen(text) + 1));
    char *end = escaped;
    while (*text) {
        uint32_t code;
        const size_t length = decode(&code, text);
        if (length && !(controls && is_control(code)))
            end = mempcpy(end, text, length);
        else if (length > 1)
            end += sprintf(end, "\\u%04" PRIx32, code);
        else
            end += sprintf(end, "\\x%02x", (uint8_t)*text);
        text += length ? length : 1;
    }
    *end = '\0';
    return escaped;
}

char *text_as_utf8(const char *text)
{
    return escape(text, false);
}

char *text_printable(const char *text)
{
    return escape(text, true);
}

size_t text_width(const char *printable)
{
    size_t width = 0;
    uint32_t code;
    for (size_t length; *printable && (length = decode(&code, printable)); printable += length) {
        const int columns = length == 1 ? 1 : wcwidth((wchar_t)code);
        width += columns < 0 ? 1 : (size_t)columns;
    }
    return width;
}

const char *text_last_part(const char *path)
{
    const char *const slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *text_extension(const char *path)
{
    const char *const name = text_last_part(path);
    const char *const dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

static const char *with_commas(uint64_t number)
{
    return number < 1000
               ? scratch_format("%" PRIu64, number)
               : scratch_format("%s,%03" PRIu64, with_commas(number / 1000), number % 1000);
}

const char *text_count(uint64_t count, const char *noun)
{
    return scratch_format("%s %s%s", with_commas(count), noun, count == 1 ? "" : "s");
}

const char *text_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    return scratch_format("%.1f %s", size, units[unit]);
}

const char *texts_join(text_list list, const char *separator)
{
    size_t size = 1;
    for (size_t index = 0; index < list.count; index++)
        size += strlen(separator) + strlen(list.items[index]);
    char *const joined = scratch_array(size, 1), *end = joined;
    for (size_t index = 0; index < list.count; index++)
        end = stpcpy(stpcpy(end, index ? separator : ""), list.items[index]);
    return joined;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void texts_sort_unique(text_list *list)
{
    if (list->count == 0)
        return;
    qsort(list->items, list->count, sizeof *list->items, compare_texts);
    size_t kept = 1;
    for (size_t index = 1; index < list->count; index++)
        if (strcmp(list->items[kept - 1], list->items[index]) != 0)
            list->items[kept++] = list->items[index];
    list->count = kept;
}

size_t texts_find(const text_list *sorted, const char *text)
{
    const char **const found =
        sorted->count ? bsearch(&text, sorted->items, sorted->count, sizeof text, compare_texts)
                      : NULL;
    return found ? (size_t)(found - sorted->items) : sorted->count;
}
