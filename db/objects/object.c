/* The public calls that read stored objects: getting and listing them, and their files and
 * triangles. A pvdb_object is a copy of the record, so it outlives its transaction. */
#include "db/describe/description.h"
#include "db/filter/dimensions.h"
#include "db/filter/filter.h"
#include "db/objects/catalogue.h"
#include "db/objects/sources.h"
#include "db/query/options.h"
#include "db/storage/table.h"
#include "descriptors/mesh/mesh.h"

#include <stdlib.h>

/* One allocation: this, the views, the tags' pointers, and a copy of the record for the texts. */
typedef struct {
    pvdb_object object;
    pvdb_mesh mesh;
    pvdb_view views[];
} owned_object;

static void fill_views(owned_object *out, const record *from)
{
    const manifest *const listed = &from->manifest;
    reader in = {.rest = listed->entries};
    for (uint32_t view = 0; view < listed->view_count; view++)
        out->views[view] = (pvdb_view){manifest_next(&in).name, -1};
    for (uint32_t pivot = 0; pivot < out->object.pivot_count; pivot++) {
        const uint32_t view = load_u16(from->pivots.data + pivot * sizeof(uint16_t));
        if (view < listed->view_count)
            out->views[view].pivot = (int32_t)pivot;
    }
    if (listed->kind != PVDB_KIND_MESH)
        return;
    const mesh_facts *const facts = &listed->facts;
    out->mesh = (pvdb_mesh){.file_name = manifest_next(&in).name,
                            .extent = {facts->extent[0], facts->extent[1], facts->extent[2]},
                            .area = facts->area,
                            .radius = facts->radius,
                            .handedness = facts->handedness,
                            .vertex_count = facts->vertex_count,
                            .triangle_count = facts->triangle_count};
    out->object.mesh = &out->mesh;
}

static status publish(pvdb_object **out, const record *stored)
{
    const uint32_t views = stored->manifest.view_count, tag_count = stored->attributes.tag_count;
    owned_object *const owned = malloc(sizeof *owned + views * sizeof(pvdb_view) +
                                       tag_count * sizeof(char *) + stored->bytes.size);
    if (!owned)
        return FAIL_MEMORY();
    const char **const tags = (const char **)(owned->views + views);
    const span bytes = {memcpy(tags + tag_count, stored->bytes.data, stored->bytes.size),
                        stored->bytes.size};
    record own;
    const status result = record_read(&own, stored->id, bytes);
    if (result != STATUS_OK) {
        free(owned);
        return result;
    }
    reader in = {.rest = own.attributes.tags};
    for (uint32_t tag = 0; tag < tag_count; tag++)
        tags[tag] = reader_text(&in);
    owned->object = (pvdb_object){
        .name = own.name,
        .label = *own.attributes.label ? own.attributes.label : NULL,
        .tags = tags,
        .tag_count = tag_count,
        .metadata = *own.attributes.metadata ? own.attributes.metadata : NULL,
        .source = *own.attributes.source ? own.attributes.source : NULL,
        .folder = *own.attributes.folder ? own.attributes.folder : NULL,
        .kind = own.manifest.kind,
        .content = manifest_content(&own.manifest),
        .views = owned->views,
        .view_count = views,
        .pivot_count = (uint32_t)(own.pivots.size / sizeof(uint16_t)),
    };
    manifest_dimensions(owned->object.dimensions, &own.manifest);
    fill_views(owned, &own);
    *out = &owned->object;
    return STATUS_OK;
}

pvdb_status pvdb_object_get(pvdb_object **out, pvdb_txn *txn, const char *name)
{
    record stored;
    *out = NULL;
    TRY(txn_check_readable(txn));
    TRY(catalogue_find(&stored, txn, name));
    return publish(out, &stored);
}

void pvdb_object_free(pvdb_object *object)
{
    free(object);
}

typedef struct {
    bool (*visit)(void *context, const pvdb_object *object);
    void *context;
    const pvdb_query_options *options;
    id_set passing;
} listing;

static status list_one(void *context, const record *found)
{
    const listing *const self = context;
    if (!id_set_has(&self->passing, found->id) ||
        !filter_takes_kind(self->options, found->manifest.kind))
        return STATUS_OK;
    pvdb_object *object;
    TRY(publish(&object, found));
    const bool go_on = self->visit(self->context, object);
    pvdb_object_free(object);
    return go_on ? STATUS_OK : TABLE_STOP;
}

