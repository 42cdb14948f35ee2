/* Storing and fetching the keypoints of views. */
#include "db/identify/keypoint_table.h"

#include "db/describe/description.h"
#include "db/objects/sources.h"
#include "db/storage/table.h"

#include <stdlib.h>

/* Big-endian, so that a new object's records come last. */
typedef struct __attribute__((packed)) {
    uint64_t id;
    uint16_t view;
} view_key;

static span key_of(view_key *room, uint64_t id, uint32_t view)
{
    *room = (view_key){__builtin_bswap64(id), __builtin_bswap16((uint16_t)view)};
    return (span){(const uint8_t *)room, sizeof *room};
}

/* A description of format 1 could not have them, so it is taken as it is. */
status keypoint_table_check_given(const pvdb_txn *txn, const pvdb_description *given)
{
    const stored_settings *const stored = &txn->schema.settings;
    if (keypoints_kept(stored, given->manifest.kind) && !stored->keep_sources &&
        given->settings.keypoints == KEYPOINTS_NONE)
        return FAIL(STATUS_INCOMPATIBLE, "the description has no keypoints; describe it again for "
                                         "adding, with the database's settings");
    return STATUS_OK;
}

/* A view whose keypoints are at hand. */
typedef struct {
    pvdb_content_id content;
    span string;
} known_view;

static int compare_contents(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(pvdb_content_id));
}

/* Lists the views of a manifest from `first` on, whose keypoints are `strings`. */
static void list_known(buffer *out, const manifest *listed, uint32_t first, span strings)
{
    reader entries = {.rest = listed->entries}, in = {.rest = strings};
    for (uint32_t view = 0; view < listed->view_count && in.rest.size > 0; view++) {
        const pvdb_content_id content = manifest_next(&entries).id;
        if (view >= first)
            buffer_put(out, &(known_view){content, reader_sized(&in)}, sizeof(known_view));
    }
}

static status extract_from_source(buffer *out, const pvdb_txn *txn, const manifest_entry *entry,
                                  framing frame)
{
    span file;
    buffer unpacked = {0};
    image picture = {0};
    status result = sources_load(&file, &unpacked, txn, entry);
    if (result == STATUS_OK)
        result = image_decode_for_view(&picture, file, frame);
    if (result == STATUS_OK)
        result = keypoints_extract(out, &picture, false);
    buffer_free(&unpacked);
    image_free(&picture);
    return result;
}

static status put_view(pvdb_txn *txn, span key, const manifest_entry *entry, const buffer *known)
{
    const stored_settings *const settings = &txn->schema.settings;
    const known_view *const found =
        known->size ? bsearch(&entry->id, known->data, known->size / sizeof *found, sizeof *found,
                              compare_contents)
                    : NULL;
    span string = found ? found->string : (span){0};
    buffer fresh = {0};
    status result = STATUS_OK;
    if (string.size == 0 && settings->keep_sources) {
        result = extract_from_source(&fresh, txn, entry, settings->frame);
        string = buffer_span(&fresh);
    }
    keypoints own;
    if (result == STATUS_OK)
        result = keypoints_read(&own, string);
    if (result == STATUS_OK)
        result = table_put(txn, TABLE_KEYPOINTS, key, own.stored);
    buffer_free(&fresh);
    return result;
}

static uint32_t count_shared_views(const manifest *a, const manifest *b)
{
    reader first = {.rest = a->entries}, second = {.rest = b->entries};
    uint32_t count = 0;
    for (; count < MIN(a->view_count, b->view_count); count++) {
        const pvdb_content_id one = manifest_next(&first).id, other = manifest_next(&second).id;
        if (compare_contents(&one, &other) != 0)
            break;
    }
    return count;
}

typedef struct {
    uint32_t unchanged;
    buffer old_strings, known;
} revision;

