/* Decides what a sync has to do, and changes nothing. No snapshot is held while files are read. */
#include "db/collect/sync.h"
#include "db/describe/description.h"
#include "db/objects/catalogue.h"
#include "db/work.h"

#include <errno.h>
#include <stdlib.h>

void entry_set_action(sync_job *job, sync_entry *entry, pvdb_sync_action action, const char *detail)
{
    entry->has_action = true;
    entry->action = action;
    entry->detail = arena_text(&job->memory, detail);
}

static bool take_stored(void *context, const pvdb_object *object)
{
    sync_job *const self = context;
    if (!object->folder || !object->source || strcmp(object->folder, self->folder) != 0)
        return true;
    ARENA_APPEND(&self->memory, &self->stored,
                 (stored_object){arena_text(&self->memory, object->name),
                                 arena_text(&self->memory, object->source), object->content,
                                 .entry = NULL});
    const char *const last = path_last_part(object->source);
    for (uint32_t view = 0;
         !self->state.known && object->kind == PVDB_KIND_PHOTO && view < object->view_count;
         view++) {
        if (strcmp(object->views[view].name, last) == 0) {
            const bool single = strcmp(path_last_part(object->name), last) == 0;
            self->has_single_pictures |= single;
            self->has_groups |= !single;
        }
    }
    return !self->memory.failed;
}

static status read_database(sync_job *self)
{
    pvdb_txn *txn;
    TRY(pvdb_read_begin_with(&txn, self->db, &self->options.collect.work));
    status result = folder_state_load(&self->state, &self->memory, txn, self->folder);
    if (result == STATUS_OK)
        result = pvdb_object_list(txn, NULL, take_stored, self);
    pvdb_txn_end(txn);
    TRY(result);
    return arena_status(&self->memory);
}

/* The name under which all files are one object is not remembered: that object has it. After an
 * import nothing is remembered, and a wrong guess would regroup objects and lose their labels. */
static status recall_grouping(pvdb_collect_options *how, const sync_job *self)
{
    const grouping_kind kind = self->state.kind;
    if (self->has_groups || (kind == GROUP_ALL && self->stored.count > 1))
        return FAIL(STATUS_INVALID,
                    "it is not known how the objects from %s were grouped; give --group, --name, "
                    "--each or --by-folder once",
                    self->folder);
    how->name = kind == GROUP_ALL && self->stored.count ? self->stored.items->name : NULL;
    how->group = kind == GROUP_BY_PATTERN ? self->state.pattern : NULL;
    how->each = kind == GROUP_EACH || self->has_single_pictures;
    return STATUS_OK;
}

static status choose_grouping(pvdb_collect_options *how, sync_job *self)
{
    *how = self->options.collect;
    how->queries = false;
    how->add.mode = PVDB_ADD_NEW;
    if (!how->name && !how->group && !how->each && !self->options.by_folder)
        TRY(recall_grouping(how, self));
    const folder_state before = self->state;
    self->state = folder_state_of(how);
    self->state.stamps = before.stamps;
    self->regrouped = !folder_state_same_grouping(&before, &self->state);
    return STATUS_OK;
}

static status read_folder(sync_job *self, const char *folder)
{
    pvdb_collect_options how;
    TRY(choose_grouping(&how, self));
    TRY(collection_new(&self->found, self->db, &how));
    TRY(collection_root(&self->root, self->found, folder));
    self->root->stamps.earlier = self->state.stamps;
    TRY(collection_fill(self->found, self->db, &folder, 1));
    const pvdb_collection *const found = &self->found->visible;
    self->entries = arena_array(&self->memory, found->count, sizeof *self->entries);
    TRY(arena_status(&self->memory));
    for (size_t index = 0; index < found->count; index++) {
        const pvdb_addition *const addition = &found->additions[index];
        self->entries[index] = (sync_entry){&self->found->objects.items[index], addition,
                                            addition->name, .stored = NULL};
    }
    return STATUS_OK;
}

static const char *source_of(const sync_entry *entry)
{
    return entry->addition->options.attributes.source;
}

static void pair(sync_entry *entry, stored_object *stored)
{
    entry->stored = stored;
    entry->name = stored->name;
    stored->entry = entry;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const stored_object *)a)->name, ((const stored_object *)b)->name);
}

