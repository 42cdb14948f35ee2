/* The catalogue: each object's record in the table `objects`, under its id, and the two tables that
 * find an id by name and by content. Every change of a record goes through here, which keeps the
 * three and the totals in step. */
#include "db/objects/catalogue.h"

#include "db/storage/table.h"

/* LMDB's keys have at most 511 bytes. A longer name is cut, and its hash is added. Names that agree
 * in the whole of what is kept are thus listed in the order of their hashes. */
enum { MAX_KEY = 511, NAME_KEPT = MAX_KEY - sizeof(pvdb_content_id) };

static span name_key(uint8_t space[MAX_KEY], const char *name)
{
    const span whole = {(const uint8_t *)name, strlen(name)};
    if (whole.size < MAX_KEY)
        return whole;
    const pvdb_content_id hash = content_id_of(whole);
    memcpy(space, whole.data, NAME_KEPT);
    memcpy(space + NAME_KEPT, hash.bytes, sizeof hash.bytes);
    return (span){space, MAX_KEY};
}

/* Half of the content id is enough to find the candidates, and keeps the table small. */
typedef struct {
    uint8_t content[8];
    uint64_t id;
} content_entry;

static content_entry content_entry_of(const pvdb_content_id *content, uint64_t id)
{
    content_entry entry = {.id = id};
    memcpy(entry.content, content->bytes, sizeof entry.content);
    return entry;
}

static span entry_key(const content_entry *entry)
{
    return (span){(const uint8_t *)entry, sizeof *entry};
}

status catalogue_get(record *out, const pvdb_txn *txn, uint64_t id)
{
    span bytes;
    TRY(table_require(&bytes, txn, TABLE_OBJECTS, id_key(&id)));
    return record_read(out, id, bytes);
}

static status read_id(uint64_t *id, const pvdb_txn *txn, span value)
{
    if (value.size != sizeof *id)
        return table_damaged(txn, TABLE_NAMES);
    *id = load_u64(value.data);
    return STATUS_OK;
}

status catalogue_find_id(uint64_t *id, const pvdb_txn *txn, const char *name)
{
    uint8_t space[MAX_KEY];
    span value;
    *id = 0;
    TRY(name_check(name));
    TRY(table_get(&value, txn, TABLE_NAMES, name_key(space, name)));
    return value.data ? read_id(id, txn, value) : STATUS_OK;
}

status catalogue_find(record *out, const pvdb_txn *txn, const char *name)
{
    uint64_t id;
    TRY(catalogue_find_id(&id, txn, name));
    if (!id)
        return FAIL(STATUS_NOT_FOUND, "there is no object '%s'", name);
    TRY(catalogue_blame(catalogue_get(out, txn, id), name));
    if (strcmp(out->name, name) != 0)
        return catalogue_blame(table_damaged(txn, TABLE_NAMES), name);
    return STATUS_OK;
}

typedef struct {
    const pvdb_txn *txn;
    const pvdb_content_id *content;
    uint64_t except;
    const char *name;
} twin_search;

static status try_twin(void *context, span key, span value)
{
    (void)value;
    twin_search *const wanted = context;
    content_entry entry;
    if (key.size != sizeof entry)
        return table_damaged(wanted->txn, TABLE_CONTENTS);
    memcpy(&entry, key.data, sizeof entry);
    if (memcmp(entry.content, wanted->content->bytes, sizeof entry.content) != 0)
        return TABLE_STOP;
    record other;
    TRY(catalogue_get(&other, wanted->txn, entry.id));
    const pvdb_content_id content = manifest_content(&other.manifest);
    if (entry.id == wanted->except || memcmp(&content, wanted->content, sizeof content) != 0)
        return STATUS_OK;
    wanted->name = other.name;
    return TABLE_STOP;
}

status catalogue_find_twin(const char **name, const pvdb_txn *txn, const pvdb_content_id *content,
                           uint64_t id)
{
    twin_search wanted = {txn, content, id, NULL};
    const content_entry first = content_entry_of(content, 0);
    const status result = table_walk(txn, TABLE_CONTENTS, entry_key(&first), try_twin, &wanted);
    *name = wanted.name;
    return result;
}

typedef struct {
    const pvdb_txn *txn;
    const char *prefix;
    span kept;  /* the part of the prefix that keys show */
    span after; /* a key to pass over */
    catalogue_visitor *visit;
    void *context;
} name_walk;