static status list(pvdb_txn *txn, const char *prefix, const char *after, listing self)
{
    static const pvdb_query_options all;
    self.options = self.options ? self.options : &all;
    TRY(txn_check_readable(txn));
    TRY(query_options_check(self.options));
    TRY(filter_select(&self.passing, txn, self.options));
    const status result = catalogue_walk_after(txn, prefix ? prefix : "", after, list_one, &self);
    id_set_free(&self.passing);
    return result;
}

pvdb_status pvdb_object_select(pvdb_txn *txn, const char *prefix, const pvdb_query_options *options,
                               bool (*visit)(void *context, const pvdb_object *object),
                               void *context)
{
    return list(txn, prefix, NULL, (listing){visit, context, options, {0}});
}

pvdb_status pvdb_object_select_after(pvdb_txn *txn, const char *prefix, const char *after,
                                     const pvdb_query_options *options,
                                     bool (*visit)(void *context, const pvdb_object *object),
                                     void *context)
{
    return list(txn, prefix, after, (listing){visit, context, options, {0}});
}

pvdb_status pvdb_object_list_after(pvdb_txn *txn, const char *prefix, const char *after,
                                   bool (*visit)(void *context, const pvdb_object *object),
                                   void *context)
{
    return list(txn, prefix, after, (listing){visit, context, NULL, {0}});
}

pvdb_status pvdb_object_list(pvdb_txn *txn, const char *prefix,
                             bool (*visit)(void *context, const pvdb_object *object), void *context)
{
    return pvdb_object_select(txn, prefix, NULL, visit, context);
}

static status find_source(span *out, const pvdb_txn *txn, const manifest *listed, uint32_t view)
{
    if (view == PVDB_SOURCE_MESH && listed->source_count != listed->view_count + 2)
        return FAIL(STATUS_NOT_FOUND, "it was not made from a mesh file");
    if (listed->kind == PVDB_KIND_VECTORS)
        return FAIL(STATUS_NOT_FOUND, "it was made from vectors, and has no pictures");
    if (view != PVDB_SOURCE_MESH && view >= listed->view_count)
        return FAIL(STATUS_NOT_FOUND, "there is no view %u among %u", view, listed->view_count);
    const manifest_entry entry = manifest_at(listed, MIN(view, listed->source_count - 1));
    return sources_get(out, txn, &entry);
}

pvdb_status pvdb_object_source(pvdb_bytes *out, pvdb_txn *txn, const char *name, uint32_t view)
{
    record stored;
    span source;
    *out = (pvdb_bytes){0};
    TRY(txn_check_readable(txn));
    TRY(catalogue_find(&stored, txn, name));
    TRY(catalogue_blame(find_source(&source, txn, &stored.manifest, view), name));
    *out = (pvdb_bytes){source.data, source.size};
    return STATUS_OK;
}

typedef struct {
    pvdb_triangles triangles;
    mesh shape;
} owned_triangles;

static status load_mesh(mesh *out, const pvdb_txn *txn, const manifest *listed)
{
    if (listed->kind != PVDB_KIND_MESH)
        return FAIL(STATUS_NOT_FOUND, "it is not a mesh");
    const manifest_entry entry = manifest_at(listed, listed->view_count);
    span encoded;
    buffer space = {0};
    status result = sources_load(&encoded, &space, txn, &entry);
    if (result == STATUS_OK)
        result = mesh_decode(out, encoded);
    buffer_free(&space);
    return result;
}

pvdb_status pvdb_object_triangles(pvdb_triangles **out, pvdb_txn *txn, const char *name)
{
    record stored;
    mesh shape = {0};
    *out = NULL;
    TRY(txn_check_readable(txn));
    TRY(catalogue_find(&stored, txn, name));
    TRY(catalogue_blame(load_mesh(&shape, txn, &stored.manifest), name));
    owned_triangles *const owned = malloc(sizeof *owned);
    if (!owned) {
        mesh_free(&shape);
        return FAIL_MEMORY();
    }
    *owned = (owned_triangles){
        {shape.positions, shape.colours, shape.triangles, shape.vertex_count, shape.triangle_count},
        shape};
    *out = &owned->triangles;
    return STATUS_OK;
}

void pvdb_triangles_free(pvdb_triangles *triangles)
{
    if (triangles)
        mesh_free(&((owned_triangles *)triangles)->shape);
    free(triangles);
}

pvdb_status pvdb_object_pruning_power(double *out, pvdb_txn *txn, const char *name)
{
    record stored;
    features own;
    TRY(txn_check_readable(txn));
    TRY(catalogue_find(&stored, txn, name));
    TRY(catalogue_blame(features_fetch(&own, txn, stored.id, stored.manifest.kind), name));
    return select_pruning_power(out, &own);
}
