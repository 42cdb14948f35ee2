/* Leaves out the objects whose adding would lose data: the second of two with one name, and one
 * that would replace a stored object although some of its files cannot be read. */
#include "db/collect/collection.h"

#include <stdlib.h>

/* Files that people keep beside a picture under the same name, and that are not the picture. */
static const char SIDECARS[] = ".txt .md .json .xml .xmp .yaml .yml .csv .aae .pp3 .dop .mov .mp4 "
                               ".npy .npz";

struct passed_file {
    const char *stem, *path;
};

static void refuse(found_collection *self, found_object *object, const char *message)
{
    object->refused = true;
    collection_note(self, PVDB_NOTE_REFUSED, object->name, message);
}

void refuse_if_unreadable(found_collection *self)
{
    for (size_t index = 0; self->objects.count && index < self->notes.count; index++) {
        if (self->notes.items[index].kind == PVDB_NOTE_UNREADABLE) {
            refuse(self, self->objects.items,
                   arena_format(&self->memory, "cannot add '%s' without all of its files",
                                self->options.name));
            return;
        }
    }
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void refuse_name_clashes(found_collection *self)
{
    const found_object *kept = self->objects.items;
    for (size_t index = 1; index < self->objects.count; index++) {
        found_object *const next = &self->objects.items[index];
        const char *const first = kept->files[0]->path, *const second = next->files[0]->path;
        if (strcmp(kept->name, next->name) != 0)
            kept = next;
        else if (is_same_file(first, second))
            next->refused = true;
        else
            refuse(self, next,
                   arena_format(&self->memory,
                                "%s: the name '%s' goes to the object of %s already; give a folder "
                                "above both, or use --name or --append",
                                second, next->name, first));
    }
}

static int compare_stems(const void *a, const void *b)
{
    return strcmp(((const struct passed_file *)a)->stem, ((const struct passed_file *)b)->stem);
}

void passed_files_list(passed_files *out, found_collection *self)
{
    *out = (passed_files){0};
    for (size_t index = 0; index < self->notes.count; index++) {
        const pvdb_note_kind kind = self->notes.items[index].kind;
        const char *const path = self->notes.items[index].subject;
        if (kind == PVDB_NOTE_TEXTURE || kind == PVDB_NOTE_UNSUPPORTED ||
            kind == PVDB_NOTE_UNREADABLE ||
            (kind == PVDB_NOTE_OTHER && !word_is_among(path_extension(path), SIDECARS, ' ')))
            ARENA_APPEND(&self->memory, &out->files,
                         (struct passed_file){path_stem(&self->memory, path), path});
        if (kind == PVDB_NOTE_UNREADABLE)
            ARENA_APPEND(&self->memory, &out->unreadable, path);
    }
    if (out->files.count)
        qsort(out->files.items, out->files.count, sizeof *out->files.items, compare_stems);
}

const char *passed_files_find(const passed_files *list, arena *memory, const char *folder,
                              const char *view_name)
{
    if (list->files.count == 0)
        return NULL;
    const struct passed_file key = {.stem =
                                        path_stem(memory, path_join(memory, folder, view_name))};
    const struct passed_file *const found =
        bsearch(&key, list->files.items, list->files.count, sizeof key, compare_stems);
    return found ? found->path : NULL;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The passed-over file that a stored view has become, unless the object still has that view. */
static const char *find_lost_view(arena *memory, const passed_files *passed,
                                  const found_object *object, const pvdb_object *stored)
{
    LIST_OF(const char *) stems = {0}, folders = {0};
    for (size_t index = 0; index < object->file_count; index++) {
        const found_file *const file = object->files[index];
        const char *const name = path_last_part(file->path);
        ARENA_APPEND(memory, &stems, path_stem(memory, name));
        if (file->root && (index == 0 || file->folder != object->files[index - 1]->folder))
            ARENA_APPEND(memory, &folders,
                         arena_copy(memory, file->path, (size_t)(name - file->path)));
    }
    if (stems.count == 0)
        return NULL;
    qsort(stems.items, stems.count, sizeof *stems.items, compare_texts);
    const char *lost = NULL;
    for (uint32_t view = 0; !lost && view < stored->view_count; view++) {
        const char *const name = stored->views[view].name, *const stem = path_stem(memory, name);
        if (!bsearch(&stem, stems.items, stems.count, sizeof stem, compare_texts))
            for (size_t index = 0; !lost && index < folders.count; index++)
                lost = passed_files_find(passed, memory, folders.items[index], name);
    }
    return lost;
}

status replacement_refusal(const char **out, found_collection *self, pvdb_txn *txn,
                           const passed_files *passed, const found_object *object, const char *name)
{
    *out = NULL;
    if (!object->missing && (passed->files.count == 0 || object_file(object)))
        return STATUS_OK;
    pvdb_object *stored;
    const status found = pvdb_object_get(&stored, txn, name);
    if (found == STATUS_NOT_FOUND || found == STATUS_LIMIT)
        return STATUS_OK;
    TRY(found);
    arena scratch = {0};
    const char *const missing = object->missing || stored->kind != PVDB_KIND_PHOTO
                                    ? object->missing
                                    : find_lost_view(&scratch, passed, object, stored);
    const status result = arena_status(&scratch);
    arena_free(&scratch);
    pvdb_object_free(stored);
    if (missing)
        *out = arena_format(&self->memory,
                            "it is not replaced, because %s is not read and may be a view of it; "
                            "convert that file or move it away",
                            missing);
    return result;
}

status refuse_partial_objects(found_collection *self, pvdb *db)
{
    passed_files passed;
    passed_files_list(&passed, self);
    if (!db || passed.files.count == 0)
        return STATUS_OK;
    pvdb_txn *txn;
    status result = pvdb_read_begin(&txn, db);
    for (size_t index = 0; index < self->objects.count && result == STATUS_OK; index++) {
        found_object *const object = &self->objects.items[index];
        const char *refusal = NULL;
        if (!object->refused)
            result = replacement_refusal(&refusal, self, txn, &passed, object, object->name);
        if (refusal)
            refuse(self, object, arena_format(&self->memory, "'%s': %s", object->name, refusal));
    }
    pvdb_txn_end(txn);
    return result;
}
