/* Gives each object of a collection its label, its metadata and the path that it came from, and
 * notes what the files of labels and metadata lack or leave over. */
#include "db/collect/collection.h"

/* The parent folder of an object that is a folder is the one above; of any other, its file's. */
static const char *parent_folder_name(found_collection *self, const found_object *object)
{
    arena *const memory = &self->memory;
    const found_file *const first = object->files[0];
    const char *const holder = path_parent(memory, first->path);
    if (object_file(object) || !first->root || first->key || self->options.group)
        return path_folder_name(memory, holder);
    const char *const last = path_last_part(holder);
    const bool is_dots = !last[strspn(last, ".")];
    return path_folder_name(memory, is_dots ? path_join(memory, holder, "..")
                                            : path_parent(memory, holder));
}

static name_key key_of(found_collection *self, const found_object *object)
{
    const found_file *const file = object_file(object);
    if (file)
        return (name_key){object->name, file->path, true};
    return (name_key){object->name,
                      object->is_folder ? path_parent(&self->memory, object->files[0]->path) : NULL,
                      false};
}

static const char *absolute_path(arena *memory, const found_file *file)
{
    if (file->root)
        return path_join(memory, file->root->absolute, file->name);
    const char *const folder = path_absolute(memory, path_parent(memory, file->path));
    return folder ? path_join(memory, folder, path_last_part(file->path)) : NULL;
}

const given_folder *object_root(const found_object *object)
{
    for (size_t index = 1; index < object->file_count; index++)
        if (object->files[index]->root != object->files[0]->root)
            return NULL;
    return object->files[0]->root;
}

/* An object that is neither one file nor one folder is found again by its first file. */
static void set_source(pvdb_attributes *out, arena *memory, const found_object *object)
{
    const found_file *const file = object_file(object);
    const given_folder *const root = object_root(object);
    const char *const path = absolute_path(memory, file ? file : object->files[0]);
    out->source = object->is_folder ? path_parent(memory, path) : path;
    out->folder = root ? root->absolute : NULL;
}

/* The object's value, or NULL with a note. */
static const char *look_up(found_collection *self, name_table *table, const found_object *object,
                           pvdb_note_kind if_missing)
{
    const name_key key = key_of(self, object);
    const name_entry *const entry = name_table_find(table, &key);
    if (!entry)
        collection_note(self, if_missing, object->name, NULL);
    return entry ? entry->value : NULL;
}

static void note_unused(found_collection *self, const name_table *table, pvdb_note_kind kind)
{
    for (size_t index = 0; index < table->entries.count; index++)
        if (!table->entries.items[index].used)
            collection_note(self, kind, table->entries.items[index].name, NULL);
}

static void note_remarks(found_collection *self, const name_table *table, pvdb_note_kind kind)
{
    for (size_t index = 0; index < table->remarks.count; index++)
        collection_note(self, kind, table->remarks.items[index].title,
                        table->remarks.items[index].cause);
}

/* A file without a header would give its first row's values as keys. */
static status check_guessed_header(found_collection *self)
{
    name_entry title = {.name = self->metadata.guessed_title};
    name_table header = {&self->memory, .entries = {&title, 1}};
    for (size_t index = 0; title.name && index < self->objects.count; index++) {
        const name_key key = key_of(self, &self->objects.items[index]);
        if (name_table_find(&header, &key))
            return FAIL(STATUS_BAD_INPUT,
                        "%s: its first row is that of the object '%s'; add a header with a title "
                        "for each column",
                        self->options.metadata_csv, title.name);
    }
    return STATUS_OK;
}

status attributes_read(found_collection *self)
{
    const pvdb_collect_options *const options = &self->options;
    if (!!options->add.attributes.label + !!options->labels + options->label_by_folder > 1)
        return FAIL(STATUS_INVALID, "only one of label, labels and label_by_folder can be given");
    if (options->add.attributes.metadata && options->metadata_csv)
        return FAIL(STATUS_INVALID, "only one of metadata and metadata_csv can be given");
    self->labels.memory = self->metadata.memory = &self->memory;
    if (options->labels)
        TRY(name_table_read(&self->labels, options->labels, labels_parse));
    if (options->metadata_csv)
        TRY(name_table_read(&self->metadata, options->metadata_csv, metadata_parse_csv));
    return STATUS_OK;
}

status attributes_assign(found_collection *self, pvdb_addition *additions)
{
    const pvdb_collect_options *const options = &self->options;
    TRY(check_guessed_header(self));
    for (size_t index = 0; index < self->objects.count; index++) {
        const found_object *const object = &self->objects.items[index];
        pvdb_attributes *const attributes = &additions[index].options.attributes;
        if (!options->queries)
            set_source(attributes, &self->memory, object);
        if (options->label_by_folder)
            attributes->label = parent_folder_name(self, object);
        if (options->labels)
            attributes->label = look_up(self, &self->labels, object, PVDB_NOTE_UNLABELLED);
        if (options->metadata_csv)
            attributes->metadata = look_up(self, &self->metadata, object, PVDB_NOTE_NO_METADATA);
    }
    note_unused(self, &self->labels, PVDB_NOTE_UNUSED_LABEL);
    note_unused(self, &self->metadata, PVDB_NOTE_UNUSED_METADATA);
    note_remarks(self, &self->metadata, PVDB_NOTE_TEXT_COLUMN);
    if (options->labels &&
        !(options->metadata_csv && strcmp(options->labels, options->metadata_csv) == 0))
        note_remarks(self, &self->labels, PVDB_NOTE_UNUSED_COLUMN);
    return arena_status(&self->memory);
}
