/* Storing the files that objects were made from in the table `sources`, compressed where that pays,
 * and counting in `references` how often each is used. A file goes with its last reference. */
#include "db/objects/sources.h"

#include "db/objects/source_codec.h"
#include "db/storage/table.h"

status sources_load(span *out, buffer *space, const pvdb_txn *txn, const manifest_entry *entry)
{
    if (!txn->schema.settings.keep_sources)
        return FAIL(STATUS_NOT_FOUND, "%s keeps no sources", txn->shared->path);
    TRY(table_require(out, txn, TABLE_SOURCES, content_key(&entry->id)));
    return source_unpack(out, space, content_key(&entry->id), *out);
}

status sources_get(span *out, const pvdb_txn *txn, const manifest_entry *entry)
{
    buffer space = {0};
    const status result = sources_load(out, &space, txn, entry);
    if (result == STATUS_OK && space.data)
        return txn_hold(txn, &space);
    buffer_free(&space);
    return result;
}

/* Whether it is stored is asked of `references`: a miss in `sources` would verify two files. */
status sources_check(const pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes)
{
    if (!txn->schema.settings.keep_sources)
        return STATUS_OK;
    span stored;
    TRY(table_get(&stored, txn, TABLE_REFERENCES, content_key(&entry->id)));
    if (!stored.data && !bytes)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the database keeps sources, and the description has none; describe it again "
                    "with the database's settings");
    if (!stored.data)
        return STATUS_OK;
    buffer space = {0};
    status result = sources_load(&stored, &space, txn, entry);
    if (result == STATUS_OK && bytes && !span_equal(stored, buffer_span(bytes)))
        result = FAIL(STATUS_EXISTS, "'%s' has the same hash as a different file that is stored",
                      entry->name);
    buffer_free(&space);
    return result;
}

static status store(pvdb_txn *txn, table_writer *write, span key, span bytes, const buffer *packed)
{
    buffer own = {0};
    status result = packed ? STATUS_OK : source_pack(&own, key, bytes);
    packed = packed ? packed : &own;
    if (result == STATUS_OK)
        result = write(txn, TABLE_SOURCES, key, packed->size ? buffer_span(packed) : bytes);
    buffer_free(&own);
    return result;
}

status sources_append(pvdb_txn *txn, span key, span bytes)
{
    return store(txn, table_append, key, bytes, NULL);
}

static status count_references(uint64_t *count, const pvdb_txn *txn, span key)
{
    span value;
    TRY(table_get(&value, txn, TABLE_REFERENCES, key));
    reader in = {.rest = value};
    *count = reader_u64(&in);
    return STATUS_OK;
}

status sources_retain(pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes,
                      const buffer *packed)
{
    if (!txn->schema.settings.keep_sources)
        return STATUS_OK;
    const span key = content_key(&entry->id);
    uint64_t count;
    TRY(count_references(&count, txn, key));
    if (count == 0 && !bytes)
        return table_damaged(txn, TABLE_REFERENCES);
    /* Two sources of one object may collide with each other, which only shows now. */
    TRY(count++ ? sources_check(txn, entry, bytes)
                : store(txn, table_put, key, buffer_span(bytes), packed));
    return table_put(txn, TABLE_REFERENCES, key, id_key(&count));
}

status sources_claim(pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes)
{
    if (!txn->schema.settings.keep_sources)
        return STATUS_OK;
    const span key = content_key(&entry->id);
    span stored;
    if (bytes && table_require(&stored, txn, TABLE_SOURCES, key) != STATUS_OK)
        TRY(store(txn, table_put, key, buffer_span(bytes), NULL));
    uint64_t count;
    TRY(count_references(&count, txn, key));
    count++;
    return table_put(txn, TABLE_REFERENCES, key, id_key(&count));
}

status sources_release(pvdb_txn *txn, const manifest_entry *entry)
{
    if (!txn->schema.settings.keep_sources)
        return STATUS_OK;
    const span key = content_key(&entry->id);
    uint64_t count;
    TRY(count_references(&count, txn, key));
    if (count == 0)
        return table_damaged(txn, TABLE_REFERENCES);
    if (--count > 0)
        return table_put(txn, TABLE_REFERENCES, key, id_key(&count));
    TRY(table_delete(txn, TABLE_REFERENCES, key));
    TRY(table_delete(txn, TABLE_STAGED, key));
    return table_delete(txn, TABLE_SOURCES, key);
}

status sources_release_all(pvdb_txn *txn, const manifest *from)
{
    reader in = {.rest = from->entries};
    for (uint32_t index = 0; index < from->source_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        TRY(sources_release(txn, &entry));
    }
    return STATUS_OK;
}
