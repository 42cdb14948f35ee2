/* pvdb_collect: runs the steps of collection.h, and turns their objects into additions. */
#include "db/collect/collection.h"
#include "db/reserved.h"

#include <stdlib.h>

void collection_note(found_collection *self, pvdb_note_kind kind, const char *subject,
                     const char *message)
{
    ARENA_APPEND(&self->memory, &self->notes, (pvdb_note){kind, subject, message});
    self->visible.errors +=
        kind == PVDB_NOTE_UNSUPPORTED || kind == PVDB_NOTE_UNREADABLE || kind == PVDB_NOTE_REFUSED;
}

static status copy_options(found_collection *self, const pvdb_collect_options *given)
{
    arena *const memory = &self->memory;
    pvdb_collect_options *const own = &self->options;
    pvdb_attributes *const attributes = &own->add.attributes;
    *own = *given;
    const char **const texts[] = {&own->name,         &own->group,        &own->labels,
                                  &own->metadata_csv, &attributes->label, &attributes->metadata};
    for (size_t index = 0; index < COUNT_OF(texts); index++)
        *texts[index] = arena_text(memory, *texts[index]);
    if (attributes->tags) {
        const char **const tags = arena_array(memory, attributes->tag_count, sizeof *tags);
        for (size_t index = 0; tags && index < attributes->tag_count; index++)
            tags[index] = arena_text(memory, attributes->tags[index]);
        attributes->tags = tags;
    }
    return arena_status(memory);
}

/* Takes the names from a list such as "clip:512,points:3:l2". */
static void set_vectors(found_collection *self, const char *list)
{
    self->vector_names = "";
    for (const char *at = list; at && *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        self->vector_names =
            arena_format(&self->memory, "%s,%.*s", self->vector_names, (int)strcspn(at, ":,"), at);
        self->vector_count++;
    }
}

static status set_vectors_of(found_collection *self, pvdb *db)
{
    pvdb_txn *txn;
    pvdb_info *info;
    TRY(pvdb_read_begin_with(&txn, db, &self->options.work));
    const status result = pvdb_info_get(&info, txn);
    pvdb_txn_end(txn);
    TRY(result);
    set_vectors(self, info->settings.vectors);
    pvdb_info_free(info);
    return STATUS_OK;
}

status collection_new(found_collection **out, pvdb *db, const pvdb_collect_options *options)
{
    found_collection *const self = *out = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    TRY(RESERVED_CHECK(options));
    TRY(copy_options(self, options ? options : &(pvdb_collect_options){0}));
    TRY(grouping_check(&self->options));
    if (db)
        TRY(set_vectors_of(self, db));
    else
        set_vectors(self, self->options.vectors);
    return attributes_read(self);
}

status collection_root(given_folder **out, found_collection *self, const char *path)
{
    for (size_t index = 0; index < self->roots.count; index++) {
        *out = self->roots.items[index];
        if (strcmp((*out)->path, path) == 0)
            return STATUS_OK;
    }
    given_folder *const root = *out = arena_array(&self->memory, 1, sizeof *root);
    ARENA_APPEND(&self->memory, &self->roots, root);
    TRY(arena_status(&self->memory));
    root->path = arena_text(&self->memory, path);
    root->absolute = path_absolute(&self->memory, path);
    root->absolute = root->absolute ? root->absolute : root->path;
    return arena_status(&self->memory);
}

static void drop_refused(found_collection *self)
{
    size_t kept = 0;
    for (size_t index = 0; index < self->objects.count; index++)
        if (!self->objects.items[index].refused)
            self->objects.items[kept++] = self->objects.items[index];
    self->objects.count = kept;
}

static pvdb_input input_of(const found_collection *self, const found_file *file)
{
    if (!file->key)
        return (pvdb_input){.path = file->path, .root = file->root ? file->root->path : NULL};
    return (pvdb_input){.bytes = file->array,
                        .name = self->vector_count > 1 ? path_last_part(file->key) : file->key,
                        .root = file->path};
}

static status make_additions(found_collection *self)
{
    const size_t count = self->objects.count;
    pvdb_addition *const additions = arena_array(&self->memory, count, sizeof *additions);
    pvdb_input *inputs = arena_array(&self->memory, self->files.count, sizeof *inputs);
    TRY(arena_status(&self->memory));
    for (size_t index = 0; index < count; index++) {
        const found_object *const object = &self->objects.items[index];
        additions[index] =
            (pvdb_addition){object->name, inputs, object->file_count, self->options.add};
        for (size_t file = 0; file < object->file_count; file++)
            *inputs++ = input_of(self, object->files[file]);
    }
    self->visible.additions = additions;
    self->visible.count = count;
    return attributes_assign(self, additions);
}

status collection_fill(found_collection *self, pvdb *db, const char *const *paths, size_t count)
{
    const pvdb_collect_options *const options = &self->options;
    TRY(walk_paths(self, paths, count));
    TRY(grouping_apply(self));
    if (!options->queries) {
        self->visible.hint = grouping_hint(self);
        if (options->name)
            refuse_if_unreadable(self);
        if (options->add.mode != PVDB_ADD_APPEND)
            refuse_name_clashes(self);
        if (options->add.mode == PVDB_ADD_REPLACE)
            TRY(refuse_partial_objects(self, db));
        drop_refused(self);
    }
    TRY(make_additions(self));
    self->visible.notes = self->notes.items;
    self->visible.note_count = self->notes.count;
    return STATUS_OK;
}

pvdb_status pvdb_collect(pvdb_collection **out, pvdb *db, const char *const *paths, size_t count,
                         const pvdb_collect_options *options)
{
    found_collection *self;
    status result = collection_new(&self, db, options);
    if (result == STATUS_OK)
        result = collection_fill(self, db, paths, count);
    *out = result == STATUS_OK ? &self->visible : NULL;
    if (result != STATUS_OK && self)
        pvdb_collection_free(&self->visible);
    return result;
}

void pvdb_collection_free(pvdb_collection *collection)
{
    found_collection *const self = (found_collection *)collection;
    if (!self)
        return;
    for (size_t index = 0; index < self->roots.count; index++)
        buffer_free(&self->roots.items[index]->stamps.current);
    arena_free(&self->memory);
    free(self);
}
