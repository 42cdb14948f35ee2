/* A record has, for each vector of the database, a u8 count and that many points. An object without
 * vectors has no record. */
#include "db/cells/point_table.h"

#include "base/prefetch.h"
#include "db/describe/description.h"
#include "db/objects/catalogue.h"
#include "db/storage/table.h"
#include "index/cells/points.h"

/* The points of a space's vector in a record. The data is NULL if the record is damaged. */
static span points_in(span bytes, const cell_space *space)
{
    FOR_EACH_DESCRIPTOR (id, space->layout->vectors) {
        const size_t each = vector_point_size(space->layout->list.at[id].dimensions);
        const size_t size = bytes.size > 0 ? *bytes.data * each : 0;
        if (size >= bytes.size)
            break;
        if (id == space->id)
            return (span){bytes.data + 1, size};
        bytes = (span){bytes.data + 1 + size, bytes.size - 1 - size};
    }
    return (span){0};
}

static status make_record(buffer *out, const object_points *self, const features *own)
{
    for (const cell_space *space = self->spaces; space < self->spaces + self->space_count;
         space++) {
        if (space->family != SPACE_VECTOR || space->role != ROLE_PLAIN)
            continue;
        const size_t start = out->size;
        buffer_put_u8(out, 0);
        if (space_holds(space, own->layout))
            TRY(points_make(out, space, own));
        TRY(buffer_status(out));
        out->data[start] = (uint8_t)((out->size - start - 1) / space->point_size);
    }
    return STATUS_OK;
}

static status get_record(object_points *self, const pvdb_txn *txn, uint64_t id, const features *own,
                         bool stored)
{
    span bytes;
    self->vectors.size = 0;
    if (!own->layout->vectors)
        return STATUS_OK;
    if (stored) {
        TRY(table_require(&bytes, txn, TABLE_POINTS, id_key(&id)));
        buffer_put(&self->vectors, bytes.data, bytes.size);
    } else {
        TRY(make_record(&self->vectors, self, own));
    }
    return buffer_reserve(&self->vectors, POINTS_PADDING) ? STATUS_OK : FAIL_MEMORY();
}

status object_points_get(object_points *out, const pvdb_txn *txn, const record *object, bool stored)
{
    features own;
    out->space_count = spaces_list(out->spaces, &txn->schema.meshes);
    TRY(features_fetch(&own, txn, object->id, object->manifest.kind));
    TRY(get_record(out, txn, object->id, &own, stored));
    out->others.size = 0;
    for (uint32_t index = 0; index < out->space_count; index++) {
        const cell_space *const space = &out->spaces[index];
        out->of[index] = (span){0};
        if (!space_holds(space, own.layout))
            continue;
        /* An object has a point of its views or of its shape, and never both. */
        if (space->family != SPACE_VECTOR) {
            TRY(points_make(&out->others, space, &own));
            if (!buffer_reserve(&out->others, POINTS_PADDING))
                return FAIL_MEMORY();
        }
        out->of[index] = space->family == SPACE_VECTOR
                             ? points_in(buffer_span(&out->vectors), space)
                             : buffer_span(&out->others);
        if (out->of[index].size == 0)
            return table_damaged(txn, TABLE_POINTS);
    }
    return STATUS_OK;
}

void object_points_free(object_points *self)
{
    buffer_free(&self->vectors);
    buffer_free(&self->others);
}

status object_points_visit(const object_points *self, const record *object, point_visitor *visit,
                           void *context)
{
    const uint64_t tag = cell_tag(object->id, object->manifest.kind);
    for (const cell_space *space = self->spaces; space < self->spaces + self->space_count;
         space++) {
        const span points = self->of[space->index];
        const size_t count = points.size / space->point_size;
        for (uint64_t index = 0; index < count; index++)
            if (point_role(index, count) == space->role)
                TRY(visit(context, space, tag | index << TAG_POINT_SHIFT,
                          points.data + index * space->point_size));
    }
    return STATUS_OK;
}

status point_table_copy(uint8_t *out, const pvdb_txn *txn, const cell_space *space,
                        const uint64_t *tags, size_t count)
{
    const numbered_records from = {txn, TABLE_POINTS, 0,
                                   table_directory(txn, DIRECTORY_POINTS, txn->totals.last_id + 1)};
    const size_t size = space->point_size;
    uint64_t ids[STORE_POINTS_MAX];
    span records[STORE_POINTS_MAX];
    for (size_t index = 0; index < count; index++)
        ids[index] = tag_id(tags[index]);
    TRY(table_require_numbers(records, &(size_t){0}, &from, ids, count));
    for (size_t index = 0; index < count; index++)
        __builtin_prefetch(records[index].data);
    for (size_t index = 0; index < count; index++)
        prefetch((span){records[index].data, MIN(records[index].size, size + 1)});
    for (size_t index = 0; index < count; index++) {
        const span points = points_in(records[index], space);
        const size_t start = tag_point(tags[index]) * size;
        if (start >= points.size)
            return table_damaged(txn, TABLE_POINTS);
        memcpy(out + index * size, points.data + start, size);
    }
    return STATUS_OK;
}