static int compare_sources(const void *a, const void *b)
{
    return strcmp((*(stored_object *const *)a)->source, (*(stored_object *const *)b)->source);
}

static void pair_by_name(sync_job *self, bool same_source)
{
    for (sync_entry *entry = self->entries; entry < self->entries + self->found->visible.count;
         entry++) {
        stored_object *const stored =
            entry->stored ? NULL
                          : bsearch(&(stored_object){.name = entry->name}, self->stored.items,
                                    self->stored.count, sizeof *stored, compare_names);
        if (stored && !stored->entry && (!same_source || !strcmp(stored->source, source_of(entry))))
            pair(entry, stored);
    }
}

/* Finds the objects that the user has renamed. The arrays of an archive all have one source. */
static void pair_by_source(sync_job *self)
{
    LIST_OF(stored_object *) left = {0};
    for (size_t index = 0; index < self->stored.count; index++)
        if (!self->stored.items[index].entry)
            ARENA_APPEND(&self->memory, &left, &self->stored.items[index]);
    if (left.count == 0)
        return;
    qsort(left.items, left.count, sizeof(stored_object *), compare_sources);
    for (sync_entry *entry = self->entries; entry < self->entries + self->found->visible.count;
         entry++) {
        const stored_object *const key = &(stored_object){.source = source_of(entry)};
        stored_object *const *const stored =
            entry->stored || entry->found->files[0]->key
                ? NULL
                : bsearch(&key, left.items, left.count, sizeof(stored_object *), compare_sources);
        if (stored && !(*stored)->entry)
            pair(entry, *stored);
    }
}

static void pair_all(sync_job *self)
{
    stored_object *const stored = self->stored.items;
    if (self->stored.count == 0)
        return;
    bool sorted = true; /* they are, but for very long names */
    for (size_t index = 1; index < self->stored.count; index++)
        sorted &= compare_names(&stored[index - 1], &stored[index]) < 0;
    if (!sorted)
        qsort(stored, self->stored.count, sizeof *stored, compare_names);
    pair_by_name(self, true);
    if (!self->regrouped && !self->options.collect.name)
        pair_by_source(self);
    pair_by_name(self, false);
}

static bool has_all(const char *const *tags, size_t count, const char *const *wanted,
                    size_t wanted_count)
{
    for (size_t index = 0; index < wanted_count; index++) {
        size_t place = 0;
        while (place < count && strcmp(tags[place], wanted[index]) != 0)
            place++;
        if (place == count)
            return false;
    }
    return true;
}

static bool would_change(const char *given, const char *stored)
{
    return given && strcmp(given, stored ? stored : "") != 0;
}

static status check_attributes(sync_job *self, sync_entry *entry, pvdb_txn *txn)
{
    const pvdb_attributes *const given = &entry->addition->options.attributes;
    if (!given->label && !given->tags && !given->metadata)
        return STATUS_OK;
    pvdb_object *stored;
    TRY(pvdb_object_get(&stored, txn, entry->stored->name));
    const bool other_tags =
        given->tags && !(has_all(stored->tags, stored->tag_count, given->tags, given->tag_count) &&
                         has_all(given->tags, given->tag_count, stored->tags, stored->tag_count));
    if (other_tags || would_change(given->label, stored->label) ||
        would_change(given->metadata, stored->metadata))
        entry_set_action(self, entry, PVDB_SYNC_UPDATED, NULL);
    pvdb_object_free(stored);
    return STATUS_OK;
}

static const char *name_taken(sync_job *self, const char *source)
{
    return arena_format(&self->memory,
                        "its name is taken by an object from %s; rename that, or use `add "
                        "--replace` to take it over",
                        source ? source : "elsewhere, with other content");
}

/* Another version may have read other triangles from the same file. */
static pvdb_content_id files_id(const manifest *listed)
{
    const bool from_mesh_file =
        listed->kind == PVDB_KIND_MESH && listed->source_count == listed->view_count + 2;
    return from_mesh_file ? manifest_at(listed, listed->source_count - 1).id
                          : manifest_content(listed);
}

