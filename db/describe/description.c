/* Building descriptions, and looking into them. */
#include "db/describe/description.h"

#include "db/describe/vectors.h"
#include "db/parts/body_records.h"
#include "descriptors/keypoints/keypoints.h"

#include <stdlib.h>

status description_start(pvdb_description **out, const stored_settings *how, pvdb_kind kind)
{
    pvdb_description *const self = *out = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY();
    self->settings = *how;
    settings_layout(&self->layout, how, kind);
    self->features.layout = &self->layout;
    return STATUS_OK;
}

status description_hold_sources(pvdb_description *self, uint32_t count)
{
    self->sources = calloc(count, sizeof *self->sources);
    if (!self->sources)
        return FAIL_MEMORY();
    self->source_room = count;
    return STATUS_OK;
}

status description_seal(pvdb_description *self)
{
    TRY(buffer_status(&self->manifest_bytes));
    TRY(buffer_status(&self->view_bytes));
    TRY(buffer_status(&self->shape_bytes));
    TRY(buffer_status(&self->keypoint_bytes));
    TRY(manifest_read(&self->manifest, buffer_span(&self->manifest_bytes)));
    if (self->view_bytes.size == 0)
        return STATUS_OK;
    TRY(features_read_views(&self->features, buffer_span(&self->view_bytes)));
    TRY(features_read_shape(&self->features, buffer_span(&self->shape_bytes)));
    TRY(body_records_read(&(body_records){0}, &self->features));
    if (self->features.view_count != self->manifest.view_count)
        return FAIL(STATUS_DAMAGED, "its descriptors and its views differ in number");
    return features_check_numbers(&self->features);
}

typedef struct {
    const pvdb_description *description;
    const span *pictures;
} picture_source;

static status picture_of_view(image *out, const void *context, uint32_t number)
{
    const picture_source *const from = context;
    const buffer *const own = description_source(from->description, number);
    if (!from->pictures && !own)
        return FAIL(STATUS_INCOMPATIBLE, "selection by css needs the views' sources");
    return image_view_of_file(out, from->pictures ? from->pictures[number] : buffer_span(own),
                              from->description->settings.frame);
}

status description_select(pvdb_description *self, span views, const span *pictures)
{
    const view_list list = {&self->layout, views.data,
                            (uint32_t)(views.size / self->layout.view_size)};
    const picture_source source = {self, pictures};
    const bool traceable = layout_sketched(&self->layout) || self->settings.select != SELECT_CSS;
    const selection how = {traceable ? self->settings.select : SELECT_PIVOT, self->settings.pivots,
                           picture_of_view, &source};
    pivot_set pivots;
    TRY(vectors_identify(self, views));
    TRY(select_pivots(&pivots, list, &how));
    TRY(features_write_views(&self->view_bytes, list, &pivots));
    return description_seal(self);
}

status description_finish(pvdb_description *self, span views, bool content_only)
{
    if (!content_only)
        return description_select(self, views, NULL);
    TRY(vectors_identify(self, views));
    return description_seal(self);
}

status description_deliver(pvdb_description **self, status result)
{
    if (result != STATUS_OK) {
        pvdb_description_free(*self);
        *self = NULL;
    }
    return result;
}

status description_check_keypoints(span strings, uint32_t view_count)
{
    reader in = {.rest = strings};
    for (uint32_t view = 0; view < view_count; view++)
        TRY(keypoints_read(&(keypoints){0}, reader_sized(&in)));
    if (in.failed || in.rest.size > 0)
        return FAIL(STATUS_DAMAGED, "its keypoints and its views differ in number");
    return STATUS_OK;
}

size_t description_size(const pvdb_description *self)
{
    size_t size = sizeof *self + self->manifest_bytes.capacity + self->view_bytes.capacity +
                  self->shape_bytes.capacity + self->keypoint_bytes.capacity;
    for (uint32_t index = 0; index < self->source_room; index++)
        size += self->sources[index].capacity;
    return size;
}

void pvdb_description_free(pvdb_description *description)
{
    if (!description)
        return;
    for (uint32_t index = 0; index < description->source_room; index++)
        buffer_free(&description->sources[index]);
    buffer_free(&description->manifest_bytes);
    buffer_free(&description->view_bytes);
    buffer_free(&description->shape_bytes);
    buffer_free(&description->keypoint_bytes);
    free(description->sources);
    free(description->origin);
    free(description);
}

pvdb_kind pvdb_description_kind(const pvdb_description *description)
{
    return description->manifest.kind;
}

uint32_t pvdb_description_views(const pvdb_description *description)
{
    return description->manifest.view_count;
}

bool pvdb_description_is_cluttered(const pvdb_description *description)
{
    return description->cluttered;
}

static status check_view(const pvdb_description *description, uint32_t view)
{
    if (view >= description->manifest.view_count)
        return FAIL(STATUS_NOT_FOUND, "there is no view %u among %u", view,
                    description->manifest.view_count);
    return STATUS_OK;
}

pvdb_status pvdb_description_values(int32_t out[PVDB_MAX_VALUES], size_t *count,
                                    const pvdb_description *description, uint32_t view,
                                    const char *name)
{
    const feature_layout *const layout = &description->layout;
    const uint32_t id = descriptor_list_find(&layout->list, name, strlen(name));
    *count = 0;
    TRY(check_view(description, view));
    if (id == DESCRIPTOR_NONE && !descriptor_type_find(name, strlen(name)))
        return settings_find(&(uint32_t){0}, &description->settings, name, strlen(name));
    if (layout->vectors >> id & 1)
        return FAIL(STATUS_INVALID, "%s is a vector, whose values are floats", name);
    if (!(layout->views >> id & 1))
        return FAIL(STATUS_NOT_FOUND, "the description's views have no descriptor %s", name);
    const features *const own = &description->features;
    layout_type(layout, id)
        ->view->values(out, features_view(own, features_place(own, view)) + layout->offset[id]);
    *count = layout_type(layout, id)->view->value_count;
    return STATUS_OK;
}

pvdb_status pvdb_description_source(pvdb_bytes *out, const pvdb_description *description,
                                    uint32_t view)
{
    *out = (pvdb_bytes){0};
    TRY(check_view(description, view));
    const buffer *const source = description_source(description, view);
    if (!source)
        return FAIL(STATUS_NOT_FOUND, "the description holds no sources");
    *out = (pvdb_bytes){source->data, source->size};
    return STATUS_OK;
}
