/* A database's settings and sizes, as callers see them. */
#include "db/storage/table.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

typedef struct {
    pvdb_info info;
    pvdb_descriptor_info descriptors[DESCRIPTOR_MAX];
    part_values scales, means;
    char names[SETTINGS_NAMES_SIZE];
} owned_info;

static status measure_space(pvdb_info *out, const pvdb_txn *txn)
{
    const environment *const shared = txn->shared;
    for (table which = TABLE_META; which < TABLE_COUNT; which++) {
        MDB_stat pages;
        TRY(lmdb_status(mdb_stat(txn->lmdb, shared->tables[which], &pages), shared));
        out->used_bytes += (pages.ms_branch_pages + pages.ms_leaf_pages + pages.ms_overflow_pages) *
                           pages.ms_psize;
    }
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
    *info = (pvdb_info){.format = FORMAT_VERSION,
                        .descriptors = out->descriptors,
                        .photo_objects = txn->totals.photos,
                        .mesh_objects = txn->totals.meshes,
                        .views = txn->totals.views};
    settings_to_public(&info->settings, out->names, &stored->settings);
    out->scales = stored->scales;
    out->means = stored->means;
    FOR_EACH_DESCRIPTOR (id, stored->settings.members)
        out->descriptors[info->descriptor_count++] =
            (pvdb_descriptor_info){descriptors[id]->name,
                                   stored->settings.versions[id],
                                   descriptors[id]->shape != NULL,
                                   descriptors[id]->parts,
                                   out->scales.of[id],
                                   out->means.of[id]};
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
