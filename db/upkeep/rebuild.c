/* The loop of reindex and import: threads describe a batch of stored objects under the new
 * settings, and the calling thread stores them by rising id, as if they were being added. */
#include "db/upkeep/rebuild.h"

#include "db/objects/catalogue.h"
#include "db/objects/change.h"
#include "db/objects/secondary.h"
#include "db/objects/sources.h"
#include "db/storage/table.h"
#include "db/work.h"

#include <stdlib.h>

/* For each thread: enough to even out the objects' costs, and a few megabytes of descriptions. */
enum { BATCH_OBJECTS = 64, BATCH_VIEWS = 8192 };

/* Bytes of records after which LMDB is made to write them out. */
enum { SPILL_BYTES = 16 << 20 };

typedef struct {
    stored_object old;
    pvdb_description *renewed;
    char *damage; /* why there is no description, if the object is to be dropped */
} job;

static size_t batch_count(const rebuild *self)
{
    return self->batch.size / sizeof(job);
}

static job *batch_job(const rebuild *self, size_t index)
{
    return (job *)self->batch.data + index;
}

void rebuild_schema(schema *out, const schema *before, const stored_settings *after)
{
    schema_init(out, after);
    for (uint32_t id = 0; id < after->descriptors.count; id++) {
        const uint32_t old =
            descriptor_list_match(&before->settings.descriptors, &after->descriptors.at[id]);
        if (old == DESCRIPTOR_NONE)
            continue;
        memcpy(out->scales.of[id], before->scales.of[old], sizeof out->scales.of[id]);
        memcpy(out->means.of[id], before->means.of[old], sizeof out->means.of[id]);
    }
}

status rebuild_add(rebuild *self, const stored_object *old)
{
    buffer_put(&self->batch, &(job){.old = *old}, sizeof(job));
    self->batch_views += old->object.manifest.view_count;
    return buffer_status(&self->batch);
}

bool rebuild_is_full(const rebuild *self)
{
    const size_t threads = self->options.work.threads;
    return batch_count(self) >= threads * BATCH_OBJECTS ||
           self->batch_views >= threads * BATCH_VIEWS;
}

status rebuild_give_up(const rebuild *self, const char *name, status result)
{
    if (result != STATUS_DAMAGED || !self->options.drop_damaged)
        return name ? catalogue_blame(result, name) : result;
    if (self->options.dropped)
        self->options.dropped(self->options.work.context, name, error_message());
    return STATUS_OK;
}

static status verify_sources(const pvdb_txn *from, const manifest *listed, uint32_t first,
                             uint32_t end)
{
    reader in = {.rest = listed->entries};
    for (uint32_t index = 0; from->schema.settings.keep_sources && index < end; index++) {
        const manifest_entry entry = manifest_next(&in);
        span bytes;
        const status result =
            index < first ? STATUS_OK
                          : table_require(&bytes, from, TABLE_SOURCES, content_key(&entry.id));
        if (result != STATUS_OK)
            return FAIL_WITHIN(result, "source '%s'", entry.name);
    }
    return STATUS_OK;
}

/* Damaged renders are made again. A damaged picture or mesh keeps no object from being indexed, so
 * it is looked for only if such objects are to go. */
static status renew_object(const rebuild *self, job *one)
{
    const manifest *const listed = &one->old.object.manifest;
    const uint32_t renders = listed->kind == PVDB_KIND_MESH ? listed->view_count : 0;
    if (verify_sources(self->from, listed, 0, renders) != STATUS_OK)
        one->old.views = (span){0};
    if (self->options.drop_damaged)
        TRY(verify_sources(self->from, listed, renders, listed->source_count));
    return renew(&one->renewed, &one->old, &self->before, &self->to->schema.settings, self->from);
}

static status renew_task(void *context, size_t index, uint32_t worker)
{
    const rebuild *const self = context;
    job *const one = batch_job(self, index);
    if (worker == 0)
        TRY(work_report(&self->options.work, self->done + index, self->total, self->activity));
    const status result = renew_object(self, one);
    if (result != STATUS_DAMAGED || !self->options.drop_damaged)
        return catalogue_blame(result, one->old.object.name);
    one->damage = strdup(error_message());
    return one->damage ? STATUS_OK : FAIL_MEMORY();
}

static status store(const rebuild *self, const job *one)
{
    pvdb_txn *const to = self->to;
    record object = one->old.object;
    uint64_t taken;
    TRY(catalogue_find_id(&taken, to, object.name));
    if (taken)
        return FAIL(STATUS_DAMAGED, "two objects have this name");
    const manifest *const listed = &one->renewed->manifest;
    reader in = {.rest = listed->entries};
    for (uint32_t index = 0; index < listed->source_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        const buffer *const fresh = description_source(one->renewed, index);
        TRY(sources_claim(to, &entry, fresh && fresh->size ? fresh : NULL));
    }
    to->totals.last_id = object.id;
    TRY(change_store_features(to, &object, one->renewed));
    TRY(catalogue_put(to, &object, NULL));
    return secondary_insert(
        to, &(secondary_entry){&object, one->renewed, self->in_place ? self->from : NULL});
}

static status store_within_bounds(rebuild *self, const job *one)
{
    TRY(store(self, one));
    self->unspilled += one->old.object.bytes.size + description_size(one->renewed);
    if (self->unspilled < SPILL_BYTES)
        return STATUS_OK;
    self->unspilled = 0;
    TRY(secondary_flush(self->to));
    return table_spill(self->to);
}

static void clear_batch(rebuild *self)
{
    for (size_t index = 0; index < batch_count(self); index++) {
        pvdb_description_free(batch_job(self, index)->renewed);
        free(batch_job(self, index)->damage);
    }
    self->batch.size = self->batch_views = 0;
}

status rebuild_flush(rebuild *self)
{
    TRY(parallel_for(batch_count(self), self->options.work.threads, renew_task, self));
    for (size_t index = 0; index < batch_count(self); index++) {
        const job *const one = batch_job(self, index);
        const char *const name = one->old.object.name;
        TRY(one->damage ? rebuild_give_up(self, name, FAIL(STATUS_DAMAGED, "%s", one->damage))
                        : catalogue_blame(store_within_bounds(self, one), name));
    }
    self->done += batch_count(self);
    clear_batch(self);
    return STATUS_OK;
}

static status sweep_source(void *context, span key, span value)
{
    (void)value;
    pvdb_txn *const to = context;
    span count;
    TRY(table_get(&count, to, TABLE_REFERENCES, key));
    return count.data ? STATUS_OK : table_delete(to, TABLE_SOURCES, key);
}

status rebuild_sweep(rebuild *self)
{
    return table_walk_unverified(self->from, TABLE_SOURCES, sweep_source, self->to);
}

void rebuild_free(rebuild *self)
{
    clear_batch(self);
    buffer_free(&self->batch);
}
