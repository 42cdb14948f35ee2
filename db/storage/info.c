/* A database's settings and sizes, as callers see them. */
#include "db/model/prepared.h"
#include "db/storage/table.h"
#include "descriptors/model/model_descriptor.h"
#include "descriptors/vector/vector.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

typedef struct {
    pvdb_info info;
    pvdb_descriptor_info descriptors[DESCRIPTOR_MAX];
    part_values scales, means;
    descriptor_list list;
    settings_texts texts;
    char model_id[MODEL_HASH_TEXT];
} owned_info;

static status measure_space(pvdb_info *out, const pvdb_txn *txn)
{
    const environment *const shared = txn->shared;
    TRY(table_used_bytes(&out->used_bytes, txn));
    struct stat facts;
    if (fstat(environment_file(shared), &facts) != 0)
        return FAIL_ERRNO(errno, "%s", shared->path);
    /* A write transaction's pages are not in the file yet. */
    out->file_bytes = MAX((uint64_t)facts.st_size, out->used_bytes);
    return table_count(&out->sources, txn, TABLE_SOURCES);
}

/* A hash of the stored schema, without the parts of it that no distance depends on. */
static status fingerprint(uint64_t *out, const schema *stored)
{
    schema relevant = *stored;
    relevant.settings.keep_sources = false;
    relevant.settings.keypoints = KEYPOINTS_NONE;
    *relevant.settings.model_name = '\0';
    relevant.means = (part_values){0};
    buffer bytes = {0};
    schema_write(&bytes, &relevant);
    *out = XXH3_64bits(bytes.data, bytes.size);
    const status result = buffer_status(&bytes);
    buffer_free(&bytes);
    return result;
}

static status fill(owned_info *out, const pvdb_txn *txn)
{
    const schema *const stored = &txn->schema;
    pvdb_info *const info = &out->info;
    *info = (pvdb_info){.format = txn->format,
                        .descriptors = out->descriptors,
                        .photo_objects = txn->totals.photos,
                        .mesh_objects = txn->totals.meshes,
                        .views = txn->totals.views,
                        .vector_objects = txn->totals.vectors};
    settings_to_public(&info->settings, &out->texts, &stored->settings);
    out->scales = stored->scales;
    out->means = stored->means;
    out->list = stored->settings.descriptors;
    for (uint32_t id = 0; id < out->list.count; id++) {
        const descriptor *const one = &out->list.at[id];
        out->descriptors[info->descriptor_count++] = (pvdb_descriptor_info){
            .name = one->name,
            .version = one->version,
            .shape = one->type->shape != NULL,
            .scale_count = one->type->parts,
            .scales = out->scales.of[id],
            .means = out->means.of[id],
            .dimensions = one->dimensions,
            .metric = one->type->vector ? vector_metric_name(one->metric) : NULL};
    }
    FOR_EACH_DESCRIPTOR (id, model_member(&out->list)) {
        model_hash_format(out->model_id, out->list.at[id].weights);
        info->model_id = out->model_id;
    }
    TRY(fingerprint(&info->fingerprint, stored));
    return measure_space(info, txn);
}

pvdb_status pvdb_info_get(pvdb_info **out, pvdb_txn *txn)
{
    *out = NULL;
    TRY(txn_check_readable(txn));
    owned_info *const owned = malloc(sizeof *owned);
    const status result = owned ? fill(owned, txn) : FAIL_MEMORY();
    if (result == STATUS_OK)
        *out = &owned->info;
    else
        free(owned);
    return result;
}

void pvdb_info_free(pvdb_info *info)
{
    free(info);
}
