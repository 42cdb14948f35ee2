/* Names each file's object, and gathers the files of each object. */
#include "db/collect/collection.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

/* File names that are not UTF-8 are matched byte by byte. */
typedef struct {
    pcre2_code *for_text, *for_bytes;
    pcre2_match_data *match;
} matcher;

typedef struct {
    const char *object;
    const void *origin; /* files with the same `object` and `origin` are one object */
    const found_file *file;
} member;

/* What lies in one folder, as far as that decides whose its arrays are. */
typedef struct {
    size_t pictures, meshes;
    const found_file *mesh;
} neighbours;

static void matcher_free(matcher *self)
{
    pcre2_code_free(self->for_text);
    pcre2_code_free(self->for_bytes);
    pcre2_match_data_free(self->match);
}

static status matcher_init(matcher *out, const char *pattern)
{
    int code;
    size_t place;
    uint32_t captures = 0;
    const PCRE2_SPTR source = (PCRE2_SPTR)pattern;
    *out = (matcher){.match = pcre2_match_data_create(2, NULL)};
    out->for_bytes = pcre2_compile(source, PCRE2_ZERO_TERMINATED, 0, &code, &place, NULL);
    out->for_text =
        pcre2_compile(source, PCRE2_ZERO_TERMINATED, is_utf8(pattern) ? PCRE2_UTF | PCRE2_UCP : 0,
                      &code, &place, NULL);
    if (!out->for_text) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        return FAIL(STATUS_INVALID, "--group '%s': %s, at offset %zu", pattern, (const char *)cause,
                    place);
    }
    pcre2_pattern_info(out->for_text, PCRE2_INFO_CAPTURECOUNT, &captures);
    if (captures == 0)
        return FAIL(STATUS_INVALID,
                    "--group '%s' captures nothing; put the object's name in parentheses, as in "
                    "'^(.+)_'",
                    pattern);
    return out->match ? STATUS_OK : FAIL_MEMORY();
}

/* The first capture, or NULL if there is none or it is empty. */
static const char *matcher_capture(const matcher *self, arena *memory, const char *name)
{
    const pcre2_code *const code = is_utf8(name) ? self->for_text : self->for_bytes;
    if (pcre2_match(code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, self->match, NULL) < 0)
        return NULL;
    const size_t *const capture = pcre2_get_ovector_pointer(self->match) + 2;
    return capture[1] > capture[0] ? arena_copy(memory, name + capture[0], capture[1] - capture[0])
                                   : NULL;
}

status grouping_check(const pvdb_collect_options *rule)
{
    if (!!rule->name + !!rule->group + rule->each > 1)
        return FAIL(STATUS_INVALID, "only one of name, group and each can be given");
    if (rule->name && !*rule->name)
        return FAIL(STATUS_INVALID, "--name must not be empty");
    matcher pattern = {0};
    const status result = rule->group ? matcher_init(&pattern, rule->group) : STATUS_OK;
    matcher_free(&pattern);
    return result;
}

static member by_itself(const found_file *file)
{
    return (member){file->name, file, file};
}

/* With several vectors, the keys "mug/clip" and "mug/text" are one object, and so are "clip" and
 * "text". */
static member place_key(found_collection *self, const found_file *file)
{
    const char *const last = path_last_part(file->key);
    if (self->vector_count < 2 || !word_is_among(last, self->vector_names, ','))
        return (member){file->key, file, file};
    return (member){last == file->key ? file->name : path_parent(&self->memory, file->key),
                    file->path, file};
}

/* NAME.npy is the vector NAME of the object in its folder, unless it can stand alone. */
static member place_array(found_collection *self, const found_file *file, const neighbours *around)
{
    const char *const stem = path_stem(&self->memory, path_last_part(file->path));
    if (!file->folder || !word_is_among(stem, self->vector_names, ','))
        return by_itself(file);
    if (around->meshes == 1 && around->pictures == 0)
        return (member){around->mesh->name, around->mesh, file};
    const bool joins =
        around->pictures ? !self->options.each && !self->options.group : self->vector_count > 1;
    return joins ? (member){file->folder, file->folder, file} : by_itself(file);
}

