/* Making the description that is stored from the one that was given, when the two differ: views are
 * appended or removed, or the database has fewer descriptors or selects its pivots otherwise. */
#include "db/objects/change.h"

#include "db/describe/vectors.h"
#include "db/objects/catalogue.h"
#include "db/objects/sources.h"
#include "db/parts/body_records.h"

typedef struct {
    pvdb_description *out;
    const pvdb_txn *txn;
    features stored; /* of the object as it is */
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

static status take_stored(merge *self, const change *plan)
{
    const record *const object = &plan->before;
    const size_t view_size = self->out->layout.view_size;
    TRY(features_fetch(&self->stored, self->txn, object->id, object->manifest.kind));
    TRY(features_list_views(&self->views, &self->stored, &self->out->layout));
    reader in = {.rest = object->manifest.entries};
    for (uint32_t index = 0; index < object->manifest.view_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        if (index + 1 == plan->dropped) {
            uint8_t *const view = self->views.data + index * view_size;
            self->views.size -= view_size;
            memmove(view, view + view_size, self->views.size - index * view_size);
            continue;
        }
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
    body_records bodies;
    TRY(body_records_read(&bodies, &given->features));
    TRY(body_records_copy(&self->out->shape_bytes, target, &bodies));
    return buffer_status(&self->views);
}

/* Other pivots would change the whole record, so an object of many views selects them again only
 * when its count of views passes one of eight steps in each doubling. */
static bool keeps_pivots(const record *before, const manifest *after)
{
    return catalogue_is_growing(before, after) &&
           (before->manifest.view_count ^ after->view_count) <
               1U << (28 - __builtin_clz(before->manifest.view_count));
}

static status run(merge *self, const change *plan)
{
    const manifest *const like = plan->given ? &plan->given->manifest : &plan->before.manifest;
    const bool keeping = plan->what == PVDB_APPENDED || plan->dropped;
    manifest head = *like;
    head.view_count =
        plan->fresh_count + (keeping ? plan->before.manifest.view_count : 0) - (plan->dropped > 0);
    if (like->source_count)
        head.source_count = head.view_count + like->source_count - like->view_count;
    manifest_begin(&self->out->manifest_bytes, &head);
    if (keeping)
        TRY(take_stored(self, plan));
    if (plan->given)
        TRY(take_given(self, plan));
    const span views = buffer_span(&self->views);
    if (!keeping || !keeps_pivots(&plan->before, &head))
        return description_select(self->out, views, (const span *)self->pictures.data);
    TRY(vectors_identify(self->out, views));
    return change_keep_pivots(self->out, views, &self->stored);
}

status change_keep_pivots(pvdb_description *out, span views, const features *old)
{
    pivot_set pivots = {.count = old->pivot_count};
    memcpy(pivots.numbers, old->numbers, pivots.count * sizeof *pivots.numbers);
    const view_list list = {&out->layout, views.data,
                            (uint32_t)(views.size / out->layout.view_size)};
    TRY(features_write_views(&out->view_bytes, list, &pivots));
    return description_seal(out);
}

status change_conform(const pvdb_description **out, pvdb_description **made, const pvdb_txn *txn,
                      const change *plan)
{
    const stored_settings *const stored = &txn->schema.settings;
    const pvdb_description *const given = plan->given;
    *out = given;
    *made = NULL;
    if (given && plan->what != PVDB_APPENDED && settings_same_features(&given->settings, stored))
        return STATUS_OK;
    TRY(description_start(made, stored, given ? given->manifest.kind : plan->before.manifest.kind));
    *out = *made;
    merge self = {.out = *made, .txn = txn};
    const status result = run(&self, plan);
    buffer_free(&self.views);
    buffer_free(&self.given);
    buffer_free(&self.pictures);
    return description_deliver(made, result);
}