static status visit_name(void *context, span key, span value)
{
    const name_walk *const walk = context;
    if (!span_equal((span){key.data, MIN(key.size, walk->kept.size)}, walk->kept))
        return TABLE_STOP;
    if (span_equal(key, walk->after))
        return STATUS_OK;
    uint64_t id;
    record found;
    TRY(read_id(&id, walk->txn, value));
    const status result = catalogue_get(&found, walk->txn, id);
    if (result != STATUS_OK)
        return FAIL_WITHIN(result, "object '%.*s'", (int)MIN(key.size, NAME_KEPT), key.data);
    if (strncmp(found.name, walk->prefix, strlen(walk->prefix)) != 0)
        return STATUS_OK;
    return walk->visit(walk->context, &found);
}

status catalogue_walk_after(const pvdb_txn *txn, const char *prefix, const char *after,
                            catalogue_visitor *visit, void *context)
{
    uint8_t space[MAX_KEY];
    const span kept = {(const uint8_t *)prefix, strnlen(prefix, NAME_KEPT)};
    name_walk walk = {txn, prefix, kept, name_key(space, after ? after : ""), visit, context};
    const bool resumes = btree_compare(&txn->base.tables[TABLE_NAMES], walk.after, kept) > 0;
    return table_walk(txn, TABLE_NAMES, resumes ? walk.after : kept, visit_name, &walk);
}

status catalogue_walk(const pvdb_txn *txn, const char *prefix, catalogue_visitor *visit,
                      void *context)
{
    return catalogue_walk_after(txn, prefix, NULL, visit, context);
}

status catalogue_check_lookups(const pvdb_txn *txn, const record *object)
{
    uint64_t id;
    if (catalogue_find_id(&id, txn, object->name) != STATUS_OK || id != object->id)
        return FAIL(STATUS_DAMAGED, "it cannot be found by its name");
    const pvdb_content_id content = manifest_content(&object->manifest);
    const content_entry entry = content_entry_of(&content, id);
    span nothing;
    if (table_require(&nothing, txn, TABLE_CONTENTS, entry_key(&entry)) != STATUS_OK)
        return FAIL(STATUS_DAMAGED, "it cannot be found by its content");
    return STATUS_OK;
}

/* Adds an object's content to the lookup and the totals, or takes it out of them. */
static status account(pvdb_txn *txn, const record *object, bool present)
{
    const uint64_t sign = present ? 1 : UINT64_MAX;
    *totals_of_kind(&txn->totals, object->manifest.kind) += sign;
    txn->totals.views += sign * object->manifest.view_count;
    const pvdb_content_id content = manifest_content(&object->manifest);
    const content_entry entry = content_entry_of(&content, object->id);
    return present ? table_put(txn, TABLE_CONTENTS, entry_key(&entry), (span){0})
                   : table_delete(txn, TABLE_CONTENTS, entry_key(&entry));
}

static status put_encoded(pvdb_txn *txn, const record *now, const record *before, span bytes)
{
    uint8_t space[MAX_KEY];
    if (catalogue_is_growing(before, &now->manifest))
        TRY(table_revise(txn, TABLE_OBJECTS, now->id, bytes));
    else
        TRY((before ? table_put : table_append)(txn, TABLE_OBJECTS, id_key(&now->id), bytes));
    const bool renamed = before && strcmp(before->name, now->name) != 0;
    if (renamed)
        TRY(table_delete(txn, TABLE_NAMES, name_key(space, before->name)));
    if (renamed || !before)
        TRY(table_put(txn, TABLE_NAMES, name_key(space, now->name), id_key(&now->id)));
    if (before && span_equal(before->manifest.bytes, now->manifest.bytes))
        return STATUS_OK;
    if (before)
        TRY(account(txn, before, false));
    return account(txn, now, true);
}

status catalogue_put(pvdb_txn *txn, const record *now, const record *before)
{
    buffer bytes = {0};
    record_write(&bytes, now);
    status result = buffer_status(&bytes);
    if (result == STATUS_OK)
        result = put_encoded(txn, now, before, buffer_span(&bytes));
    buffer_free(&bytes);
    return result;
}

status catalogue_delete(pvdb_txn *txn, const record *before)
{
    uint8_t space[MAX_KEY];
    TRY(table_delete(txn, TABLE_OBJECTS, id_key(&before->id)));
    TRY(table_delete(txn, TABLE_NAMES, name_key(space, before->name)));
    return account(txn, before, false);
}
