/* pvdb_sync carries out the plan. Every commit leaves each object whole and with its right source,
 * so the next sync finds whatever a stopped one has left undone. */
#include "db/collect/sync.h"

#include "db/objects/bulk.h"
#include "db/reserved.h"

#include <stdlib.h>

static status refuse_mass_removal(const sync_job *self)
{
    size_t removed = 0;
    for (size_t index = 0; index < self->stored.count; index++)
        removed += is_gone(&self->stored.items[index]);
    if (2 * removed <= self->stored.count || self->options.force)
        return STATUS_OK;
    return FAIL(
        STATUS_LIMIT,
        "%s: %zu of its %zu objects would be removed, which is what an unmounted disk looks "
        "like; nothing was changed, and --force goes ahead",
        self->root->path, removed, self->stored.count);
}

/* Another writer may have come between the plan and this transaction. */
static status require_as_planned(const sync_job *self, pvdb_txn *txn, const char *name,
                                 const stored_object *planned)
{
    pvdb_object *now;
    const status result = pvdb_object_get(&now, txn, name);
    const bool same = result == STATUS_OK && now->folder && !strcmp(now->folder, self->folder) &&
                      same_content(&now->content, &planned->content);
    pvdb_object_free(now);
    if (same || (result != STATUS_OK && result != STATUS_NOT_FOUND))
        return result;
    return FAIL(STATUS_BUSY, "'%s' was changed by someone else meanwhile; sync again", name);
}

/* Objects may swap names, so each that moves has this one for a moment. */
static const char *transit_name(sync_job *self, const stored_object *stored)
{
    return arena_format(&self->memory, "\x01moving %zu", (size_t)(stored - self->stored.items));
}

static status clear_names(sync_job *self, pvdb_txn *txn)
{
    for (size_t index = 0; index < self->stored.count; index++) {
        const stored_object *const stored = &self->stored.items[index];
        const bool moves = stored->entry && entry_does(stored->entry, PVDB_SYNC_MOVED);
        if (!moves && !is_gone(stored))
            continue;
        TRY(require_as_planned(self, txn, stored->name, stored));
        TRY(moves ? pvdb_object_rename(txn, stored->name, transit_name(self, stored))
                  : pvdb_object_remove(txn, stored->name));
    }
    return STATUS_OK;
}

static bool changes_in_place(const sync_entry *entry)
{
    return entry_does(entry, PVDB_SYNC_MOVED) || entry_does(entry, PVDB_SYNC_ADOPTED) ||
           (entry->known && entry_does(entry, PVDB_SYNC_UPDATED));
}

static status change_in_place(sync_job *self, pvdb_txn *txn)
{
    TRY(clear_names(self, txn));
    for (size_t index = 0; index < self->found->visible.count; index++) {
        const sync_entry *const entry = &self->entries[index];
        if (entry_does(entry, PVDB_SYNC_MOVED))
            TRY(pvdb_object_rename(txn, transit_name(self, entry->stored), entry->name));
        if (changes_in_place(entry))
            TRY(pvdb_object_update(txn, entry->name, &entry->addition->options.attributes));
    }
    TRY(arena_status(&self->memory));
    return self->regrouped ? folder_state_save(txn, self->folder, &self->state) : STATUS_OK;
}

/* All that needs no describing, in one transaction. */
static status rearrange(sync_job *self)
{
    bool needed = self->regrouped;
    for (size_t index = 0; index < self->stored.count; index++)
        needed |= is_gone(&self->stored.items[index]);
    for (size_t index = 0; index < self->found->visible.count; index++)
        needed |= changes_in_place(&self->entries[index]);
    if (!needed)
        return STATUS_OK;
    pvdb_txn *txn;
    TRY(pvdb_write_begin_with(&txn, self->db, &self->options.collect.work));
    const status result = change_in_place(self, txn);
    if (result == STATUS_OK)
        return pvdb_txn_commit(txn);
    pvdb_txn_end(txn);
    return result;
}

typedef struct {
    sync_job *job;
    LIST_OF(pvdb_addition) additions;
    LIST_OF(sync_entry *) entries;
    size_t reported;
} storing;

/* Files with the same content as before may still have new names. */
static void take_outcome(void *context, size_t index, const pvdb_outcome *outcome,
                         pvdb_status cause, const char *message)
{
    (void)cause;
    storing *const self = context;
    sync_entry *const entry = self->entries.items[index];
    self->reported++;
    if (!outcome)
        entry_set_action(self->job, entry, PVDB_SYNC_FAILED, message);
    else if (!entry->has_action && outcome->change != PVDB_UNCHANGED)
        entry_set_action(self->job, entry, PVDB_SYNC_UPDATED, NULL);
}

