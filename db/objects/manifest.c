/* The stored form of a manifest: u16 views, u16 sources, the facts of a mesh (which is what has
 * more sources than views), then an id and a name for each source. */
#include "db/objects/manifest.h"

#include <xxhash.h>

_Static_assert(sizeof(model_facts) == 56, "the facts are stored as they are");

pvdb_content_id content_id_of(span bytes)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, hash);
    pvdb_content_id id;
    memcpy(id.bytes, canonical.digest, sizeof id.bytes);
    return id;
}

void manifest_begin(buffer *out, uint32_t view_count, uint32_t source_count,
                    const model_facts *facts)
{
    buffer_put_u16(out, (uint16_t)view_count);
    buffer_put_u16(out, (uint16_t)source_count);
    if (facts)
        buffer_put(out, facts, sizeof *facts);
}

void manifest_put(buffer *out, const manifest_entry *entry)
{
    buffer_put(out, entry->id.bytes, sizeof entry->id.bytes);
    buffer_put_text(out, entry->name);
}

status manifest_read(manifest *out, span bytes)
{
    reader in = {.rest = bytes};
    *out = (manifest){.bytes = bytes};
    out->view_count = reader_u16(&in);
    out->source_count = reader_u16(&in);
    out->kind = out->source_count > out->view_count ? PVDB_KIND_MESH : PVDB_KIND_PHOTO;
    if (out->kind == PVDB_KIND_MESH)
        reader_copy(&in, &out->facts, sizeof out->facts);
    out->entries = in.rest;
    if (in.failed || out->view_count > PVDB_MAX_VIEWS || out->source_count - out->view_count > 2)
        return FAIL(STATUS_DAMAGED, "the list of its sources is damaged");
    return STATUS_OK;
}

status manifest_check(const manifest *from)
{
    reader in = {.rest = from->entries};
    for (uint32_t index = 0; index < from->source_count; index++) {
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
    uint64_t sums[2] = {0};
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
