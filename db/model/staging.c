/* A staged record belongs to a source: a picture, or the triangles of a mesh. Its key is the
 * source's id, so it holds whatever happens to objects meanwhile. Its value is a tag that tells how
 * the vectors were made, and then their stored forms. */
#include "db/model/staging.h"

#include "db/model/model.h"
#include "db/objects/catalogue.h"
#include "db/objects/sources.h"
#include "db/storage/table.h"
#include "db/work.h"
#include "descriptors/formats/mesh/read.h"

#include <stdlib.h>

enum { BATCH_VIEWS = 48 }; /* for each thread: a few seconds between commits */

typedef struct {
    uint8_t weights[sizeof((descriptor){0}).weights];
    uint32_t version, up;
} staged_tag;

/* One source's vectors. */
typedef struct {
    manifest_entry source;
    const char *object;
    uint32_t views; /* 1 for a picture */
    staged_tag tag;
    uint8_t *value; /* once it has been computed */
} piece;

static size_t value_size(const piece *one, const descriptor *instance)
{
    return sizeof one->tag + (size_t)one->views * instance->size;
}

typedef status piece_visitor(void *context, const piece *one, uint32_t first_view);

static status visit_pieces(const manifest *listed, const descriptor *instance, const pvdb_txn *from,
                           piece_visitor *visit, void *context)
{
    piece one = {.views = 1, .tag.version = instance->version};
    memcpy(one.tag.weights, instance->weights, sizeof one.tag.weights);
    reader in = {.rest = listed->entries};
    for (uint32_t view = 0; listed->kind == PVDB_KIND_PHOTO && view < listed->view_count; view++) {
        one.source = manifest_next(&in);
        TRY(visit(context, &one, view));
    }
    if (listed->kind != PVDB_KIND_MESH)
        return STATUS_OK;
    if (listed->view_count != MESH_VIEW_COUNT)
        return FAIL(STATUS_DAMAGED, "the list of its sources is damaged");
    one.source = manifest_at(listed, listed->view_count);
    one.views = MESH_VIEW_COUNT;
    if (listed->source_count > listed->view_count + 1) {
        const manifest_entry entry = manifest_at(listed, listed->view_count + 1);
        mesh_file file = {.name = entry.name};
        buffer space = {0};
        const status result = sources_load(&file.bytes, &space, from, &entry);
        if (result == STATUS_OK)
            one.tag.up = mesh_file_up(&file);
        buffer_free(&space);
        TRY(result);
    }
    return visit(context, &one, 0);
}

/* The staged forms, or NULL. A damaged record counts as none. */
static const uint8_t *find_staged(const piece *one, const descriptor *instance,
                                  const pvdb_txn *from)
{
    span value;
    const bool found =
        table_get(&value, from, TABLE_STAGED, content_key(&one->source.id)) == STATUS_OK &&
        value.size == value_size(one, instance) && !memcmp(value.data, &one->tag, sizeof one->tag);
    return found ? value.data + sizeof one->tag : NULL;
}

static status embed_source(embed_target out, const piece *one, span source)
{
    if (one->views == 1)
        return embed_picture_file(out, source, 1);
    mesh shape;
    surface skin;
    TRY(mesh_decode(&shape, source));
    shape.up = (mesh_up)one->tag.up;
    status result = surface_create(&skin, &shape);
    if (result == STATUS_OK) {
        result = embed_mesh(out, &skin, &(pvdb_work){.threads = 1});
        surface_free(&skin);
    }
    mesh_free(&shape);
    return result;
}

static status compute(embed_target out, const piece *one, const pvdb_txn *from)
{
    span source;
    buffer space = {0};
    status result = sources_load(&source, &space, from, &one->source);
    if (result == STATUS_OK)
        result = embed_source(out, one, source);
    else
        error_within("source '%s'", one->source.name);
    buffer_free(&space);
    return result;
}

typedef struct {
    embed_target out;
    const pvdb_txn *from;
} taking;

static status take_piece(void *context, const piece *one, uint32_t first_view)
{
    const taking *const self = context;
    embed_target out = self->out;
    out.first += first_view * out.stride;
    const size_t size = out.instance->size;
    const uint8_t *const staged = find_staged(one, out.instance, self->from);
    for (size_t view = 0; staged && view < one->views; view++)
        memcpy(out.first + view * out.stride, staged + view * size, size);
    return staged ? STATUS_OK : compute(out, one, self->from);
}

status staging_take(embed_target out, const manifest *listed, const pvdb_txn *from)
{
    if (!out.how->keep_sources)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the model's vectors must be computed from its sources, and "
                    "the database keeps none; add the objects to a new one");
    return visit_pieces(listed, out.instance, from, take_piece, &(taking){out, from});
}

typedef struct {
    pvdb *db;
    const pvdb_work *work;
    stored_settings after;
    const descriptor *instance;
    const pvdb_txn *from; /* the snapshot of the current step */
    uint64_t next_id;     /* the objects before this one are staged */
    const char *object;   /* the name of the one being visited */
    bool counting;
    buffer batch; /* of pieces */
    uint64_t batch_views, total;
    _Atomic uint64_t done;
} stager;

static size_t batch_count(const stager *self)
{
    return self->batch.size / sizeof(piece);
}

static piece *batch_piece(const stager *self, size_t index)
{
    return (piece *)self->batch.data + index;
}

static status report(const stager *self)
{
    const uint64_t done = self->done;
    return work_report(self->work, done, MAX(self->total, done), "reindexing");
}

