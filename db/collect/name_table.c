/* Reads a name table, brings its names into one spelling, and looks objects up in it. */
#include "db/collect/name_table.h"

#include "db/collect/paths.h"
#include "db/collect/sheet.h"

#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

const char *text_composed(arena *memory, const char *text)
{
    const char *rest = text;
    while (*rest && isascii((uint8_t)*rest))
        rest++;
    if (!*rest || !is_utf8(text))
        return text;
    char *const composed = (char *)utf8proc_NFC((const uint8_t *)text);
    memory->failed |= !composed;
    const char *const copy = arena_text(memory, composed ? composed : "");
    free(composed);
    return copy;
}

/* Spreadsheets hold paths as people type them, on Windows too. */
static const char *plain_path(arena *memory, const char *path)
{
    char *text = unconst(arena_text(memory, text_composed(memory, path)));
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
    return strcmp(((const name_entry *)a)->name, ((const name_entry *)b)->name);
}

static int compare_entries(const void *left, const void *right)
{
    const name_entry *const a = left, *const b = right;
    const int order = compare_names(a, b);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

static status index_names(name_table *self)
{
    name_entry *const entries = self->entries.items;
    for (size_t index = 0; index < self->entries.count; index++)
        entries[index].name = plain_path(self->memory, entries[index].name);
    TRY(arena_status(self->memory));
    qsort(entries, self->entries.count, sizeof *entries, compare_entries);
    name_entry *kept = entries;
    for (const name_entry *next = kept + 1; next < entries + self->entries.count; next++) {
        if (compare_names(kept, next) != 0)
            *++kept = *next;
        else if (strcmp(kept->value, next->value) != 0)
            return FAIL(STATUS_BAD_INPUT, "'%s' has '%.200s' in row %zu and '%.200s' in row %zu",
                        kept->name, kept->value, kept->row, next->value, next->row);
    }
    self->entries.count = (size_t)(kept - entries) + 1;
    return STATUS_OK;
}

status name_table_load(name_table *out, span file, name_table_parser *parse)
{
    const char *text;
    TRY(sheet_decode(&text, out->memory, file));
    const status result = parse(out, text);
    TRY(arena_status(out->memory));
    TRY(result);
    return out->entries.count ? index_names(out) : STATUS_OK;
}

status name_table_read(name_table *out, const char *path, name_table_parser *parse)
{
    buffer file = {0};
    status result = sheet_read_file(&file, path);
    if (result == STATUS_OK)
        result = name_table_load(out, buffer_span(&file), parse);
    buffer_free(&file);
    return result == STATUS_OK ? result : FAIL_WITHIN(result, "%s", path);
}

const name_entry *name_table_find(name_table *self, const name_key *object)
{
    arena *const memory = self->memory;
    const char *const name = plain_path(memory, object->name);
    const char *const path = object->path ? plain_path(memory, object->path) : name;
    /* Only a file has an extension: the folder bolt.m8 is not bolt. */
    const char *const stem = object->is_file ? path_stem(memory, name) : name;
    const char *const keys[] = {name,
                                stem,
                                path,
                                object->is_file ? path_stem(memory, path) : path,
                                path_last_part(name),
                                path_last_part(stem)};
    name_entry *found = NULL;
    for (size_t index = 0; !found && self->entries.count && index < COUNT_OF(keys); index++)
        found = bsearch(&(name_entry){.name = keys[index]}, self->entries.items,
                        self->entries.count, sizeof *found, compare_names);
    if (found)
        found->used = true;
    return found;
}
