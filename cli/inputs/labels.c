/* Reading a file of labels as text, and looking objects up in it. */
#include "cli/inputs/labels.h"

#include "cli/output/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

enum { MAX_FILE = 1 << 28, CHUNK = 1 << 16 };

static bool starts_with(const char *data, size_t size, const char *mark)
{
    return size >= strlen(mark) && memcmp(data, mark, strlen(mark)) == 0;
}

/* NULL if the bytes are not in that encoding. */
static char *convert(const char *encoding, char *data, size_t *size)
{
    size_t room = 3 * *size;
    char *const text = scratch_array(room + 1, 1), *end = text;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return NULL;
    const bool whole = iconv(converter, &data, size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    *size = (size_t)(end - text);
    return whole ? text : NULL;
}

static exit_status decode(char **out, const char *path, const char *data, size_t size)
{
    char *text = memcpy(scratch_array(size + 1, 1), data, size);
    if (starts_with(data, size, "PK\3\4") || starts_with(data, size, "\xd0\xcf\x11\xe0"))
        return FAILURE("%s: this is a workbook; save it as CSV", path);
    if (starts_with(data, size, "\xff\xfe") || starts_with(data, size, "\xfe\xff"))
        text = convert("UTF-16", text, &size);
    if (!text || strlen(text) != size)
        return FAILURE("%s: not text in UTF-8, or in UTF-16 with a byte-order mark", path);
    *out = text + (starts_with(text, size, "\xef\xbb\xbf") ? 3 : 0);
    return EXIT_DONE;
}

/* macOS stores the accents of file names apart from their letters, and spreadsheets do not. */
static const char *composed(const char *name)
{
    const char *rest = name;
    while (*rest && isascii((uint8_t)*rest))
        rest++;
    return *rest && text_is_utf8(name) ? scratch_adopt(utf8proc_NFC((const uint8_t *)name)) : name;
}

/* Spreadsheets hold paths as people type them, on Windows too. */
static const char *plain_path(const char *path)
{
    char *text = scratch_format("%s", composed(path));
    for (char *at = text; (at = strchr(at, '\\'));)
        *at = '/';
    while (strncmp(text, "./", 2) == 0)
        text += 2;
    for (size_t size = strlen(text); size && text[size - 1] == '/';)
        text[--size] = '\0';
    return text;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const label_entry *)a)->name, ((const label_entry *)b)->name);
}

static int compare_entries(const void *left, const void *right)
{
    const label_entry *const a = left, *const b = right;
    const int order = compare_names(a, b);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

static exit_status index_names(label_list *self, const char *path)
{
    if (self->count == 0)
        return FAILURE("%s: it holds no labels; each row needs a name and a label", path);
    for (size_t index = 0; index < self->count; index++) {
        self->items[index].name = plain_path(self->items[index].name);
        self->items[index].label = composed(self->items[index].label);
    }
    qsort(self->items, self->count, sizeof *self->items, compare_entries);
    label_entry *kept = self->items;
    for (const label_entry *next = kept + 1; next < self->items + self->count; next++) {
        if (compare_names(kept, next) != 0)
            *++kept = *next;
        else if (strcmp(kept->label, next->label) != 0)
            return FAILURE("%s: '%s' has the label '%s' in row %zu and '%s' in row %zu", path,
                           kept->name, kept->label, kept->row, next->label, next->row);
    }
    self->count = (size_t)(kept - self->items) + 1;
    return EXIT_DONE;
}

exit_status labels_parse(label_list *out, const char *path, const char *data, size_t size)
{
    *out = (label_list){0};
    char *text;
    REQUIRE(decode(&text, path, data, size));
    const char *const start = text + strspn(text, " \t\r\n");
    const bool princeton = strncmp(start, "PSB", 3) == 0 && isblank((uint8_t)start[3]) &&
                           strspn(start + 3, " \t0123456789") == strcspn(start + 3, "\r\n");
    REQUIRE(princeton ? labels_parse_cla(out, path, text) : labels_parse_csv(out, path, text));
    return index_names(out, path);
}

/* The file may be a pipe, so its size is not known beforehand. */
exit_status labels_read(label_list *out, const char *path)
{
    FILE *const file = fopen(path, "re");
    if (!file)
        return FAILURE("%s: %s", path, strerror(errno));
    char *data = NULL;
    size_t size = 0;
    do {
        data = allocated(realloc(data, size + CHUNK));
        size += fread(data + size, 1, CHUNK, file);
    } while (!feof(file) && !ferror(file) && size <= MAX_FILE);
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    scratch_adopt(data);
    if (error)
        return FAILURE("%s: %s", path, strerror(error));
    if (size > MAX_FILE)
        return FAILURE("%s: a file of labels may have at most %s", path, text_size(MAX_FILE));
    return labels_parse(out, path, data, size);
}

/* Only a file has an extension: the folder bolt.m8 is not bolt. */
static const char *stem_of(const char *name, bool is_file)
{
    return is_file ? scratch_adopt(strndup(name, (size_t)(text_extension(name) - name))) : name;
}

const label_entry *labels_find(label_list *self, const label_key *object)
{
    const size_t mark = scratch_mark();
    const char *const name = plain_path(object->name), *const stem = stem_of(name, object->is_file);
    const char *const path = object->path ? plain_path(object->path) : name;
    const char *const keys[] = {name,
                                stem,
                                path,
                                stem_of(path, object->is_file),
                                text_last_part(name),
                                text_last_part(stem)};
    label_entry *found = NULL;
    for (size_t index = 0; !found && self->count && index < COUNT_OF(keys); index++)
        found = bsearch(&(label_entry){.name = keys[index]}, self->items, self->count,
                        sizeof *self->items, compare_names);
    scratch_release(mark);
    if (found)
        found->used = true;
    return found;
}