static status check_name(sync_job *self, sync_entry *entry, pvdb_txn *txn)
{
    pvdb_object *other;
    const status result = pvdb_object_get(&other, txn, entry->name);
    if (result == STATUS_NOT_FOUND || result == STATUS_LIMIT)
        return STATUS_OK;
    TRY(result);
    entry->adoptable =
        !other->folder && (!other->source || !strcmp(other->source, source_of(entry)));
    if (!entry->adoptable)
        entry_set_action(self, entry, PVDB_SYNC_FAILED, name_taken(self, other->source));
    pvdb_object_free(other);
    record stored;
    TRY(catalogue_find(&stored, txn, entry->name));
    entry->other = files_id(&stored.manifest);
    return STATUS_OK;
}

static status examine_entry(sync_job *self, sync_entry *entry, pvdb_txn *txn, passed_files *passed)
{
    if (!entry->stored)
        return check_name(self, entry, txn);
    entry->known = strcmp(entry->stored->source, source_of(entry)) == 0 &&
                   object_is_known(&self->root->stamps, entry->found, &entry->stored->content);
    const char *refusal = NULL;
    if (!entry->known)
        TRY(replacement_refusal(&refusal, self->found, txn, passed, entry->found, entry->name));
    if (refusal) {
        entry_set_action(self, entry, PVDB_SYNC_FAILED, refusal);
        return STATUS_OK;
    }
    return check_attributes(self, entry, txn);
}

static bool is_at_or_below(const char *path, const char *top)
{
    const size_t length = strlen(top);
    return strncmp(path, top, length) == 0 &&
           (!path[length] || path[length] == '/' || top[length - 1] == '/');
}

/* The path of what cannot be read and may be the object, or NULL. */
static status find_hiding_place(const char **out, sync_job *self, pvdb_txn *txn,
                                const passed_files *passed, const stored_object *gone)
{
    arena *const memory = &self->memory;
    const char *const below = gone->source + strnlen(gone->source, strlen(self->folder));
    const char *const path = path_join(memory, self->root->path, below + (*below == '/'));
    const bool anywhere = self->state.kind == GROUP_BY_PATTERN || self->state.kind == GROUP_ALL;
    for (size_t index = 0; index < passed->unreadable.count; index++)
        if (anywhere || is_at_or_below(path, passed->unreadable.items[index]))
            *out = passed->unreadable.items[index];
    if (*out || passed->files.count == 0)
        return STATUS_OK;
    pvdb_object *object;
    TRY(pvdb_object_get(&object, txn, gone->name));
    for (uint32_t view = 0; !*out && object->kind == PVDB_KIND_PHOTO && view < object->view_count;
         view++) {
        const char *const name = object->views[view].name;
        const bool is_file = !strcmp(path_last_part(path), object->views[0].name);
        *out = passed_files_find(passed, memory, is_file ? path_parent(memory, path) : path, name);
    }
    pvdb_object_free(object);
    return STATUS_OK;
}

static status examine_gone(sync_job *self, stored_object *gone, pvdb_txn *txn,
                           const passed_files *passed)
{
    const char *place = NULL;
    TRY(find_hiding_place(&place, self, txn, passed, gone));
    gone->kept = place != NULL;
    if (place)
        ARENA_APPEND(&self->memory, &self->steps,
                     (pvdb_sync_step){PVDB_SYNC_FAILED, gone->name,
                                      arena_format(&self->memory,
                                                   "it is not removed, because %s is not read and "
                                                   "may be part of it",
                                                   place)});
    return STATUS_OK;
}

static status examine_all(sync_job *self, pvdb_txn *txn)
{
    passed_files passed;
    passed_files_list(&passed, self->found);
    TRY(arena_status(&self->found->memory));
    for (size_t index = 0; index < self->found->visible.count; index++)
        TRY(examine_entry(self, &self->entries[index], txn, &passed));
    for (size_t index = 0; index < self->stored.count; index++)
        if (!self->stored.items[index].entry)
            TRY(examine_gone(self, &self->stored.items[index], txn, &passed));
    TRY(arena_status(&self->found->memory));
    return arena_status(&self->memory);
}

typedef struct {
    sync_job *job;
    stored_settings settings;
    LIST_OF(sync_entry *) entries;
    bool wants_views;
    pthread_mutex_t lock; /* of the job's memory */
} hashing;

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(pvdb_content_id));
}