static status note_piece(void *context, const piece *one, uint32_t first_view)
{
    (void)first_view;
    stager *const self = context;
    if (find_staged(one, self->instance, self->from))
        return STATUS_OK;
    if (self->counting) {
        self->total += one->views;
        return STATUS_OK;
    }
    if (self->batch_views >= (uint64_t)BATCH_VIEWS * work_threads(self->work))
        return TABLE_STOP;
    piece named = *one;
    named.object = self->object;
    buffer_put(&self->batch, &named, sizeof named);
    self->batch_views += one->views;
    return buffer_status(&self->batch);
}

/* Damage is passed over here. The last transaction reports it, or drops the object. */
static status note_object(void *context, span key, span value)
{
    stager *const self = context;
    record object;
    if (key.size != sizeof object.id)
        return STATUS_OK;
    status result = record_read(&object, load_u64(key.data), value);
    if (result == STATUS_OK) {
        self->object = object.name;
        result = visit_pieces(&object.manifest, self->instance, self->from, note_piece, self);
    }
    if (result != STATUS_OK && result != STATUS_DAMAGED)
        return result;
    if (!self->counting)
        self->next_id = load_u64(key.data) + 1;
    return STATUS_OK;
}

static status compute_task(void *context, size_t index, uint32_t worker)
{
    stager *const self = context;
    piece *const one = batch_piece(self, index);
    if (worker == 0)
        TRY(report(self));
    uint8_t *const value = malloc(value_size(one, self->instance));
    if (!value)
        return FAIL_MEMORY();
    memcpy(value, &one->tag, sizeof one->tag);
    const embed_target out = {&self->after, self->instance, value + sizeof one->tag,
                              self->instance->size};
    const status result = compute(out, one, self->from);
    self->done += one->views;
    if (result == STATUS_OK)
        one->value = value;
    else
        free(value);
    return result == STATUS_DAMAGED ? STATUS_OK : catalogue_blame(result, one->object);
}

/* A source that was removed meanwhile leaves no vector behind. */
static status put_piece(pvdb_txn *txn, const piece *one, const descriptor *instance)
{
    const span key = content_key(&one->source.id);
    span references;
    if (!one->value || table_get(&references, txn, TABLE_REFERENCES, key) || !references.data)
        return STATUS_OK;
    return table_put(txn, TABLE_STAGED, key, (span){one->value, value_size(one, instance)});
}

static status commit_batch(const stager *self, size_t *stored)
{
    *stored = 0;
    for (size_t index = 0; index < batch_count(self); index++)
        *stored += batch_piece(self, index)->value != NULL;
    if (!*stored)
        return STATUS_OK;
    pvdb_txn *txn;
    TRY(txn_begin(&txn, self->db, TXN_WRITE | TXN_SALVAGE, self->work));
    status result = STATUS_OK;
    for (size_t index = 0; index < batch_count(self) && result == STATUS_OK; index++)
        result = put_piece(txn, batch_piece(self, index), self->instance);
    if (result == STATUS_OK)
        return pvdb_txn_commit(txn);
    pvdb_txn_end(txn);
    return result;
}

/* Walks a new snapshot from `next_id` on, and computes the batch that this gathers. */
static status compute_batch(stager *self)
{
    pvdb_txn *from;
    TRY(txn_begin(&from, self->db, TXN_SALVAGE, NULL));
    self->from = from;
    const uint64_t first = self->next_id;
    status result = table_walk(from, TABLE_OBJECTS, id_key(&first), note_object, self);
    if (result == STATUS_OK || result == STATUS_DAMAGED)
        result = parallel_for(batch_count(self), work_threads(self->work), compute_task, self);
    pvdb_txn_end(from);
    return result;
}

static status stage_all(stager *self)
{
    for (bool more = true; more;) {
        const uint64_t first = self->next_id;
        size_t stored;
        const status computed = compute_batch(self);
        char cause[ERROR_MESSAGE_SIZE];
        memcpy(cause, error_message(), strlen(error_message()) + 1);
        const status committed = commit_batch(self, &stored);
        more = batch_count(self) > 0;
        /* An object with a whole batch of damaged sources would otherwise be tried for ever. */
        self->next_id += self->next_id == first && !stored;
        for (size_t index = 0; index < batch_count(self); index++)
            free(batch_piece(self, index)->value);
        self->batch.size = self->batch_views = 0;
        TRY(committed);
        if (computed != STATUS_OK)
            return FAIL(computed, "%s", cause);
    }
    return report(self);
}

/* Leaves `instance` NULL if there is nothing to stage. */
static status plan(stager *self, const pvdb_settings *settings)
{
    pvdb_txn *txn;
    TRY(txn_begin(&txn, self->db, TXN_SALVAGE, NULL));
    const stored_settings before = txn->schema.settings;
    pvdb_txn_end(txn);
    TRY(settings_revise(&self->after, &before, settings));
    const descriptor_list *const list = &self->after.descriptors;
    FOR_EACH_DESCRIPTOR (id, before.keep_sources ? model_member(list) : 0)
        if (descriptor_list_match(&before.descriptors, &list->at[id]) == DESCRIPTOR_NONE)
            self->instance = &list->at[id];
    return STATUS_OK;
}

status staging_run(pvdb *db, const pvdb_settings *settings, const pvdb_work *work)
{
    stager self = {.db = db, .work = work, .counting = true};
    TRY(plan(&self, settings));
    if (!self.instance)
        return STATUS_OK;
    TRY(compute_batch(&self));
    if (self.total == 0)
        return STATUS_OK;
    const encoder *model;
    TRY(model_load(&model, self.after.model_name, self.instance, TOWER_PICTURE,
                   work_threads(work)));
    self.counting = false;
    const status result = stage_all(&self);
    buffer_free(&self.batch);
    return result;
}
