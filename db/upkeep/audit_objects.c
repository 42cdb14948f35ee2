/* Checking each object, side by side. Its pivot distances and its sketches are computed again by
 * the code that stores them. Its summary is a choice, and only has to give true bounds. */
#include "base/parallel.h"
#include "db/describe/description.h"
#include "db/identify/keypoint_table.h"
#include "db/objects/catalogue.h"
#include "db/objects/sources.h"
#include "db/storage/block_table.h"
#include "db/storage/table.h"
#include "db/upkeep/audit.h"
#include "db/upkeep/salvage.h"

#include <stdlib.h>

enum { BATCH = 1024 };

typedef struct {
    uint64_t block; /* whose rows these are, or 0 */
    buffer rows, views, again;
} scratch;

typedef struct {
    audit *all;
    uint64_t left; /* records that the table should still have */
    record objects[BATCH];
    char *problems[BATCH];
    size_t count;
    scratch scratch[PARALLEL_MAX_THREADS];
} batch;

static status within(status result, const char *part)
{
    return result == STATUS_DAMAGED ? FAIL(result, "%s damaged or missing", part) : result;
}

static status check_source(scratch *own, const audit *all, const manifest_entry *entry)
{
    enum { LARGE = 1 << 20 };
    span bytes;
    TRY(sources_load(&bytes, &own->again, all->txn, entry));
    if (bytes.size > LARGE)
        child_pulse(all->threads);
    const pvdb_content_id id = content_id_of(bytes);
    return memcmp(&id, &entry->id, sizeof id) == 0 ? STATUS_OK : STATUS_DAMAGED;
}

static status check_sources(scratch *own, const audit *all, const manifest *listed)
{
    reader in = {.rest = listed->entries};
    for (uint32_t index = 0; index < listed->source_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        span count;
        const status result = check_source(own, all, &entry);
        if (result == STATUS_DAMAGED)
            return FAIL(result, "its source '%s' is damaged or missing", entry.name);
        TRY(result);
        TRY(within(table_require(&count, all->txn, TABLE_REFERENCES, content_key(&entry.id)),
                   "the count of references to one of its sources is"));
    }
    return STATUS_OK;
}

static status check_pivots(scratch *own, const features *stored, const record *object)
{
    own->views.size = own->again.size = 0;
    TRY(features_list_views(&own->views, stored, stored->layout));
    pivot_set pivots = {.count = stored->pivot_count};
    const span numbers = {stored->numbers, pivots.count * sizeof *pivots.numbers};
    if (stored->view_count != object->manifest.view_count || !span_equal(numbers, object->pivots))
        return FAIL(STATUS_DAMAGED, "its record and its descriptors disagree");
    memcpy(pivots.numbers, numbers.data, numbers.size);
    const view_list views = {stored->layout, own->views.data, stored->view_count};
    TRY(features_write_views(&own->again, views, &pivots));
    if (!span_equal(buffer_span(&own->again), stored->record))
        return FAIL(STATUS_DAMAGED, "its distances to its pivots are wrong");
    return STATUS_OK;
}

static status unpack_block(scratch *own, const pvdb_txn *txn, const record *object)
{
    span bytes;
    block stored;
    if (block_key_kind(object->block) != object->manifest.kind)
        return STATUS_DAMAGED;
    if (own->block && own->block == object->block)
        return STATUS_OK;
    own->block = own->rows.size = 0;
    TRY(table_require(&bytes, txn, TABLE_BLOCKS, id_key(&object->block)));
    TRY(block_table_read(&stored, txn, object->block, bytes));
    TRY(block_unpack(&own->rows, &stored));
    own->block = object->block;
    return STATUS_OK;
}

static status check_features(scratch *own, const pvdb_txn *txn, const record *object)
{
    features stored;
    TRY(within(features_fetch(&stored, txn, object->id, object->manifest.kind),
               "its descriptors are"));
    TRY(check_pivots(own, &stored, object));
    TRY(within(unpack_block(own, txn, object), "its block of the index is"));
    own->again.size = 0;
    TRY(block_row_write(&own->again, &stored, object->id, attributes_signature(&object->attributes),
                        (span){0}));
    if (!block_row_is_safe(block_row_find(buffer_span(&own->rows), stored.layout, object->id),
                           buffer_span(&own->again), &stored))
        return FAIL(STATUS_DAMAGED, "its bounds in the index are wrong or missing");
    return STATUS_OK;
}

