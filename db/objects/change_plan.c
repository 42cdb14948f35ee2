/* Deciding what it means to add a description under a name: a new object, a replacement, an append,
 * new attributes, nothing, or a refusal. This only reads, so a dry run uses it too. */
#include "db/objects/change.h"

#include "db/describe/input.h"
#include "db/identify/keypoint_table.h"
#include "db/objects/catalogue.h"
#include "db/objects/sources.h"
#include "db/reserved.h"
#include "descriptors/formats/mesh/read.h"

#include <stdlib.h>
#include <xxhash.h>

/* The record is copied, since the first write may move it. */
static status find_before(change *plan, const pvdb_txn *txn, const char *name)
{
    uint64_t id;
    plan->after = (record){.name = name, .attributes = NO_ATTRIBUTES};
    TRY(catalogue_find_id(&id, txn, name));
    if (!id && plan->given)
        return STATUS_OK;
    record stored;
    TRY(catalogue_find(&stored, txn, name));
    buffer_put(&plan->before_bytes, stored.bytes.data, stored.bytes.size);
    TRY(buffer_status(&plan->before_bytes));
    TRY(record_read(&plan->before, id, buffer_span(&plan->before_bytes)));
    plan->after = plan->before;
    return STATUS_OK;
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(pvdb_content_id));
}

/* Marks the given views that are not among `known`, which may be NULL. */
static status list_fresh(change *plan, const manifest *known)
{
    const uint32_t count = known ? known->view_count : 0;
    pvdb_content_id *const ids = malloc((count + 1) * sizeof *ids);
    if (!ids)
        return FAIL_MEMORY();
    reader in = {.rest = known ? known->entries : (span){0}};
    for (uint32_t index = 0; index < count; index++)
        ids[index] = manifest_next(&in).id;
    qsort(ids, count, sizeof *ids, compare_ids);
    in = (reader){.rest = plan->given->manifest.entries};
    for (uint32_t index = 0; index < plan->given->manifest.view_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        const bool fresh = !bsearch(&entry.id, ids, count, sizeof *ids, compare_ids);
        buffer_put_u8(&plan->fresh, fresh);
        plan->fresh_count += fresh;
    }
    free(ids);
    return buffer_status(&plan->fresh);
}

static bool involves_mesh(const change *plan)
{
    return plan->before.manifest.kind == PVDB_KIND_MESH ||
           plan->given->manifest.kind == PVDB_KIND_MESH;
}

static status plan_append(change *plan)
{
    const manifest *const known = &plan->before.manifest;
    if (involves_mesh(plan))
        return FAIL(STATUS_INVALID,
                    "object '%s': only pictures can be appended, and only to "
                    "photographed objects; a mesh can be replaced",
                    plan->after.name);
    if (known->kind != plan->given->manifest.kind)
        return FAIL(STATUS_INVALID,
                    "object '%s': views with pictures and views of vectors alone cannot be mixed",
                    plan->after.name);
    TRY(list_fresh(plan, known));
    const size_t fresh = plan->fresh_count;
    if (known->view_count + fresh > PVDB_MAX_VIEWS)
        return FAIL(STATUS_LIMIT, "object '%s' would have %zu views, and the limit is %d",
                    plan->after.name, known->view_count + fresh, PVDB_MAX_VIEWS);
    plan->appending = true;
    plan->what = fresh ? PVDB_APPENDED : PVDB_UNCHANGED;
    return STATUS_OK;
}

/* A hash of which source has which name, whatever their order. Renders are left out. */
static uint64_t names_hash(const manifest *from)
{
    uint64_t sum = 0;
    reader in = {.rest = from->entries};
    for (uint32_t index = 0; index < from->entry_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        if (from->kind != PVDB_KIND_MESH || index == from->view_count)
            sum +=
                XXH3_64bits_withSeed(entry.name, strlen(entry.name),
                                     from->kind == PVDB_KIND_MESH ? 0 : load_u64(entry.id.bytes));
    }
    return sum;
}

/* Another version of a reader may make other triangles of the same file, which is no conflict. If
 * the file can refer to others, one of those has more likely changed. */
static bool is_same_file_read_earlier(const manifest *stored, const manifest *given)
{
    if (stored->source_count != stored->view_count + 2 ||
        given->source_count != given->view_count + 2)
        return false;
    const manifest_entry a = manifest_at(stored, stored->view_count + 1),
                         b = manifest_at(given, given->view_count + 1);
    return compare_ids(&a.id, &b.id) == 0 && (stored->of_format_1 || mesh_stands_alone(b.name));
}

