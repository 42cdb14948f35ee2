/* Describing one stored object under new settings: its shape, its views, its pivots and its
 * keypoints. Values that still hold are copied, and the others are computed from its sources. */
#include "db/upkeep/renew.h"

#include "db/describe/input.h"
#include "db/identify/keypoint_table.h"
#include "db/model/staging.h"
#include "db/objects/change.h"
#include "db/objects/sources.h"
#include "db/parts/body_records.h"

typedef struct {
    pvdb_description *out;
    const manifest *listed;
    const pvdb_txn *from;
    features old;
    descriptor_set kept;
    bool refreshing; /* a photographed object in the first reindex since format 1 */
    buffer views;    /* the stored forms of the result */
    buffer pictures; /* a span for each view, once they are needed */
    buffer unpacked; /* a buffer for each source that has been loaded */
    mesh triangles;  /* likewise */
} renewal;

descriptor_set renew_keeps(const stored_settings *before, const stored_settings *after)
{
    const descriptor_list *const list = &after->descriptors;
    const bool same_pictures =
        before->frame == after->frame && before->picture_version == after->picture_version;
    return descriptor_list_shared(list, same_pictures ? list->all : list->shapes | list->vectors,
                                  &before->descriptors);
}

static status get_source(span *out, renewal *self, const manifest_entry *entry,
                         descriptor_set wanted)
{
    if (!self->out->settings.keep_sources)
        return FAIL(wanted & ~self->kept ? STATUS_INCOMPATIBLE : STATUS_DAMAGED,
                    "its values of %s must be computed from its sources, and the database keeps "
                    "none; add the objects to a new database",
                    self->out->layout.list.at[__builtin_ctz(wanted)].name);
    buffer space = {0};
    const status result = sources_load(out, &space, self->from, entry);
    buffer_put(&self->unpacked, &space, sizeof space);
    if (self->unpacked.failed) {
        buffer_free(&space);
        return FAIL_MEMORY();
    }
    return result == STATUS_OK ? result : FAIL_WITHIN(result, "source '%s'", entry->name);
}

static status load_triangles(renewal *self, descriptor_set wanted)
{
    if (self->triangles.positions)
        return STATUS_OK;
    const manifest_entry entry = manifest_at(self->listed, self->listed->view_count);
    span encoded;
    TRY(get_source(&encoded, self, &entry, wanted));
    return mesh_decode(&self->triangles, encoded);
}

static status load_pictures(renewal *self, descriptor_set wanted)
{
    reader in = {.rest = self->listed->entries};
    for (uint32_t view = 0; view < self->listed->view_count; view++) {
        const manifest_entry entry = manifest_next(&in);
        span picture;
        TRY(get_source(&picture, self, &entry, wanted));
        buffer_put(&self->pictures, &picture, sizeof picture);
    }
    return buffer_status(&self->pictures);
}

/* A mesh whose triangles are not kept, or are damaged, cannot be split and counts as one solid. */
static status renew_bodies(renewal *self, bool unchanged)
{
    buffer *const out = &self->out->shape_bytes;
    const feature_layout *const target = &self->out->layout;
    body_records old;
    if (unchanged && body_records_read(&old, &self->old) == STATUS_OK && old.split)
        return body_records_copy(out, target, &old);
    const status result = load_triangles(self, target->shapes);
    if (result != STATUS_OK && result != STATUS_DAMAGED)
        return result;
    return body_records_describe(out, target, result == STATUS_OK ? &self->triangles : NULL);
}

static status renew_shape(renewal *self, span bytes)
{
    const feature_layout *const target = &self->out->layout;
    uint8_t *const stored = buffer_extend(&self->out->shape_bytes, target->shape_size);
    if (!stored)
        return FAIL_MEMORY();
    descriptor_set kept = self->kept & target->shapes;
    if (features_read_shape(&self->old, bytes) != STATUS_OK)
        kept = 0;
    layout_copy(stored, target, self->old.shape, self->old.layout, kept);
    const descriptor_set missing = target->shapes & ~kept;
    if (!missing)
        return renew_bodies(self, true);
    posed_mesh *subject;
    TRY(load_triangles(self, missing));
    TRY(posed_mesh_create(&subject, &self->triangles));
    const status result = shape_describe(stored, target, missing, subject);
    posed_mesh_free(subject);
    return result == STATUS_OK ? renew_bodies(self, false) : result;
}