static bool pass_progress(void *context, uint64_t done, uint64_t total)
{
    const pvdb_work *const work = &((const storing *)context)->job->options.collect.work;
    return !work->progress || work->progress(work->context, done, total);
}

static status require_unchanged(void *context, pvdb_txn *txn, size_t index)
{
    const storing *const self = context;
    const sync_entry *const entry = self->entries.items[index];
    return entry->stored ? require_as_planned(self->job, txn, entry->name, entry->stored)
                         : STATUS_OK;
}

static status store_unknown(storing *self)
{
    sync_job *const job = self->job;
    for (size_t index = 0; index < job->found->visible.count; index++) {
        sync_entry *const entry = &job->entries[index];
        if (entry->known || entry_does(entry, PVDB_SYNC_FAILED))
            continue;
        pvdb_addition addition = *entry->addition;
        addition.name = entry->name;
        addition.options.mode =
            entry_does(entry, PVDB_SYNC_ADDED) ? PVDB_ADD_NEW : PVDB_ADD_REPLACE;
        ARENA_APPEND(&job->memory, &self->additions, addition);
        ARENA_APPEND(&job->memory, &self->entries, entry);
    }
    TRY(arena_status(&job->memory));
    if (self->additions.count == 0)
        return STATUS_OK;
    const pvdb_bulk_options options = {
        .work = {job->options.collect.work.threads, pass_progress, self}, .report = take_outcome};
    const status result = bulk_add(job->db, self->additions.items, self->additions.count, &options,
                                   require_unchanged);
    /* If all were reported, the status only repeats the first failure. */
    return self->reported == self->additions.count ? STATUS_OK : result;
}

static status remember(const storing *stored)
{
    sync_job *const job = stored->job;
    stamp_table *const stamps = &job->root->stamps;
    for (size_t index = 0; index < job->found->visible.count; index++) {
        const sync_entry *const entry = &job->entries[index];
        if (entry->known)
            object_remember(stamps, entry->found, entry->stored->source, &entry->stored->content);
    }
    pvdb_txn *txn;
    status result = pvdb_read_begin(&txn, job->db);
    for (size_t index = 0; result == STATUS_OK && index < stored->reported; index++)
        if (!entry_does(stored->entries.items[index], PVDB_SYNC_FAILED))
            result = object_remember_stored(stamps, txn, stored->entries.items[index]->found,
                                            &stored->additions.items[index]);
    pvdb_txn_end(txn);
    TRY(result);
    TRY(stamp_table_finish(&job->state.stamps, stamps));
    return folder_state_commit(job->db, job->folder, &job->state, &job->options.collect.work);
}

static status list_steps(sync_job *self)
{
    for (size_t index = 0; index < self->found->visible.count; index++) {
        const sync_entry *const entry = &self->entries[index];
        if (entry->has_action)
            ARENA_APPEND(&self->memory, &self->steps,
                         (pvdb_sync_step){entry->action, entry->name, entry->detail});
        else
            self->visible.unchanged++;
    }
    for (size_t index = 0; index < self->stored.count; index++)
        if (is_gone(&self->stored.items[index]))
            ARENA_APPEND(&self->memory, &self->steps,
                         (pvdb_sync_step){PVDB_SYNC_REMOVED, self->stored.items[index].name, NULL});
    self->visible.steps = self->steps.items;
    self->visible.count = self->steps.count;
    self->visible.found = &self->found->visible;
    return arena_status(&self->memory);
}

static status run(sync_job *self, const char *folder)
{
    TRY(RESERVED_CHECK(&self->options));
    TRY(sync_plan(self, folder));
    if (!self->options.dry_run) {
        storing stored = {.job = self};
        TRY(refuse_mass_removal(self));
        TRY(rearrange(self));
        TRY(store_unknown(&stored));
        TRY(remember(&stored));
    }
    return list_steps(self);
}

pvdb_status pvdb_sync(pvdb_sync_report **out, pvdb *db, const char *folder,
                      const pvdb_sync_options *options)
{
    *out = NULL;
    if (!db || !folder)
        return FAIL(STATUS_INVALID, "a sync needs a database and a folder");
    sync_job *const self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    self->db = db;
    if (options)
        self->options = *options;
    const status result = run(self, folder);
    if (result == STATUS_OK)
        *out = &self->visible;
    else
        pvdb_sync_report_free(&self->visible);
    return result;
}

void pvdb_sync_report_free(pvdb_sync_report *report)
{
    sync_job *const self = (sync_job *)report;
    if (!self)
        return;
    pvdb_collection_free((pvdb_collection *)self->found);
    arena_free(&self->memory);
    free(self);
}
