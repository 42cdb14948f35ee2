/* What holds for a whole database: its settings, the scales of its distances, and its totals. */
#ifndef PIVOTDB_SCHEMA_H
#define PIVOTDB_SCHEMA_H

#include "db/storage/settings.h"
#include "index/metric.h"

typedef struct {
    stored_settings settings;
    part_values scales, means;
    feature_layout photos, meshes, vectors; /* of each kind of object */
} schema;

/* With the initial scales. */
void schema_init(schema *out, const stored_settings *from);
void schema_write(buffer *out, const schema *from);
status schema_read(schema *out, span record);
bool schema_accepts(double scale, double mean);

static inline const feature_layout *schema_layout(const schema *from, pvdb_kind kind)
{
    return kind == PVDB_KIND_MESH      ? &from->meshes
           : kind == PVDB_KIND_VECTORS ? &from->vectors
                                       : &from->photos;
}

/* Stored as it is. Ids and block numbers count from 1 and are never used twice. */
typedef struct {
    uint64_t last_id, last_block;
    uint64_t photos, meshes, views;
    uint64_t vectors; /* objects of vectors alone; format 1 lacks this */
} totals;

static inline uint64_t *totals_of_kind(totals *from, pvdb_kind kind)
{
    return kind == PVDB_KIND_MESH      ? &from->meshes
           : kind == PVDB_KIND_VECTORS ? &from->vectors
                                       : &from->photos;
}

static inline uint64_t totals_objects(const totals *from)
{
    return from->photos + from->meshes + from->vectors;
}

#endif
