/* The public calls that change one object. Each makes a plan (change_plan.c) and applies it here:
 * the sources first, then the descriptors and the row in a block, the record, and the secondary
 * indexes. */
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
            TRY(sources_retain(txn, &entry, description_source(plan->given, index),
                               plan->packed ? &plan->packed[index] : NULL));
        TRY(table_bound_memory(txn));
    }
    return STATUS_OK;
}

static status release_sources(pvdb_txn *txn, const change *plan)
{
    const manifest *const listed = &plan->before.manifest;
    if (!plan->dropped)
        return sources_release_all(txn, listed);
    const manifest_entry entry = manifest_at(listed, plan->dropped - 1);
    return listed->source_count ? sources_release(txn, &entry) : STATUS_OK;
}

static status remove_features(pvdb_txn *txn, const record *object)
{
    TRY(block_table_remove(txn, object->block, object->id));
    TRY(table_delete(txn, TABLE_VIEWS, id_key(&object->id)));
    return table_delete(txn, TABLE_SHAPES, id_key(&object->id));
}

/* `growing` revises the features that the object has; otherwise it has none. */
static status store_features(pvdb_txn *txn, record *object, const pvdb_description *content,
                             bool growing)
{
    const features *const own = &content->features;
    const span views = buffer_span(&content->view_bytes);
    table_writer *const put = object->id == txn->totals.last_id ? table_append : table_put;
    TRY(growing ? table_revise(txn, TABLE_VIEWS, object->id, views)
                : put(txn, TABLE_VIEWS, id_key(&object->id), views));
    if (content->manifest.kind == PVDB_KIND_MESH)
        TRY(put(txn, TABLE_SHAPES, id_key(&object->id), buffer_span(&content->shape_bytes)));
    object->manifest = content->manifest;
    const span pivots = {own->numbers, own->pivot_count * sizeof(uint16_t)};
    span earlier = {0};
    if (growing && span_equal(pivots, object->pivots))
        TRY(block_table_find_row(&earlier, txn, object->block, object->id));
    object->pivots = pivots;
    buffer row = {0};
    status result =
        block_row_write(&row, own, object->id, attributes_signature(&object->attributes), earlier);
    if (result == STATUS_OK)
        result = growing ? block_table_grow(&object->block, txn, object->id, buffer_span(&row))
                         : block_table_insert(&object->block, txn, content->manifest.kind,
                                              buffer_span(&row));
    buffer_free(&row);
    return result;
}

status change_store_features(pvdb_txn *txn, record *object, const pvdb_description *content)
{
    return store_features(txn, object, content, false);
}

/* New sources are retained before old ones are released, so that shared ones stay in place. */
static status store(pvdb_txn *txn, change *plan, const pvdb_description *content)
{
    const record *const before = plan->before.id ? &plan->before : NULL;
    const bool growing =
        plan->what == PVDB_APPENDED && catalogue_is_growing(before, &content->manifest);
    if (before)
        TRY(secondary_begin_replace(txn, before));
    if (plan->given)
        TRY(retain_sources(txn, plan));
    if (plan->what == PVDB_REPLACED)
        TRY(release_sources(txn, plan));
    if (!before)
        plan->after.id = ++txn->totals.last_id;
    else if (!growing)
        TRY(remove_features(txn, before));
    TRY(store_features(txn, &plan->after, content, growing));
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
    const attributes *const before = &plan->before.attributes, *const after =
                                                                   &plan->after.attributes;
    if (plan->what == PVDB_UNCHANGED && strcmp(before->source, after->source) == 0 &&
        strcmp(before->folder, after->folder) == 0)
        return STATUS_OK;
    if (!change_stores_views(plan))
        return txn_note(txn, update(txn, plan));
    pvdb_description *conformed;
    const pvdb_description *content;
    TRY(catalogue_blame(change_conform(&content, &conformed, txn, plan), plan->after.name));
    const status result = store(txn, plan, content);
    pvdb_description_free(conformed);
    return txn_note(txn, result == STATUS_OK ? table_bound_memory(txn) : result);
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

static status rename_object(pvdb_txn *txn, change *plan, const char *new_name)
{
    uint64_t taken;
    TRY(catalogue_find_id(&taken, txn, new_name));
    if (taken && taken != plan->before.id)
        return FAIL(STATUS_EXISTS, "the name '%s' is taken by another object", new_name);
    plan->after.name = new_name;
    plan->what = taken ? PVDB_UNCHANGED : PVDB_UPDATED;
    return change_apply(txn, plan);
}

static status remove_view(pvdb_txn *txn, change *plan, uint32_t view)
{
    const manifest *const listed = &plan->before.manifest;
    const char *const name = plan->before.name;
    if (listed->kind == PVDB_KIND_MESH)
        return FAIL(STATUS_INVALID, "object '%s' is a mesh, whose views are its renders", name);
    if (view >= listed->view_count)
        return FAIL(STATUS_NOT_FOUND, "object '%s': there is no view %u among %u", name, view,
                    listed->view_count);
    if (listed->view_count == 1)
        return FAIL(STATUS_INVALID, "object '%s' has no other view; remove the object", name);
    plan->what = PVDB_REPLACED;
    plan->dropped = view + 1;
    return change_apply(txn, plan);
}

/* A plan that changes nothing yet, of an object that must exist. */
static status plan_existing(change *out, const pvdb_txn *txn, const char *name)
{
    *out = (change){0};
    TRY(txn_check_writable(txn));
    return change_plan(out, txn, name, NULL, &(pvdb_add_options){0});
}

pvdb_status pvdb_object_remove(pvdb_txn *txn, const char *name)
{
    change plan;
    status result = plan_existing(&plan, txn, name);
    if (result == STATUS_OK)
        result = txn_note(txn, erase(txn, &plan.before));
    change_free(&plan);
    return result;
}

pvdb_status pvdb_object_rename(pvdb_txn *txn, const char *name, const char *new_name)
{
    change plan;
    status result = plan_existing(&plan, txn, name);
    if (result == STATUS_OK)
        result = rename_object(txn, &plan, new_name);
    change_free(&plan);
    return result;
}

pvdb_status pvdb_object_remove_view(pvdb_txn *txn, const char *name, uint32_t view)
{
    change plan;
    status result = plan_existing(&plan, txn, name);
    if (result == STATUS_OK)
        result = remove_view(txn, &plan, view);
    change_free(&plan);
    return result;
}