static status check_outdated_features(const pvdb_txn *txn, const record *object)
{
    span bytes;
    TRY(table_require(&bytes, txn, TABLE_VIEWS, id_key(&object->id)));
    if (object->manifest.kind != PVDB_KIND_MESH)
        return STATUS_OK;
    return table_require(&bytes, txn, TABLE_SHAPES, id_key(&object->id));
}

/* Of another version's keypoints, only the checksums are tested. */
static status check_keypoints(const pvdb_txn *txn, const record *object)
{
    if (!keypoints_kept(&txn->schema.settings, object->manifest.kind))
        return STATUS_OK;
    for (uint32_t view = 0; view < object->manifest.view_count; view++) {
        const status result = keypoint_table_read(&(keypoints){0}, txn, object->id, view);
        TRY(result == STATUS_INCOMPATIBLE ? STATUS_OK : result);
    }
    return STATUS_OK;
}

/* Sources come first, since theirs is the damage that nothing repairs. */
static status check_object(scratch *own, const audit *all, const record *object)
{
    const pvdb_txn *const txn = all->txn;
    child_pulse(all->threads);
    if (txn->schema.settings.keep_sources)
        TRY(check_sources(own, all, &object->manifest));
    TRY(all->state.so_far.outdated
            ? within(check_outdated_features(txn, object), "its descriptors are")
            : check_features(own, txn, object));
    TRY(within(check_keypoints(txn, object), "its keypoints are"));
    return catalogue_check_lookups(txn, object);
}

static status check_task(void *context, size_t index, uint32_t worker)
{
    batch *const self = context;
    const status result = check_object(&self->scratch[worker], self->all, &self->objects[index]);
    if (result != STATUS_DAMAGED)
        return result;
    self->problems[index] = strdup(error_message());
    return self->problems[index] ? STATUS_OK : FAIL_MEMORY();
}

static status check_batch(batch *self)
{
    audit *const all = self->all;
    const status result = parallel_for(self->count, all->threads, check_task, self);
    for (size_t index = 0; index < self->count; index++) {
        if (result == STATUS_OK && self->problems[index])
            audit_note(all, self->objects[index].name,
                       FAIL(STATUS_DAMAGED, "%s", self->problems[index]));
        free(self->problems[index]);
        self->problems[index] = NULL;
    }
    self->count = 0;
    all->state.so_far.views = all->found.views;
    audit_progress(all);
    return result;
}

static void count_object(audit *all, const record *object)
{
    const manifest *const listed = &object->manifest;
    ++*totals_of_kind(&all->found, listed->kind);
    all->found.views += listed->view_count;
    all->found.last_id = object->id;
    reader in = {.rest = listed->entries};
    while (all->txn->schema.settings.keep_sources && listed->source_count && in.rest.size) {
        const manifest_entry entry = manifest_next(&in);
        all->references += reference_hash(content_key(&entry.id));
    }
}

static status take_object(void *context, span key, span value)
{
    batch *const self = context;
    record *const object = &self->objects[self->count];
    char space[SALVAGED_NAME_SIZE];
    if (self->left-- == 0)
        return TABLE_STOP;
    self->all->state.so_far.objects++;
    const status result = salvage_record(object, space, self->all->txn, key, value);
    if (result != STATUS_OK)
        return audit_note(self->all, object->name, result);
    count_object(self->all, object);
    return ++self->count == BATCH ? check_batch(self) : STATUS_OK;
}

status audit_objects(audit *self)
{
    TRY(table_count(&self->state.total, self->txn, TABLE_OBJECTS));
    TRY(table_count(&self->state.so_far.sources, self->txn, TABLE_SOURCES));
    audit_stage(self, "objects' records");
    batch *const work = calloc(1, sizeof *work);
    if (!work)
        return FAIL_MEMORY();
    work->all = self;
    work->left = self->state.total;
    status result =
        audit_note(self, NULL, table_walk_unverified(self->txn, TABLE_OBJECTS, take_object, work));
    if (result == STATUS_OK)
        result = check_batch(work);
    for (uint32_t worker = 0; worker < self->threads; worker++) {
        buffer_free(&work->scratch[worker].rows);
        buffer_free(&work->scratch[worker].views);
        buffer_free(&work->scratch[worker].again);
    }
    free(work);
    return result;
}
