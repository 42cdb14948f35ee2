/* Exporting: the schema, the sources by id, then the objects by name. Nothing that depends on the
 * database's history goes out, and no value is read in a way that depends on its extractor. */
#include "db/identify/keypoint_table.h"
#include "db/objects/catalogue.h"
#include "db/objects/source_codec.h"
#include "db/storage/table.h"
#include "db/upkeep/stream.h"
#include "db/work.h"

typedef struct {
    const pvdb_txn *txn;
    const pvdb_work *work;
    stream out;
    buffer frame, source;
    uint64_t done, total;
} exporter;

static status write_frame(exporter *self, frame_type type)
{
    TRY(buffer_status(&self->frame));
    TRY(stream_write(&self->out, type, buffer_span(&self->frame)));
    self->frame.size = 0;
    return STATUS_OK;
}

static status export_source(void *context, span key, span value)
{
    exporter *const self = context;
    TRY(work_report(self->work, self->done++, self->total, "exporting"));
    TRY(source_unpack(&value, &self->source, key, value));
    return stream_write(&self->out, FRAME_FILE, value);
}

static status put_keypoints(exporter *self, const record *object)
{
    const stored_settings *const settings = &self->txn->schema.settings;
    if (settings->keypoints != KEYPOINTS_KEPT)
        return STATUS_OK;
    const manifest *const listed = &object->manifest;
    buffer strings = {0};
    const status result =
        keypoint_table_get(&strings, self->txn, object->id, 0,
                           keypoints_kept(settings, listed->kind) ? listed->view_count : 0);
    buffer_put_sized(&self->frame, buffer_span(&strings));
    buffer_free(&strings);
    return result;
}

static status export_object(void *context, const record *found)
{
    exporter *const self = context;
    const span key = id_key(&found->id);
    span views, shape = {0};
    TRY(work_report(self->work, self->done++, self->total, "exporting"));
    TRY(catalogue_blame(table_require(&views, self->txn, TABLE_VIEWS, key), found->name));
    if (found->manifest.kind == PVDB_KIND_MESH)
        TRY(catalogue_blame(table_require(&shape, self->txn, TABLE_SHAPES, key), found->name));
    record placeless = *found;
    placeless.block = 0;
    buffer_put_sized(&self->frame, views);
    buffer_put_sized(&self->frame, shape);
    TRY(catalogue_blame(put_keypoints(self, found), found->name));
    record_write(&self->frame, &placeless);
    return write_frame(self, FRAME_OBJECT);
}

static status export_all(exporter *self)
{
    const pvdb_txn *const txn = self->txn;
    TRY(table_count(&self->total, txn, TABLE_SOURCES));
    self->total += totals_objects(&txn->totals);
    TRY(stream_write_head(&self->out));
    buffer_put_u64(&self->frame, self->total);
    schema_write(&self->frame, &txn->schema);
    TRY(write_frame(self, FRAME_SCHEMA));
    TRY(table_walk(txn, TABLE_SOURCES, (span){0}, export_source, self));
    TRY(catalogue_walk(txn, "", export_object, self));
    if (self->done != self->total)
        return table_damaged(txn, TABLE_NAMES);
    return write_frame(self, FRAME_END);
}

pvdb_status pvdb_export(pvdb_txn *txn, int output, const pvdb_work *work)
{
    TRY(txn_check_readable(txn));
    txn_stream(txn);
    exporter self = {.txn = txn, .work = work, .out.file = output};
    const status result = export_all(&self);
    stream_free(&self.out);
    buffer_free(&self.frame);
    buffer_free(&self.source);
    return result;
}