static bool is_stored_already(const manifest *stored, const manifest *given, pvdb_add_mode mode)
{
    const pvdb_content_id a = manifest_content(stored), b = manifest_content(given);
    if (mode == PVDB_ADD_REPLACE)
        return compare_ids(&a, &b) == 0 && names_hash(stored) == names_hash(given);
    return compare_ids(&a, &b) == 0 || is_same_file_read_earlier(stored, given);
}

/* Where an object came from follows its content. One with views from elsewhere belongs to no
 * folder, so that a sync never takes those away. */
static void plan_origin(change *plan, const pvdb_attributes *given)
{
    attributes *const after = &plan->after.attributes;
    const attributes *const before = &plan->before.attributes;
    if (plan->what == PVDB_REPLACED) {
        after->source = given->source ? given->source : "";
        after->folder = given->folder ? given->folder : "";
    } else if (plan->appending) {
        const bool inside = given->folder && strcmp(given->folder, before->folder) == 0;
        after->source = before->source;
        after->folder = inside || plan->what == PVDB_UNCHANGED ? before->folder : "";
    }
}

static status plan_views(change *plan, pvdb_add_mode mode)
{
    if (plan->before.id) {
        if (is_stored_already(&plan->before.manifest, &plan->given->manifest, mode))
            return STATUS_OK;
        if (mode == PVDB_ADD_APPEND)
            return plan_append(plan);
        if (mode != PVDB_ADD_REPLACE)
            return FAIL(STATUS_EXISTS,
                        "the name '%s' is taken by an object with other content; replace it%s",
                        plan->after.name, involves_mesh(plan) ? "" : " or append to it");
    }
    plan->what = plan->before.id ? PVDB_REPLACED : PVDB_ADDED;
    return list_fresh(plan, NULL);
}

static status check_given(const change *plan, const pvdb_txn *txn)
{
    const pvdb_description *const given = plan->given;
    const feature_layout *const stored = schema_layout(&txn->schema, given->manifest.kind);
    TRY(settings_check_serves(&given->settings, &txn->schema.settings,
                              stored->views | stored->shapes));
    if (!stored->views)
        return FAIL(STATUS_INCOMPATIBLE, "%s", no_vectors_message);
    TRY(keypoint_table_check_given(txn, given));
    reader in = {.rest = given->manifest.entries};
    for (uint32_t index = 0; index < given->manifest.source_count; index++) {
        const manifest_entry entry = manifest_next(&in);
        TRY(sources_check(txn, &entry, description_source(given, index)));
    }
    return STATUS_OK;
}

status change_plan(change *out, const pvdb_txn *txn, const char *name,
                   const pvdb_description *given, const pvdb_add_options *options)
{
    *out = (change){.what = PVDB_UNCHANGED, .given = given};
    TRY(RESERVED_CHECK(options));
    if ((uint32_t)options->mode > PVDB_ADD_APPEND)
        return FAIL(STATUS_INVALID, "unknown mode of adding");
    TRY(settings_check_current(&txn->schema.settings));
    TRY(find_before(out, txn, name));
    TRY(catalogue_blame(attributes_update(&out->after.attributes, &out->tags, &options->attributes),
                        name));
    if (given) {
        TRY(plan_views(out, options->mode));
        plan_origin(out, &options->attributes);
        TRY(catalogue_blame(check_given(out, txn), name));
    }
    if (out->what == PVDB_UNCHANGED &&
        !attributes_equal(&out->before.attributes, &out->after.attributes))
        out->what = PVDB_UPDATED;
    return STATUS_OK;
}

void change_free(change *plan)
{
    buffer_free(&plan->fresh);
    buffer_free(&plan->before_bytes);
    buffer_free(&plan->tags);
}

status change_foresee(pvdb_outcome *out, pvdb_txn *txn, const change *plan)
{
    *out = (pvdb_outcome){plan->what, plan->fresh_count, NULL};
    if (plan->what != PVDB_ADDED && plan->what != PVDB_REPLACED)
        return STATUS_OK;
    const pvdb_content_id content = manifest_content(&plan->given->manifest);
    const char *twin;
    TRY(catalogue_find_twin(&twin, txn, &content, plan->before.id));
    if (!twin)
        return STATUS_OK;
    buffer_free(&txn->same_as);
    buffer_put_text(&txn->same_as, twin);
    out->same_as = (const char *)txn->same_as.data;
    return buffer_status(&txn->same_as);
}
