/* Reindexing: one write transaction empties every table but `meta` and `sources`, and fills them
 * again from a snapshot of the commit that it started from. Readers go on as before, and see the
 * new index all at once. Nothing derived is trusted, so this is also the repair. */
#include "db/model/staging.h"
#include "db/reserved.h"
#include "db/storage/table.h"
#include "db/upkeep/rebuild.h"
#include "db/upkeep/salvage.h"
#include "db/work.h"

static span intact_or_empty(const pvdb_txn *txn, table which, uint64_t id)
{
    span bytes;
    return table_get(&bytes, txn, which, id_key(&id)) == STATUS_OK ? bytes : (span){0};
}

static status take_object(void *context, span key, span value)
{
    rebuild *const self = context;
    stored_object old = {0};
    char space[SALVAGED_NAME_SIZE];
    const status result = salvage_record(&old.object, space, self->from, key, value);
    if (result != STATUS_OK)
        return rebuild_give_up(self, old.object.name, result);
    old.views = intact_or_empty(self->from, TABLE_VIEWS, old.object.id);
    old.shape = intact_or_empty(self->from, TABLE_SHAPES, old.object.id);
    TRY(rebuild_add(self, &old));
    return rebuild_is_full(self) ? rebuild_flush(self) : STATUS_OK;
}

/* Without sources, values that are dropped can never be computed again. */
static status check_loss(const rebuild *self, const stored_settings *after)
{
    const totals *const held = &self->from->totals;
    const descriptor_list *const list = &self->before.descriptors;
    descriptor_set lost = 0;
    FOR_EACH_DESCRIPTOR (id, list->all) {
        const char *const name = list->at[id].name;
        if (descriptor_list_find(&after->descriptors, name, strlen(name)) == DESCRIPTOR_NONE)
            lost |= 1U << id;
    }
    if (self->before.keep_sources)
        lost &= list->given;
    if (self->options.drop_descriptors || (held->views == 0 && !self->from->totals_damaged))
        return STATUS_OK;
    if (held->meshes == 0 && !self->from->totals_damaged)
        lost &= list->views;
    FOR_EACH_DESCRIPTOR (id, lost)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the values of %s have no sources to be computed from, and would be lost for "
                    "good; list it among the descriptors, or say that it is to be dropped",
                    list->at[id].name);
    return STATUS_OK;
}

static status refill(rebuild *self, const pvdb_settings *settings)
{
    pvdb_txn *const to = self->to;
    const totals before = to->totals;
    stored_settings after;
    self->before = self->from->schema.settings;
    TRY(settings_revise(&after, &self->before, settings));
    TRY(check_loss(self, &after));
    rebuild_schema(&to->schema, &self->from->schema, &after);
    TRY(txn_write_schema(to));
    for (table which = TABLE_META; which < TABLE_COUNT; which++)
        if (which != TABLE_META && which != TABLE_SOURCES && which != TABLE_FOLDERS)
            TRY(table_clear(to, which));
    to->totals = (totals){.last_block = before.last_block};
    TRY(table_count(&self->total, self->from, TABLE_OBJECTS));
    TRY(table_walk_unverified(self->from, TABLE_OBJECTS, take_object, self));
    TRY(rebuild_flush(self));
    to->totals.last_id = MAX(to->totals.last_id, before.last_id);
    TRY(rebuild_sweep(self));
    return work_report(&self->options.work, self->total, self->total, self->activity);
}

pvdb_status pvdb_reindex(pvdb *db, const pvdb_settings *settings,
                         const pvdb_reindex_options *options)
{
    rebuild self = {.activity = "reindexing", .in_place = true};
    TRY(RESERVED_CHECK(settings));
    TRY(RESERVED_CHECK(options));
    if (options)
        self.options = *options;
    self.options.work.threads = work_threads(&self.options.work);
    TRY(staging_run(db, settings, &self.options.work));
    pvdb_txn *from;
    TRY(txn_begin(&self.to, db, TXN_WRITE | TXN_SALVAGE, &self.options.work));
    environment_forget_verified(db->shared);
    status result = txn_begin(&from, db, TXN_SALVAGE, NULL);
    self.from = from;
    if (result == STATUS_OK) {
        txn_stream(from);
        result = refill(&self, settings);
    }
    rebuild_free(&self);
    pvdb_txn_end(from);
    if (result == STATUS_OK)
        return pvdb_txn_commit(self.to);
    pvdb_txn_end(self.to);
    return result;
}