static void take_content(hashing *self, sync_entry *entry, const manifest *listed)
{
    entry->has_content = true;
    entry->content = manifest_content(listed);
    entry->files = files_id(listed);
    if (!self->wants_views || entry->stored || listed->kind != PVDB_KIND_PHOTO)
        return;
    pvdb_content_id *const views =
        arena_array(&self->job->memory, listed->view_count, sizeof *views);
    if (!views)
        return;
    reader in = {.rest = listed->entries};
    for (uint32_t view = 0; view < listed->view_count; view++)
        views[view] = manifest_next(&in).id;
    qsort(views, listed->view_count, sizeof *views, compare_ids);
    entry->views = views;
    entry->view_count = listed->view_count;
}

static status hash_entry(void *context, size_t index, uint32_t worker)
{
    hashing *const self = context;
    sync_entry *const entry = self->entries.items[index];
    if (worker == 0)
        TRY(work_report(&self->job->options.collect.work, index, self->entries.count, "syncing"));
    pvdb_description *description;
    const status result =
        describe(&description, &(describe_request){.how = &self->settings,
                                                   .inputs = entry->addition->inputs,
                                                   .count = entry->addition->input_count,
                                                   .work = {.threads = 1},
                                                   .content_only = true});
    if (result == STATUS_NO_MEMORY)
        return result;
    entry->unreadable = result != STATUS_OK;
    pthread_mutex_lock(&self->lock);
    if (result == STATUS_OK)
        take_content(self, entry, &description->manifest);
    else
        entry_set_action(self->job, entry, PVDB_SYNC_FAILED, error_message());
    pthread_mutex_unlock(&self->lock);
    pvdb_description_free(description);
    return STATUS_OK;
}

/* A new object's content matters only if a stored one may have moved there. */
static status hash_unknown(sync_job *job, const stored_settings *settings)
{
    hashing self = {job, *settings, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool may_move = false;
    for (size_t index = 0; index < job->stored.count; index++) {
        const stored_object *const stored = &job->stored.items[index];
        self.wants_views |= is_gone(stored);
        may_move |= stored->entry ? !stored->entry->known : !stored->kept;
    }
    for (sync_entry *entry = job->entries; entry < job->entries + job->found->visible.count;
         entry++)
        if (!entry->known && !entry_does(entry, PVDB_SYNC_FAILED) &&
            (may_move || entry->adoptable || job->options.dry_run))
            ARENA_APPEND(&job->memory, &self.entries, entry);
    TRY(parallel_for(self.entries.count, work_threads(&job->options.collect.work), hash_entry,
                     &self));
    return arena_status(&job->memory);
}

static void settle(sync_job *self, sync_entry *entry)
{
    if (entry->known || entry_does(entry, PVDB_SYNC_FAILED) || entry_does(entry, PVDB_SYNC_MOVED))
        return;
    if (entry->adoptable && same_content(&entry->files, &entry->other))
        entry_set_action(self, entry, PVDB_SYNC_ADOPTED, NULL);
    else if (entry->adoptable)
        entry_set_action(self, entry, PVDB_SYNC_FAILED, name_taken(self, NULL));
    else if (!entry->stored)
        entry_set_action(self, entry, PVDB_SYNC_ADDED, NULL);
    else if (!same_content(&entry->content, &entry->stored->content))
        entry_set_action(self, entry, PVDB_SYNC_CHANGED, NULL);
}

status sync_plan(sync_job *self, const char *folder)
{
    struct stat facts;
    if (stat(folder, &facts) != 0 || !(self->folder = path_absolute(&self->memory, folder)))
        return FAIL_ERRNO(errno, "%s", folder);
    if (!S_ISDIR(facts.st_mode))
        return FAIL(STATUS_INVALID, "%s is not a folder", folder);
    TRY(read_database(self));
    TRY(read_folder(self, folder));
    pair_all(self);

    pvdb_txn *txn;
    TRY(pvdb_read_begin_with(&txn, self->db, &self->options.collect.work));
    const stored_settings settings = txn->schema.settings;
    status result = examine_all(self, txn);
    pvdb_txn_end(txn);
    TRY(result);
    TRY(hash_unknown(self, &settings));

    TRY(pvdb_read_begin_with(&txn, self->db, &self->options.collect.work));
    result = sync_find_moves(self, txn);
    pvdb_txn_end(txn);
    TRY(result);
    for (size_t index = 0; index < self->found->visible.count; index++)
        settle(self, &self->entries[index]);
    return arena_status(&self->memory);
}