/* Takes the views and the renders of `fresh`, and lists the mesh's own sources after them. */
static status adopt_renders(renewal *self, pvdb_description *fresh)
{
    pvdb_description *const out = self->out;
    const uint32_t views = fresh->manifest.view_count;
    const uint32_t own = self->listed->source_count - self->listed->view_count;
    TRY(description_hold_sources(out, views + own));
    manifest_begin(&out->manifest_bytes, &(manifest){.kind = PVDB_KIND_MESH,
                                                     .view_count = views,
                                                     .source_count = views + own,
                                                     .facts = fresh->manifest.facts});
    for (uint32_t index = 0; index < views + own; index++) {
        const manifest_entry entry =
            index < views ? manifest_at(&fresh->manifest, index)
                          : manifest_at(self->listed, self->listed->view_count + index - views);
        manifest_put(&out->manifest_bytes, &entry);
        if (index < views)
            out->sources[index] = buffer_move(&fresh->sources[index]);
    }
    for (uint32_t place = 0; place < views; place++)
        layout_copy(self->views.data +
                        (size_t)features_number(&fresh->features, place) * out->layout.view_size,
                    &out->layout, features_view(&fresh->features, place), &fresh->layout,
                    out->layout.views);
    return description_select(out, buffer_span(&self->views), (const span *)self->pictures.data);
}

/* The stored renders are JPEG files, so the descriptors need the mesh rendered again. */
static status render_again(renewal *self, descriptor_set wanted)
{
    if (self->listed->view_count != MESH_VIEW_COUNT)
        return FAIL(STATUS_DAMAGED, "the list of its sources is damaged");
    TRY(load_triangles(self, wanted));
    const mesh *const own = &self->triangles;
    const pvdb_triangles triangles = {own->positions, own->colours, own->triangles,
                                      own->vertex_count, own->triangle_count};
    stored_settings how = self->out->settings;
    settings_keep_only(&how, wanted | layout_sketched(&self->out->layout));
    pvdb_description *fresh;
    TRY(describe(&fresh, &(describe_request){.how = &how,
                                             .inputs = &(pvdb_input){.triangles = &triangles},
                                             .count = 1,
                                             .purpose = PVDB_PURPOSE_SEARCH,
                                             .work.threads = 1}));
    const status result = adopt_renders(self, fresh);
    pvdb_description_free(fresh);
    return result;
}

static status extract_views(renewal *self, descriptor_set missing)
{
    feature_layout partial = self->out->layout;
    partial.views = missing;
    for (size_t number = 0; number < self->listed->view_count; number++) {
        image view;
        TRY(image_view_of_file(&view, ((const span *)self->pictures.data)[number],
                               self->out->settings.frame));
        TRY(describe_view(self->views.data + number * partial.view_size, &partial, &view));
    }
    return STATUS_OK;
}

/* Describes one view again, unless its picture is damaged or is refused by today's decoders. */
static status refresh_view(uint8_t *stored, buffer *space, const renewal *self,
                           const manifest_entry *entry)
{
    feature_layout partial = self->out->layout;
    partial.views = layout_sketched(&partial);
    span file;
    image view;
    status result = sources_load(&file, space, self->from, entry);
    if (result == STATUS_OK)
        result = image_view_of_file(&view, file, self->out->settings.frame);
    if (result == STATUS_BAD_INPUT || result == STATUS_DAMAGED)
        return STATUS_OK;
    return result == STATUS_OK ? describe_view(stored, &partial, &view) : result;
}

