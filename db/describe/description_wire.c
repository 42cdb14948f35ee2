/* Descriptions as bytes that can travel:
 *
 *     "pvdesc", u16 format, the settings, the origin, u8 whether there are sources,
 *     then each with a u32 size: the manifest, the record of the views, the shape, each source,
 *     and if it has keypoints those of each view
 *
 * Exact search relies on the distances to the pivots, and storage on the sources' ids, so decoding
 * works both out again instead of believing them. */
#include "db/describe/description.h"
#include "db/identify/keypoint_table.h"

static const char magic[6] = {'p', 'v', 'd', 'e', 's', 'c'};

pvdb_status pvdb_description_encode(pvdb_bytes *out, const pvdb_description *description,
                                    bool with_sources)
{
    buffer bytes = {0};
    *out = (pvdb_bytes){0};
    with_sources = with_sources && description->sources;
    buffer_put(&bytes, magic, sizeof magic);
    buffer_put_u16(&bytes, FORMAT_VERSION);
    settings_write(&bytes, &description->settings);
    buffer_put_text(&bytes, description->origin);
    buffer_put_u8(&bytes, with_sources);
    buffer_put_sized(&bytes, buffer_span(&description->manifest_bytes));
    buffer_put_sized(&bytes, buffer_span(&description->view_bytes));
    buffer_put_sized(&bytes, buffer_span(&description->shape_bytes));
    for (uint32_t index = 0; with_sources && index < description->manifest.source_count; index++)
        buffer_put_sized(&bytes, buffer_span(&description->sources[index]));
    buffer_put(&bytes, description->keypoint_bytes.data, description->keypoint_bytes.size);
    if (bytes.failed) {
        buffer_free(&bytes);
        return FAIL_MEMORY();
    }
    *out = (pvdb_bytes){bytes.data, bytes.size};
    return STATUS_OK;
}

static status rebuild_views(buffer *out, const feature_layout *layout, span bytes)
{
    features given = {.layout = layout};
    TRY(features_read_views(&given, bytes));
    pivot_set pivots = {.count = given.pivot_count};
    memcpy(pivots.numbers, given.numbers, pivots.count * sizeof *pivots.numbers);
    buffer views = {0};
    status result = features_list_views(&views, &given, layout);
    if (result == STATUS_OK)
        result =
            features_write_views(out, (view_list){layout, views.data, given.view_count}, &pivots);
    buffer_free(&views);
    return result;
}

static status read_sources(pvdb_description *self, reader *in)
{
    TRY(description_hold_sources(self, self->manifest.source_count));
    reader entries = {.rest = self->manifest.entries};
    for (uint32_t index = 0; index < self->manifest.source_count; index++) {
        const span source = reader_sized(in);
        const pvdb_content_id id = content_id_of(source);
        const manifest_entry entry = manifest_next(&entries);
        if (in->failed || source.size > PVDB_MAX_FILE || memcmp(&id, &entry.id, sizeof id) != 0)
            return FAIL(STATUS_DAMAGED, "the source '%s' is cut short or changed", entry.name);
        buffer_put(&self->sources[index], source.data, source.size);
        TRY(buffer_status(&self->sources[index]));
    }
    return STATUS_OK;
}

static status decode(pvdb_description **out, reader *in)
{
    const uint8_t *const head = reader_take(in, sizeof magic);
    if (!head || memcmp(head, magic, sizeof magic) != 0)
        return FAIL(STATUS_DAMAGED, "these bytes are not one");
    if (reader_u16(in) - 1U >= FORMAT_VERSION)
        return FAIL(STATUS_INCOMPATIBLE, "it comes from another version of pivotdb");
    stored_settings how;
    TRY(settings_read(&how, in));
    TRY(settings_check_current(&how));
    const char *const origin = reader_text(in);
    const bool with_sources = reader_u8(in);
    const span listed = reader_sized(in), views = reader_sized(in), shape = reader_sized(in);
    if (in->failed)
        return FAIL(STATUS_DAMAGED, "it is cut short");
    manifest sources;
    TRY(manifest_read(&sources, listed));
    TRY(manifest_check(&sources));
    TRY(description_start(out, &how, sources.kind));
    pvdb_description *const self = *out;
    if (!self->layout.views)
        return FAIL(STATUS_DAMAGED, "it has no descriptors");
    if (*origin && !(self->origin = strdup(origin)))
        return FAIL_MEMORY();
    buffer_put(&self->manifest_bytes, listed.data, listed.size);
    buffer_put(&self->shape_bytes, shape.data, shape.size);
    TRY(rebuild_views(&self->view_bytes, &self->layout, views));
    TRY(description_seal(self));
    if (with_sources && sources.source_count)
        TRY(read_sources(self, in));
    if (!keypoints_kept(&how, sources.kind))
        return in->rest.size ? FAIL(STATUS_DAMAGED, "other bytes follow it") : STATUS_OK;
    TRY(description_check_keypoints(in->rest, sources.view_count));
    buffer_put(&self->keypoint_bytes, in->rest.data, in->rest.size);
    return buffer_status(&self->keypoint_bytes);
}

pvdb_status pvdb_description_decode(pvdb_description **out, pvdb_bytes encoded)
{
    reader in = {.rest = {encoded.data, encoded.size}};
    *out = NULL;
    const status result = description_deliver(out, decode(out, &in));
    if (result == STATUS_OK)
        return result;
    return FAIL_WITHIN(result == STATUS_DAMAGED ? STATUS_BAD_INPUT : result,
                       "cannot decode the description");
}
