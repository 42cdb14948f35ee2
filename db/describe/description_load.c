/* Reading a stored object, or one of its views, back as a description. The bytes are copied, so it
 * outlives the transaction and can be a query or travel to a shard. */
#include "db/describe/description.h"
#include "db/identify/keypoint_table.h"
#include "db/objects/catalogue.h"
#include "db/storage/table.h"

status features_fetch(features *out, const pvdb_txn *txn, uint64_t id, pvdb_kind kind)
{
    span bytes;
    *out = (features){.layout = schema_layout(&txn->schema, kind)};
    TRY(settings_check_current(&txn->schema.settings));
    TRY(table_require(&bytes, txn, TABLE_VIEWS, id_key(&id)));
    TRY(features_read_views(out, bytes));
    if (kind != PVDB_KIND_MESH)
        return STATUS_OK;
    TRY(table_require(&bytes, txn, TABLE_SHAPES, id_key(&id)));
    return features_read_shape(out, bytes);
}

static status copy_object(pvdb_description *self, const pvdb_txn *txn, const record *object)
{
    features stored;
    TRY(features_fetch(&stored, txn, object->id, object->manifest.kind));
    buffer_put(&self->manifest_bytes, object->manifest.bytes.data, object->manifest.bytes.size);
    buffer_put(&self->view_bytes, stored.record.data, stored.record.size);
    buffer_put(&self->shape_bytes, stored.shape, self->layout.shape_size + stored.after_shape.size);
    self->origin = strdup(object->name);
    return self->origin ? description_seal(self) : FAIL_MEMORY();
}

/* Searches do without keypoints, so they are left for those who ask. */
static status start_without_keypoints(pvdb_description **out, const pvdb_txn *txn, pvdb_kind kind)
{
    TRY(description_start(out, &txn->schema.settings, kind));
    if ((*out)->settings.keypoints == KEYPOINTS_KEPT)
        (*out)->settings.keypoints = KEYPOINTS_NONE;
    return STATUS_OK;
}

static status load_keypoints(pvdb_description **out, const pvdb_txn *txn, const record *object,
                             uint32_t first)
{
    pvdb_description *const self = *out;
    if (!keypoints_kept(&txn->schema.settings, object->manifest.kind))
        return STATUS_OK;
    self->settings.keypoints = KEYPOINTS_KEPT;
    const status result = keypoint_table_get(&self->keypoint_bytes, txn, object->id, first,
                                             self->manifest.view_count);
    return description_deliver(out, catalogue_blame(result, object->name));
}

status description_fetch(pvdb_description **out, const pvdb_txn *txn, const record *object)
{
    TRY(start_without_keypoints(out, txn, object->manifest.kind));
    return description_deliver(out, catalogue_blame(copy_object(*out, txn, object), object->name));
}

pvdb_status pvdb_description_load(pvdb_description **out, pvdb_txn *txn, const char *name)
{
    record object;
    *out = NULL;
    TRY(txn_check_readable(txn));
    TRY(catalogue_find(&object, txn, name));
    TRY(description_fetch(out, txn, &object));
    return load_keypoints(out, txn, &object, 0);
}

/* A render by itself is a picture like any other. */
static pvdb_kind kind_of_view(const record *object)
{
    return object->manifest.kind == PVDB_KIND_VECTORS ? PVDB_KIND_VECTORS : PVDB_KIND_PHOTO;
}

static status copy_view(pvdb_description *self, const pvdb_txn *txn, const record *object,
                        uint32_t view)
{
    features stored;
    TRY(features_fetch(&stored, txn, object->id, object->manifest.kind));
    if (view >= stored.view_count)
        return FAIL(STATUS_NOT_FOUND, "there is no view %u among %u", view, stored.view_count);
    const manifest_entry entry = manifest_at(&object->manifest, view);
    const pvdb_kind kind = kind_of_view(object);
    manifest_begin(
        &self->manifest_bytes,
        &(manifest){.kind = kind, .view_count = 1, .source_count = kind == PVDB_KIND_PHOTO});
    manifest_put(&self->manifest_bytes, &entry);
    const span one = {features_view(&stored, features_place(&stored, view)),
                      self->layout.view_size};
    return description_select(self, one, NULL);
}

pvdb_status pvdb_description_load_view(pvdb_description **out, pvdb_txn *txn, const char *name,
                                       uint32_t view)
{
    record object;
    *out = NULL;
    TRY(txn_check_readable(txn));
    TRY(catalogue_find(&object, txn, name));
    TRY(start_without_keypoints(out, txn, kind_of_view(&object)));
    TRY(description_deliver(out, catalogue_blame(copy_view(*out, txn, &object, view), name)));
    return load_keypoints(out, txn, &object, view);
}
