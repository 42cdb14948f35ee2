/* Finds the stored objects whose files have moved. Four rules are tried, the surest first:
 *
 *   1. The same content in the same file, by its inode. This also follows a swap of two names.
 *   2. The same content as an object that is gone.
 *   3. Most of the pictures of an object that is gone: a folder that was both moved and edited.
 *   4. The same first file as an object that is gone, even if its content cannot be read now. */
#include "db/collect/sync.h"
#include "db/objects/catalogue.h"

#include <stdlib.h>

/* Among very many copies of one thing, only this many are tried by their inodes. */
enum { MAX_TRIES = 64 };

/* Rule 4 tries each new object with each that is gone, up to this many pairs. */
enum { MAX_PAIRS = 1 << 24 };

/* A stored object under the id of its content, or of one of its views. */
typedef struct {
    pvdb_content_id id;
    stored_object *stored;
    uint32_t view_count;
} donor;

typedef LIST_OF(donor) donor_list;

static bool has_moved(const stored_object *stored)
{
    return stored->entry && entry_does(stored->entry, PVDB_SYNC_MOVED);
}

static bool needs_content(const sync_entry *entry)
{
    return entry->has_content && !entry->adoptable &&
           !(entry->has_action && entry->action != PVDB_SYNC_UPDATED) &&
           !(entry->stored && same_content(&entry->content, &entry->stored->content));
}

static int compare_donors(const void *left, const void *right)
{
    const donor *const a = left, *const b = right;
    const int order = memcmp(&a->id, &b->id, sizeof a->id);
    return order ? order : (a->stored > b->stored) - (a->stored < b->stored);
}

/* The place of the first donor whose id is not less. */
static size_t lower_bound(const donor_list *donors, const pvdb_content_id *id)
{
    size_t low = 0, high = donors->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (memcmp(&donors->items[middle].id, id, sizeof *id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void move(sync_job *self, stored_object *stored, sync_entry *to)
{
    if (stored->entry)
        stored->entry->stored = NULL;
    if (to->stored)
        to->stored->entry = NULL;
    stored->entry = to;
    to->stored = stored;
    entry_set_action(self, to, PVDB_SYNC_MOVED, stored->name);
}

/* `first_free` has, at the start of each run of equal ids, how many there have moved already. */
static void move_by_content(sync_job *self, const donor_list *donors, size_t *first_free,
                            sync_entry *entry, bool by_inode)
{
    const size_t run = lower_bound(donors, &entry->content);
    const donor *const end = donors->items + donors->count;
    if (run == donors->count)
        return;
    size_t tries = 0;
    for (const donor *one = donors->items + run + first_free[run];
         one < end && same_content(&one->id, &entry->content) && tries < MAX_TRIES; one++) {
        if (has_moved(one->stored)) {
            first_free[run] += tries == 0;
            continue;
        }
        tries++;
        if (by_inode ? object_was_at(&self->root->stamps, entry->found, one->stored->source)
                     : is_gone(one->stored)) {
            move(self, one->stored, entry);
            return;
        }
    }
}

static status move_whole_objects(sync_job *self)
{
    donor_list donors = {0};
    for (size_t index = 0; index < self->stored.count; index++) {
        stored_object *const stored = &self->stored.items[index];
        if (stored->entry ? needs_content(stored->entry) : !stored->kept)
            ARENA_APPEND(&self->memory, &donors, (donor){stored->content, stored, 0});
    }
    size_t *const first_free = arena_array(&self->memory, donors.count, sizeof *first_free);
    TRY(arena_status(&self->memory));
    if (donors.count == 0)
        return STATUS_OK;
    qsort(donors.items, donors.count, sizeof(donor), compare_donors);
    for (uint32_t rule = 1; rule <= 2; rule++)
        for (size_t index = 0; index < self->found->visible.count; index++)
            if (needs_content(&self->entries[index]))
                move_by_content(self, &donors, first_free, &self->entries[index], rule == 1);
    return STATUS_OK;
}

static status list_views_of_gone(donor_list *out, sync_job *self, pvdb_txn *txn)
{
    for (size_t index = 0; index < self->stored.count; index++) {
        stored_object *const stored = &self->stored.items[index];
        if (!is_gone(stored))
            continue;
        record found;
        TRY(catalogue_find(&found, txn, stored->name));
        const manifest *const listed = &found.manifest;
        reader in = {.rest = listed->entries};
        for (uint32_t view = 0; listed->kind == PVDB_KIND_PHOTO && view < listed->view_count;
             view++)
            ARENA_APPEND(&self->memory, out,
                         (donor){manifest_next(&in).id, stored, listed->view_count});
    }
    if (out->count)
        qsort(out->items, out->count, sizeof(donor), compare_donors);
    return arena_status(&self->memory);
}

static const donor *find_gone_view(const donor_list *views, const pvdb_content_id *id)
{
    const size_t place = lower_bound(views, id);
    const donor *const found = place < views->count ? &views->items[place] : NULL;
    return found && same_content(&found->id, id) && is_gone(found->stored) ? found : NULL;
}

/* The object that most of the entry's known views come from is found by Boyer and Moore's vote. It
 * must have given more than half of its own views, and at least half of the entry's. */
static void move_by_views(sync_job *self, const donor_list *views, sync_entry *entry)
{
    const donor *leader = NULL;
    size_t lead = 0, shared = 0;
    for (size_t view = 0; view < entry->view_count; view++) {
        const donor *const one = find_gone_view(views, &entry->views[view]);
        leader = one && lead == 0 ? one : leader;
        if (one)
            lead = one->stored == leader->stored ? lead + 1 : lead - 1;
    }
    for (size_t view = 0; leader && view < entry->view_count; view++) {
        const donor *const one = find_gone_view(views, &entry->views[view]);
        shared += one && one->stored == leader->stored;
    }
    if (leader && 2 * shared > leader->view_count && 2 * shared >= entry->view_count)
        move(self, leader->stored, entry);
}

static void move_by_first_file(sync_job *self)
{
    LIST_OF(stored_object *) gone = {0};
    for (size_t index = 0; index < self->stored.count; index++)
        if (is_gone(&self->stored.items[index]))
            ARENA_APPEND(&self->memory, &gone, &self->stored.items[index]);
    size_t pairs = 0;
    for (size_t index = 0; index < self->found->visible.count; index++) {
        sync_entry *const entry = &self->entries[index];
        if (!(entry->unreadable || needs_content(entry)) || entry->adoptable ||
            entry->found->missing)
            continue;
        for (size_t place = 0; !entry->stored && place < gone.count && pairs++ < MAX_PAIRS; place++)
            if (is_gone(gone.items[place]) &&
                object_was_at(&self->root->stamps, entry->found, gone.items[place]->source))
                move(self, gone.items[place], entry);
    }
}

status sync_find_moves(sync_job *self, pvdb_txn *txn)
{
    TRY(move_whole_objects(self));
    donor_list views = {0};
    TRY(list_views_of_gone(&views, self, txn));
    for (size_t index = 0; views.count && index < self->found->visible.count; index++) {
        sync_entry *const entry = &self->entries[index];
        /* Pictures may have been lost on the way, as well as edited. */
        if (!entry->stored && needs_content(entry) && !entry->found->missing)
            move_by_views(self, &views, entry);
    }
    move_by_first_file(self);
    return arena_status(&self->memory);
}
