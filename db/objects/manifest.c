/* The stored form of a manifest:
 *
 *     u16 views, u16 sources + HAS_KIND, u8 kind, u8 whether the id of the vectors follows,
 *     that id, the facts of a mesh, then an id and a name for each entry
 *
 * Format 1 has no HAS_KIND, nor what follows it up to the facts. There, a mesh is what has more
 * sources than views. */
#include "db/objects/manifest.h"

#include <xxhash.h>

enum { HAS_KIND = 1 << 15, AT_VECTORS = 5 };

_Static_assert(sizeof(mesh_facts) == 56, "the facts are stored as they are");

pvdb_content_id content_id_of(span bytes)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, hash);
    pvdb_content_id id;
    memcpy(id.bytes, canonical.digest, sizeof id.bytes);
    return id;
}

void manifest_begin(buffer *out, const manifest *head)
{
    buffer_put_u16(out, (uint16_t)head->view_count);
    buffer_put_u16(out, (uint16_t)(head->source_count | HAS_KIND));
    buffer_put_u8(out, (uint8_t)head->kind);
    buffer_put_u8(out, false);
    if (head->kind == PVDB_KIND_MESH)
        buffer_put(out, &head->facts, sizeof head->facts);
}

void manifest_set_vectors(buffer *bytes, const pvdb_content_id *id)
{
    if (bytes->failed || (!bytes->data[AT_VECTORS] && !buffer_extend(bytes, sizeof *id)))
        return;
    uint8_t *const place = bytes->data + AT_VECTORS + 1;
    if (!bytes->data[AT_VECTORS])
        memmove(place + sizeof *id, place, bytes->size - (AT_VECTORS + 1) - sizeof *id);
    bytes->data[AT_VECTORS] = true;
    memcpy(place, id, sizeof *id);
}

void manifest_put(buffer *out, const manifest_entry *entry)
{
    buffer_put(out, entry->id.bytes, sizeof entry->id.bytes);
    buffer_put_text(out, entry->name);
}

static bool counts_suit_kind(const manifest *from)
{
    const uint32_t extra = from->source_count - from->view_count;
    return from->kind == PVDB_KIND_MESH    ? extra == 1 || extra == 2
           : from->kind == PVDB_KIND_PHOTO ? extra == 0
                                           : from->kind == PVDB_KIND_VECTORS && !from->source_count;
}

status manifest_read(manifest *out, span bytes)
{
    reader in = {.rest = bytes};
    *out = (manifest){.bytes = bytes};
    out->view_count = reader_u16(&in);
    out->source_count = reader_u16(&in);
    if (out->source_count & HAS_KIND) {
        out->source_count -= HAS_KIND;
        out->kind = (pvdb_kind)reader_u8(&in);
        if (reader_u8(&in))
            reader_copy(&in, &out->vectors, sizeof out->vectors);
    } else {
        out->of_format_1 = true;
        out->kind = out->source_count > out->view_count ? PVDB_KIND_MESH : PVDB_KIND_PHOTO;
    }
    if (out->kind == PVDB_KIND_MESH)
        reader_copy(&in, &out->facts, sizeof out->facts);
    out->entry_count = MAX(out->view_count, out->source_count);
    out->entries = in.rest;
    if (in.failed || out->view_count > PVDB_MAX_VIEWS || !counts_suit_kind(out))
        return FAIL(STATUS_DAMAGED, "the list of its sources is damaged");
    return STATUS_OK;
}

status manifest_check(const manifest *from)
{
    reader in = {.rest = from->entries};
    for (uint32_t index = 0; index < from->entry_count; index++) {
        const size_t length = strlen(manifest_next(&in).name);
        in.failed |= length > PVDB_MAX_NAME;
    }
    if (in.failed || in.rest.size || from->view_count == 0)
        return FAIL(STATUS_DAMAGED, "the list of its sources is damaged");
    return STATUS_OK;
}

manifest_entry manifest_next(reader *in)
{
    manifest_entry entry;
    reader_copy(in, entry.id.bytes, sizeof entry.id.bytes);
    entry.name = reader_text(in);
    return entry;
}

manifest_entry manifest_at(const manifest *from, uint32_t index)
{
    reader in = {.rest = from->entries};
    for (; index > 0; index--)
        manifest_next(&in);
    return manifest_next(&in);
}

/* Renders are left out: they follow from the triangles. */
pvdb_content_id manifest_content(const manifest *from)
{
    uint64_t sums[2];
    memcpy(sums, &from->vectors, sizeof sums);
    reader in = {.rest = from->entries};
    for (uint32_t index = 0; index < from->source_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        if (from->kind == PVDB_KIND_PHOTO || index >= from->view_count) {
            sums[0] += load_u64(entry.id.bytes);
            sums[1] += load_u64(entry.id.bytes + sizeof *sums);
        }
    }
    return content_id_of((span){(const uint8_t *)sums, sizeof sums});
}