static member place_file(found_collection *self, const found_file *file, const neighbours *around,
                         const matcher *pattern)
{
    const pvdb_collect_options *const rule = &self->options;
    if (file->key && (!rule->name || rule->queries))
        return place_key(self, file);
    if (rule->name)
        return (member){rule->name, NULL, file};
    if (file->type == FILE_ARRAY)
        return place_array(self, file, around);
    if (file->type != FILE_PICTURE)
        return by_itself(file);
    if (rule->group)
        return (member){matcher_capture(pattern, &self->memory, path_last_part(file->path)), NULL,
                        file};
    return rule->each || !file->folder ? by_itself(file)
                                       : (member){file->folder, file->folder, file};
}

static neighbours look_around(const found_file *first, const found_file *end)
{
    neighbours around = {0};
    for (const found_file *file = first; file < end && file->folder == first->folder; file++) {
        around.pictures += file->type == FILE_PICTURE;
        around.meshes += file->type == FILE_MESH;
        around.mesh = file->type == FILE_MESH ? file : around.mesh;
    }
    return around;
}

/* Returns how many files have an object. */
static size_t place_files(member *out, found_collection *self, const matcher *pattern)
{
    const found_file *const files = self->files.items;
    neighbours around = {0};
    size_t count = 0;
    for (size_t index = 0; index < self->files.count; index++) {
        if (index == 0 || files[index].folder != files[index - 1].folder)
            around = look_around(files + index, files + self->files.count);
        out[count] = place_file(self, &files[index], &around, pattern);
        if (out[count].object)
            count++;
        else if (!files[index].unsupported)
            collection_note(self, PVDB_NOTE_UNMATCHED, files[index].path, NULL);
    }
    return count;
}

/* Files of one origin are neighbours in the walk, so its order as the tie-break keeps them so. */
static int compare_members(const void *left, const void *right)
{
    const member *const a = left, *const b = right;
    const int order = a->object == b->object ? 0 : strverscmp(a->object, b->object);
    return order ? order : (a->file > b->file) - (a->file < b->file);
}

static int compare_first_files(const void *left, const void *right)
{
    const found_file *const a = *((const found_object *)left)->files;
    const found_file *const b = *((const found_object *)right)->files;
    return (a > b) - (a < b);
}

/* A folder that could not be listed may hold views of any object that is not bound to a folder. */
static const char *first_unreadable(const found_collection *self)
{
    for (size_t index = 0; index < self->notes.count; index++)
        if (self->notes.items[index].kind == PVDB_NOTE_UNREADABLE)
            return self->notes.items[index].subject;
    return NULL;
}

static status gather(found_collection *self, const member *members, size_t count)
{
    const found_file **files = arena_array(&self->memory, count, sizeof(found_file *));
    const char *const unreadable = first_unreadable(self);
    TRY(arena_status(&self->memory));
    for (const member *first = members, *next = first; first < members + count; first = next) {
        found_object object = {first->object, files,
                               .is_folder = first->origin && first->origin == first->file->folder,
                               .missing = first->origin ? NULL : unreadable};
        for (; next < members + count && next->origin == first->origin &&
               (next->object == first->object || strcmp(next->object, first->object) == 0);
             next++) {
            if (next->file->unsupported && !self->options.queries)
                object.missing = next->file->path;
            else
                files[object.file_count++] = next->file;
        }
        files += object.file_count;
        if (object.file_count)
            ARENA_APPEND(&self->memory, &self->objects, object);
    }
    return arena_status(&self->memory);
}

status grouping_apply(found_collection *self)
{
    matcher pattern = {0};
    member *const members = calloc(self->files.count + 1, sizeof *members);
    status result = !members              ? FAIL_MEMORY()
                    : self->options.group ? matcher_init(&pattern, self->options.group)
                                          : STATUS_OK;
    if (result == STATUS_OK) {
        const size_t count = place_files(members, self, &pattern);
        qsort(members, count, sizeof *members, compare_members);
        result = gather(self, members, count);
    }
    if (self->options.queries && self->objects.count)
        qsort(self->objects.items, self->objects.count, sizeof(found_object), compare_first_files);
    matcher_free(&pattern);
    free(members);
    return result;
}

const found_file *object_file(const found_object *object)
{
    const char *const name = path_last_part(object->name);
    for (size_t index = 0; !object->is_folder && index < object->file_count; index++) {
        const found_file *const file = object->files[index];
        if (strcmp(name, path_last_part(file->path)) == 0)
            return file;
    }
    return NULL;
}