/* The decoders of format 1's time ignored colour profiles. */
static status refresh_views(renewal *self)
{
    reader in = {.rest = self->listed->entries};
    buffer space = {0};
    status result = STATUS_OK;
    for (size_t at = 0; result == STATUS_OK && at < self->views.size;
         at += self->out->layout.view_size) {
        const manifest_entry entry = manifest_next(&in);
        result = refresh_view(self->views.data + at, &space, self, &entry);
    }
    buffer_free(&space);
    return result;
}

static bool read_old_views(renewal *self, span bytes)
{
    return features_read_views(&self->old, bytes) == STATUS_OK &&
           self->old.view_count == self->listed->view_count &&
           features_check_numbers(&self->old) == STATUS_OK;
}

static status renew_views(renewal *self, span bytes, bool same_selection)
{
    const feature_layout *const target = &self->out->layout;
    const bool keeping = self->kept & target->views && read_old_views(self, bytes);
    descriptor_set missing = target->views & ~(keeping ? self->kept : 0);
    if (missing & target->list.given)
        return FAIL(STATUS_DAMAGED, "its vectors are damaged, and cannot be computed again");
    if (keeping)
        TRY(features_list_views(&self->views, &self->old, target));
    else if (!buffer_extend(&self->views, (size_t)self->listed->view_count * target->view_size))
        return FAIL_MEMORY();
    if (keeping && self->refreshing) {
        TRY(refresh_views(self));
        same_selection = false;
    }
    if (missing & model_member(&target->list)) {
        TRY(staging_take(embed_target_of(self->views.data, target, &self->out->settings),
                         self->listed, self->from));
        missing &= ~model_member(&target->list);
        same_selection = false;
    }
    if (missing && self->listed->kind == PVDB_KIND_MESH)
        return render_again(self, missing);
    buffer_put(&self->out->manifest_bytes, self->listed->bytes.data, self->listed->bytes.size);
    /* The distances to the pivots are computed again: search relies on them, and they cost little.
     */
    if (!missing && same_selection)
        return change_keep_pivots(self->out, buffer_span(&self->views), &self->old);
    if (missing || (self->out->settings.select == SELECT_CSS && self->listed->source_count))
        TRY(load_pictures(self, missing ? missing : target->views));
    if (missing)
        TRY(extract_views(self, missing));
    return description_select(self->out, buffer_span(&self->views),
                              (const span *)self->pictures.data);
}

status renew(pvdb_description **out, const stored_object *old, const stored_settings *before,
             const stored_settings *after, const pvdb_txn *from)
{
    const manifest *const listed = &old->object.manifest;
    feature_layout source;
    settings_layout(&source, before, listed->kind);
    TRY(description_start(out, after, listed->kind));
    renewal self = {.out = *out,
                    .listed = listed,
                    .from = from,
                    .old.layout = &source,
                    .kept = renew_keeps(before, after),
                    .refreshing = listed->kind == PVDB_KIND_PHOTO && after->keep_sources &&
                                  before->keypoints == KEYPOINTS_UNDECIDED &&
                                  after->keypoints != KEYPOINTS_UNDECIDED};
    const bool same_selection =
        before->select == after->select && before->pivots == after->pivots &&
        descriptor_list_shared(&source.list, source.views, &after->descriptors) == source.views;
    status result = listed->kind == PVDB_KIND_MESH ? renew_shape(&self, old->shape) : STATUS_OK;
    if (result == STATUS_OK)
        result = renew_views(&self, old->views, same_selection);
    if (result == STATUS_OK)
        result = keypoint_table_renew(*out, from, old->object.id, old->keypoints);
    buffer_free(&self.views);
    buffer_free(&self.pictures);
    for (size_t at = 0; at < self.unpacked.size; at += sizeof(buffer))
        buffer_free((buffer *)(self.unpacked.data + at));
    buffer_free(&self.unpacked);
    mesh_free(&self.triangles);
    return description_deliver(out, result);
}
