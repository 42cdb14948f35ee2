/* Writing an object to its tables, and taking it out of them. */
#include "db/objects/change.h"

#include "db/objects/catalogue.h"
#include "db/objects/secondary.h"
#include "db/objects/sources.h"
#include "db/storage/block_table.h"
#include "db/storage/table.h"

static status retain_sources(pvdb_txn *txn, const change *plan)
{
    reader in = {.rest = plan->given->manifest.entries};
    for (uint32_t index = 0; index < plan->given->manifest.source_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        if (change_takes(plan, index))
            TRY(sources_retain(txn, &entry, description_source(plan->given, index)));
    }
    return STATUS_OK;
}

static status remove_features(pvdb_txn *txn, const record *object)
{
    TRY(block_table_remove(txn, object->block, object->id));
    TRY(table_delete(txn, TABLE_VIEWS, id_key(&object->id)));
    return table_delete(txn, TABLE_SHAPES, id_key(&object->id));
}

status change_store_features(pvdb_txn *txn, record *object, const pvdb_description *content)
{
    const features *const own = &content->features;
    status (*const put)(pvdb_txn *, table, span, span) =
        object->id == txn->totals.last_id ? table_append : table_put;
    TRY(put(txn, TABLE_VIEWS, id_key(&object->id), buffer_span(&content->view_bytes)));
    if (content->manifest.kind == PVDB_KIND_MESH)
        TRY(put(txn, TABLE_SHAPES, id_key(&object->id), buffer_span(&content->shape_bytes)));
    object->manifest = content->manifest;
    object->pivots = (span){own->numbers, own->pivot_count * sizeof(uint16_t)};
    buffer row = {0};
    status result =
        block_row_write(&row, own, object->id, attributes_signature(&object->attributes));
    if (result == STATUS_OK)
        result = block_table_insert(&object->block, txn, content->manifest.kind, buffer_span(&row));
    buffer_free(&row);
    return result;
}

/* New sources are retained before old ones are released, so that shared ones stay in place. */
static status store(pvdb_txn *txn, change *plan, const pvdb_description *content)
{
    const record *const before = plan->before.id ? &plan->before : NULL;
    TRY(retain_sources(txn, plan));
    if (plan->what == PVDB_REPLACED)
        TRY(sources_release_all(txn, &plan->before.manifest));
    if (before)
        TRY(remove_features(txn, before));
    else
        plan->after.id = ++txn->totals.last_id;
    TRY(change_store_features(txn, &plan->after, content));
    TRY(catalogue_put(txn, &plan->after, before));
    const secondary_entry entry = {.object = &plan->after, .given = plan->given};
    return before ? secondary_replace(txn, before, &entry) : secondary_insert(txn, &entry);
}

static status update(pvdb_txn *txn, const change *plan)
{
    const uint64_t signature = attributes_signature(&plan->after.attributes);
    if (signature != attributes_signature(&plan->before.attributes))
        TRY(block_table_sign(txn, plan->after.block, plan->after.id, signature));
    TRY(catalogue_put(txn, &plan->after, &plan->before));
    return secondary_update(txn, &plan->before, &plan->after);
}

status change_apply(pvdb_txn *txn, change *plan)
{
    if (!change_stores_views(plan))
        return plan->what == PVDB_UPDATED ? txn_note(txn, update(txn, plan)) : STATUS_OK;
    pvdb_description *conformed;
    TRY(catalogue_blame(change_conform(&conformed, txn, plan), plan->after.name));
    const status result = store(txn, plan, conformed ? conformed : plan->given);
    pvdb_description_free(conformed);
    return txn_note(txn, result);
}

static status plan_and_apply(pvdb_outcome *out, pvdb_txn *txn, const char *name,
                             const pvdb_description *description, const pvdb_add_options *options)
{
    TRY(txn_check_writable(txn));
    change plan;
    status result = change_plan(&plan, txn, name, description, options);
    if (result == STATUS_OK && out)
        result = change_foresee(out, txn, &plan);
    if (result == STATUS_OK)
        result = change_apply(txn, &plan);
    change_free(&plan);
    return result;
}

pvdb_status pvdb_object_add(pvdb_outcome *out, pvdb_txn *txn, const char *name,
                            const pvdb_description *description, const pvdb_add_options *options)
{
    static const pvdb_add_options defaults;
    if (!description)
        return FAIL(STATUS_INVALID, "there is no description to add");
    return plan_and_apply(out, txn, name, description, options ? options : &defaults);
}

pvdb_status pvdb_object_update(pvdb_txn *txn, const char *name, const pvdb_attributes *changes)
{
    const pvdb_add_options options = {.attributes = changes ? *changes : (pvdb_attributes){0}};
    return plan_and_apply(NULL, txn, name, NULL, &options);
}

static status erase(pvdb_txn *txn, const record *object)
{
    TRY(secondary_remove(txn, object));
    TRY(sources_release_all(txn, &object->manifest));
    TRY(remove_features(txn, object));
    return catalogue_delete(txn, object);
}

pvdb_status pvdb_object_remove(pvdb_txn *txn, const char *name)
{
    TRY(txn_check_writable(txn));
    change plan;
    status result = change_plan(&plan, txn, name, NULL, &(pvdb_add_options){0});
    if (result == STATUS_OK)
        result = txn_note(txn, erase(txn, &plan.before));
    change_free(&plan);
    return result;
}
