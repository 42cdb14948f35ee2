/* Writing and reading the bytes of an object's record, checking names and attributes against their
 * limits, and hashing a label and tags into the signature that a block holds. */
#include "db/objects/record.h"

#include <jansson.h>
#include <xxhash.h>

/* In the count of tags: the source and the folder follow the metadata. */
enum { HAS_ORIGIN = 1 << 15 };

void record_write(buffer *out, const record *from)
{
    const bool has_origin = *from->attributes.source || *from->attributes.folder;
    buffer_put_u64(out, from->block);
    buffer_put_text(out, from->name);
    buffer_put_text(out, from->attributes.label);
    buffer_put_u16(out, (uint16_t)(from->attributes.tag_count | (has_origin ? HAS_ORIGIN : 0)));
    buffer_put(out, from->attributes.tags.data, from->attributes.tags.size);
    buffer_put_text(out, from->attributes.metadata);
    if (has_origin) {
        buffer_put_text(out, from->attributes.source);
        buffer_put_text(out, from->attributes.folder);
    }
    buffer_put_u8(out, (uint8_t)(from->pivots.size / sizeof(uint16_t)));
    buffer_put(out, from->pivots.data, from->pivots.size);
    buffer_put(out, from->manifest.bytes.data, from->manifest.bytes.size);
}

status record_read(record *out, uint64_t id, span bytes)
{
    reader in = {.rest = bytes};
    attributes *const attached = &out->attributes;
    out->id = id;
    out->bytes = bytes;
    out->block = reader_u64(&in);
    out->name = reader_text(&in);
    attached->label = reader_text(&in);
    const uint32_t count = reader_u16(&in);
    attached->tag_count = count % HAS_ORIGIN;
    attached->tags = in.rest;
    for (uint32_t tag = 0; tag < attached->tag_count; tag++)
        reader_text(&in);
    attached->tags.size -= in.rest.size;
    attached->metadata = reader_text(&in);
    attached->source = count & HAS_ORIGIN ? reader_text(&in) : "";
    attached->folder = count & HAS_ORIGIN ? reader_text(&in) : "";
    out->pivots.size = reader_u8(&in) * sizeof(uint16_t);
    out->pivots.data = reader_take(&in, out->pivots.size);
    if (in.failed)
        return FAIL(STATUS_DAMAGED, "its record is damaged");
    return manifest_read(&out->manifest, in.rest);
}

static status check_length(const char *text, const char *what, size_t limit)
{
    if (strnlen(text, limit + 1) > limit)
        return FAIL(STATUS_LIMIT, "the %s '%.40s...' is longer than the limit of %zu bytes", what,
                    text, limit);
    return STATUS_OK;
}

status name_check(const char *name)
{
    if (!name || !*name)
        return FAIL(STATUS_INVALID, "an object's name cannot be empty");
    return check_length(name, "name", PVDB_MAX_NAME);
}

static status check_metadata(const char *text)
{
    TRY(check_length(text, "metadata", PVDB_MAX_METADATA));
    json_error_t fault = {0};
    json_t *const value =
        json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    if (!value && (!*fault.text || json_error_code(&fault) == json_error_out_of_memory))
        return FAIL_MEMORY();
    if (!value)
        return FAIL(STATUS_INVALID, "the metadata is not JSON: %s, at line %d, column %d",
                    fault.text, fault.line, fault.column);
    json_decref(value);
    return STATUS_OK;
}

static status update_tags(attributes *self, buffer *tags, const pvdb_attributes *given)
{
    if (given->tag_count > PVDB_MAX_TAGS)
        return FAIL(STATUS_LIMIT, "%zu tags were given, and the limit is %d", given->tag_count,
                    PVDB_MAX_TAGS);
    self->tag_count = 0;
    self->tags = (span){0};
    for (size_t index = 0; index < given->tag_count; index++) {
        const char *const tag = given->tags[index];
        if (!tag || !*tag)
            return FAIL(STATUS_INVALID, "a tag cannot be empty");
        TRY(check_length(tag, "tag", PVDB_MAX_LABEL));
        if (attributes_have_tag(self, tag))
            continue;
        buffer_put_text(tags, tag);
        TRY(buffer_status(tags));
        self->tags = buffer_span(tags);
        self->tag_count++;
    }
    return STATUS_OK;
}

static status update_text(const char **own, const char *given, const char *what, size_t most)
{
    if (given) {
        TRY(check_length(given, what, most));
        *own = given;
    }
    return STATUS_OK;
}

status attributes_update(attributes *self, buffer *tags, const pvdb_attributes *given)
{
    TRY(update_text(&self->label, given->label, "label", PVDB_MAX_LABEL));
    TRY(update_text(&self->source, given->source, "source", PVDB_MAX_NAME));
    TRY(update_text(&self->folder, given->folder, "folder", PVDB_MAX_NAME));
    if (given->metadata) {
        if (*given->metadata)
            TRY(check_metadata(given->metadata));
        self->metadata = given->metadata;
    }
    return given->tags ? update_tags(self, tags, given) : STATUS_OK;
}

bool attributes_equal(const attributes *a, const attributes *b)
{
    return strcmp(a->label, b->label) == 0 && strcmp(a->metadata, b->metadata) == 0 &&
           span_equal(a->tags, b->tags);
}

bool attributes_have_tag(const attributes *from, const char *tag)
{
    for (reader in = {.rest = from->tags}; in.rest.size;)
        if (strcmp(reader_text(&in), tag) == 0)
            return true;
    return false;
}

uint64_t signature_of_label(const char *label)
{
    if (!*label)
        return 0;
    return (XXH3_64bits(label, strlen(label)) & SIGNATURE_LABEL_MASK) | SIGNATURE_LABELLED;
}

uint64_t signature_of_tag(const char *tag)
{
    enum { FIRST_BIT = 24, BITS = 40, BITS_SET = 3 };
    uint64_t hash = XXH3_64bits(tag, strlen(tag)), signature = 0;
    for (uint32_t set = 0; set < BITS_SET; set++, hash /= BITS)
        signature |= UINT64_C(1) << (FIRST_BIT + hash % BITS);
    return signature;
}

uint64_t attributes_signature(const attributes *from)
{
    uint64_t signature = signature_of_label(from->label);
    for (reader in = {.rest = from->tags}; in.rest.size;)
        signature |= signature_of_tag(reader_text(&in));
    return signature;
}
