/* The tables `sources` and `references`. */
#include "db/objects/sources.h"

#include "db/storage/table.h"

status sources_get(span *out, const pvdb_txn *txn, const manifest_entry *entry)
{
    if (!txn->schema.settings.keep_sources)
        return FAIL(STATUS_NOT_FOUND, "%s keeps no sources", txn->shared->path);
    return table_require(out, txn, TABLE_SOURCES, content_key(&entry->id));
}

status sources_check(const pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes)
{
    if (!txn->schema.settings.keep_sources)
        return STATUS_OK;
    span stored;
    TRY(table_get(&stored, txn, TABLE_REFERENCES, content_key(&entry->id)));
    if (stored.data)
        TRY(table_require(&stored, txn, TABLE_SOURCES, content_key(&entry->id)));
    if (!stored.data && !bytes)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the database keeps sources, and the description has none; describe it again "
                    "with the database's settings");
    if (stored.data && bytes && !span_equal(stored, buffer_span(bytes)))
        return FAIL(STATUS_EXISTS, "'%s' has the same hash as a different file that is stored",
                    entry->name);
    return STATUS_OK;
}

static status count_references(uint64_t *count, const pvdb_txn *txn, span key)
{
    span value;
    TRY(table_get(&value, txn, TABLE_REFERENCES, key));
    reader in = {.rest = value};
    *count = reader_u64(&in);
    return STATUS_OK;
}

status sources_retain(pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes)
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
                : table_put(txn, TABLE_SOURCES, key, buffer_span(bytes)));
    return table_put(txn, TABLE_REFERENCES, key, id_key(&count));
}

status sources_claim(pvdb_txn *txn, const manifest_entry *entry, const buffer *bytes)
{
    if (!txn->schema.settings.keep_sources)
        return STATUS_OK;
    const span key = content_key(&entry->id);
    span stored;
    if (bytes && (table_get(&stored, txn, TABLE_SOURCES, key) != STATUS_OK || !stored.data))
        TRY(table_put(txn, TABLE_SOURCES, key, buffer_span(bytes)));
    uint64_t count;
    TRY(count_references(&count, txn, key));
    count++;
    return table_put(txn, TABLE_REFERENCES, key, id_key(&count));
}

static status release(pvdb_txn *txn, span key)
{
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
    for (uint32_t index = 0; txn->schema.settings.keep_sources && index < from->source_count;
         index++) {
        const manifest_entry entry = manifest_next(&in);
        TRY(release(txn, content_key(&entry.id)));
    }
    return STATUS_OK;
}
