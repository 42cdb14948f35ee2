/* Making the description that is stored from the one that was given, when the two differ: views are
 * appended to others, or the database has fewer descriptors or selects its pivots otherwise. */
#include "db/objects/change.h"

#include "db/objects/sources.h"

typedef struct {
    pvdb_description *out;
    const pvdb_txn *txn;
    buffer views;    /* the stored forms of the result */
    buffer given;    /* those of the given description, in the result's layout */
    buffer pictures; /* a span for each view of the result, if selection looks at the pictures */
} merge;

static status note_picture(merge *self, const manifest_entry *entry, const buffer *own)
{
    if (self->out->settings.select != SELECT_CSS || !layout_sketched(&self->out->layout))
        return STATUS_OK;
    span picture = own ? buffer_span(own) : (span){0};
    if (!own)
        TRY(sources_get(&picture, self->txn, entry));
    buffer_put(&self->pictures, &picture, sizeof picture);
    return buffer_status(&self->pictures);
}

static status take_stored(merge *self, const record *object)
{
    features stored;
    TRY(features_fetch(&stored, self->txn, object->id, object->manifest.kind));
    TRY(features_list_views(&self->views, &stored, &self->out->layout));
    reader in = {.rest = object->manifest.entries};
    for (uint32_t index = 0; index < object->manifest.view_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        manifest_put(&self->out->manifest_bytes, &entry);
        TRY(note_picture(self, &entry, NULL));
    }
    return STATUS_OK;
}

static status take_given(merge *self, const change *plan)
{
    const pvdb_description *const given = plan->given;
    const feature_layout *const target = &self->out->layout;
    TRY(features_list_views(&self->given, &given->features, target));
    reader in = {.rest = given->manifest.entries};
    for (uint32_t index = 0; index < given->manifest.entry_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        if (!change_takes(plan, index))
            continue;
        manifest_put(&self->out->manifest_bytes, &entry);
        if (index < given->manifest.view_count) {
            buffer_put(&self->views, self->given.data + (size_t)index * target->view_size,
                       target->view_size);
            TRY(note_picture(self, &entry, description_source(given, index)));
        }
    }
    uint8_t *const shape = buffer_extend(&self->out->shape_bytes, target->shape_size);
    if (!shape)
        return FAIL_MEMORY();
    layout_copy(shape, target, given->features.shape, &given->layout, target->shapes);
    return buffer_status(&self->views);
}

static status run(merge *self, const change *plan)
{
    const manifest *const given = &plan->given->manifest;
    const bool appending = plan->what == PVDB_APPENDED;
    const uint32_t views = plan->fresh_count + (appending ? plan->before.manifest.view_count : 0);
    manifest head = *given;
    head.view_count = views;
    head.source_count = given->source_count ? views + given->source_count - given->view_count : 0;
    manifest_begin(&self->out->manifest_bytes, &head);
    if (appending)
        TRY(take_stored(self, &plan->before));
    TRY(take_given(self, plan));
    return description_select(self->out, buffer_span(&self->views),
                              (const span *)self->pictures.data);
}

status change_conform(pvdb_description **out, const pvdb_txn *txn, const change *plan)
{
    const stored_settings *const stored = &txn->schema.settings, *const given =
                                                                     &plan->given->settings;
    *out = NULL;
    if (plan->what != PVDB_APPENDED && settings_same_features(given, stored))
        return STATUS_OK;
    TRY(description_start(out, stored, plan->given->manifest.kind));
    merge self = {.out = *out, .txn = txn};
    const status result = run(&self, plan);
    buffer_free(&self.views);
    buffer_free(&self.given);
    buffer_free(&self.pictures);
    return description_deliver(out, result);
}