static status revise(revision *self, pvdb_txn *txn, const record *before,
                     const secondary_entry *entry)
{
    const record *const object = entry->object;
    const bool wanted = keypoints_kept(&txn->schema.settings, object->manifest.kind);
    if (before && keypoints_kept(&txn->schema.settings, before->manifest.kind)) {
        self->unchanged = wanted ? count_shared_views(&before->manifest, &object->manifest) : 0;
        /* Old records only save work, so one that is damaged does not stop their replacement. */
        const status result =
            keypoint_table_get(&self->old_strings, txn, before->id, self->unchanged,
                               before->manifest.view_count - self->unchanged);
        TRY(result == STATUS_DAMAGED ? STATUS_OK : result);
        list_known(&self->known, &before->manifest, self->unchanged,
                   buffer_span(&self->old_strings));
        TRY(keypoint_table_remove(txn, before, self->unchanged));
    }
    if (!wanted)
        return STATUS_OK;
    if (entry->given)
        list_known(&self->known, &entry->given->manifest, 0,
                   buffer_span(&entry->given->keypoint_bytes));
    TRY(buffer_status(&self->known));
    if (self->known.size > 0)
        qsort(self->known.data, self->known.size / sizeof(known_view), sizeof(known_view),
              compare_contents);
    reader entries = {.rest = object->manifest.entries};
    for (uint32_t view = 0; view < object->manifest.view_count; view++) {
        const manifest_entry listed = manifest_next(&entries);
        view_key key;
        if (view >= self->unchanged)
            TRY(put_view(txn, key_of(&key, object->id, view), &listed, &self->known));
    }
    return STATUS_OK;
}

status keypoint_table_store(uint32_t *unchanged, pvdb_txn *txn, const record *before,
                            const secondary_entry *entry)
{
    revision self = {0};
    const status result = revise(&self, txn, before, entry);
    *unchanged = self.unchanged;
    buffer_free(&self.old_strings);
    buffer_free(&self.known);
    return result;
}

status keypoint_table_remove(pvdb_txn *txn, const record *object, uint32_t first)
{
    view_key key;
    for (uint32_t view = first; view < object->manifest.view_count; view++)
        TRY(table_delete(txn, TABLE_KEYPOINTS, key_of(&key, object->id, view)));
    return STATUS_OK;
}

status keypoint_table_get(buffer *strings, const pvdb_txn *txn, uint64_t id, uint32_t first,
                          uint32_t count)
{
    for (uint32_t view = first; view < first + count; view++) {
        view_key key;
        span string;
        TRY(table_require(&string, txn, TABLE_KEYPOINTS, key_of(&key, id, view)));
        buffer_put_sized(strings, string);
    }
    return buffer_status(strings);
}

/* A picture that is damaged, or that only an older decoder took, keeps no object from being
 * reindexed. Its view gets no keypoints. */
static status extract_all(pvdb_description *renewed, const pvdb_txn *from)
{
    reader entries = {.rest = renewed->manifest.entries};
    for (uint32_t view = 0; view < renewed->manifest.view_count; view++) {
        const manifest_entry entry = manifest_next(&entries);
        buffer string = {0};
        const status result = extract_from_source(&string, from, &entry, renewed->settings.frame);
        buffer_put_sized(&renewed->keypoint_bytes, buffer_span(&string));
        buffer_free(&string);
        if (result != STATUS_OK && result != STATUS_BAD_INPUT && result != STATUS_DAMAGED)
            return FAIL_WITHIN(result, "source '%s'", entry.name);
    }
    return buffer_status(&renewed->keypoint_bytes);
}

status keypoint_table_renew(pvdb_description *renewed, const pvdb_txn *from, uint64_t id,
                            span exported)
{
    if (!keypoints_kept(&renewed->settings, renewed->manifest.kind))
        return STATUS_OK;
    buffer *const strings = &renewed->keypoint_bytes;
    const uint32_t count = renewed->manifest.view_count;
    const bool had_them = from->schema.settings.keypoints == KEYPOINTS_KEPT;
    buffer_put(strings, exported.data, exported.size);
    status result = buffer_status(strings);
    if (exported.size == 0)
        result = had_them ? keypoint_table_get(strings, from, id, 0, count) : STATUS_INCOMPATIBLE;
    if (result == STATUS_OK)
        result = description_check_keypoints(buffer_span(strings), count);
    if (result != STATUS_DAMAGED && result != STATUS_INCOMPATIBLE)
        return result;
    if (!renewed->settings.keep_sources)
        return FAIL(result, "its keypoints must be computed from its sources, and the database "
                            "keeps none; add the objects to a new database");
    strings->size = 0;
    return extract_all(renewed, from);
}

status keypoint_table_read(keypoints *out, const pvdb_txn *txn, uint64_t id, uint32_t view)
{
    view_key key;
    span string;
    TRY(table_require(&string, txn, TABLE_KEYPOINTS, key_of(&key, id, view)));
    return keypoints_read(out, string);
}
