/* Keeping the table `parts` in step with the meshes. A change packs its one block again, so nothing
 * is left of a removed mesh and there are no tombstones. A mesh of one solid changes nothing. */
#include "db/parts/part_table.h"

#include "db/storage/child.h"
#include "db/storage/table.h"

/* A block is cut after the object that brings it to this many rows, about 128 KiB. */
enum { BLOCK_ROWS = 96 };
_Static_assert(BLOCK_ROWS + MESH_MAX_BODIES <= BLOCK_MAX_OBJECTS, "a block holds them all");

static const uint64_t unsplit_key = 0, last_key = UINT64_MAX;

static void layout_of_rows(feature_layout *out, const pvdb_txn *txn)
{
    layout_init(out, &txn->schema.meshes.list, txn->schema.meshes.shapes);
}

static status read_bodies(body_records *out, const pvdb_txn *txn, span shape)
{
    features whole = {.layout = &txn->schema.meshes};
    TRY(features_read_shape(&whole, shape));
    return body_records_read(out, &whole);
}

status part_table_bodies(body_records *out, const pvdb_txn *txn, uint64_t id)
{
    span shape;
    TRY(table_require(&shape, txn, TABLE_SHAPES, id_key(&id)));
    return read_bodies(out, txn, shape);
}

static status count_unsplit(uint64_t *out, const pvdb_txn *txn)
{
    span value;
    TRY(table_get(&value, txn, TABLE_PARTS, id_key(&unsplit_key)));
    if (value.data && value.size != sizeof *out)
        return table_damaged(txn, TABLE_PARTS);
    *out = value.data ? load_u64(value.data) : 0;
    return STATUS_OK;
}

static status change_unsplit(pvdb_txn *txn, bool more)
{
    uint64_t count;
    TRY(count_unsplit(&count, txn));
    count = more ? count + 1 : count - 1;
    return count ? table_put(txn, TABLE_PARTS, id_key(&unsplit_key), id_key(&count))
                 : table_delete(txn, TABLE_PARTS, id_key(&unsplit_key));
}

/* A block wants a view for each row. It has no descriptors, and takes no space. */
static status write_rows(buffer *out, const feature_layout *layout, const body_records *bodies,
                         uint64_t id)
{
    static const uint8_t nothing[sizeof(uint16_t)];
    features body = {layout, 1, 1, nothing, nothing, .pivot_distances = nothing};
    for (uint32_t number = 0; number < bodies->count; number++) {
        body.shape = body_records_shape(bodies, number);
        TRY(block_row_write(out, &body, id << PART_BITS | number, 0, (span){0}));
    }
    return STATUS_OK;
}

static status unpack(buffer *rows, const feature_layout *layout, span bytes)
{
    block stored;
    TRY(block_read(&stored, layout, bytes, (span){0}));
    return block_unpack(rows, &stored);
}

typedef struct {
    pvdb_txn *txn;
    feature_layout layout;
    uint64_t key; /* of the block that is being changed */
    buffer before, after, packed;
} block_change;

static status take_block(void *context, span key, span value)
{
    block_change *const self = context;
    self->key = load_u64(key.data);
    TRY(unpack(&self->before, &self->layout, value));
    return TABLE_STOP;
}

/* All rows have one size, and start with their id. */
static size_t row_size(span rows, const feature_layout *layout)
{
    return rows.size ? rows.size / block_row_count(rows, layout) : 1;
}

static uint64_t object_at(span rows, size_t offset)
{
    return part_object(load_u64(rows.data + offset));
}

static status put_block(block_change *self, uint64_t key, span rows)
{
    self->packed.size = 0;
    TRY(block_pack(&self->packed, rows, &self->layout));
    return table_put(self->txn, TABLE_PARTS, id_key(&key), buffer_span(&self->packed));
}

static status put_blocks(block_change *self)
{
    const span rows = buffer_span(&self->after);
    const size_t size = row_size(rows, &self->layout);
    TRY(table_delete(self->txn, TABLE_PARTS, id_key(&self->key)));
    for (size_t first = 0, end = size; end <= rows.size; end += size) {
        const uint64_t id = object_at(rows, end - size);
        const bool last = end == rows.size;
        const bool full = end - first >= BLOCK_ROWS * size && (last || object_at(rows, end) != id);
        if (full || last) {
            TRY(put_block(self, full ? id : self->key, (span){rows.data + first, end - first}));
            first = end;
        }
    }
    return STATUS_OK;
}

/* Gives the object the rows of these bodies, which may be none. */
static status change_block(block_change *self, uint64_t id, const body_records *bodies)
{
    TRY(table_walk(self->txn, TABLE_PARTS, id_key(&id), take_block, self));
    const span rows = buffer_span(&self->before);
    const size_t size = row_size(rows, &self->layout);
    size_t first = 0, end = 0;
    for (size_t at = 0; at < rows.size; at += size) {
        first += object_at(rows, at) < id ? size : 0;
        end += object_at(rows, at) <= id ? size : 0;
    }
    buffer_put(&self->after, rows.data, first);
    TRY(write_rows(&self->after, &self->layout, bodies, id));
    if (end < rows.size)
        buffer_put(&self->after, rows.data + end, rows.size - end);
    TRY(buffer_status(&self->after));
    return put_blocks(self);
}

static status change(pvdb_txn *txn, const record *object, bool adding)
{
    if (object->manifest.kind != PVDB_KIND_MESH)
        return STATUS_OK;
    body_records bodies;
    TRY(part_table_bodies(&bodies, txn, object->id));
    if (!bodies.split)
        return change_unsplit(txn, adding);
    if (!bodies.count)
        return STATUS_OK;
    block_change self = {.txn = txn, .key = last_key};
    layout_of_rows(&self.layout, txn);
    const status result = change_block(&self, object->id, adding ? &bodies : &(body_records){0});
    buffer_free(&self.before);
    buffer_free(&self.after);
    buffer_free(&self.packed);
    return result;
}

static status insert(pvdb_txn *txn, void **state, const secondary_entry *entry)
{
    (void)state;
    return change(txn, entry->object, true);
}

static status remove_object(pvdb_txn *txn, void **state, const record *object)
{
    (void)state;
    return change(txn, object, false);
}

/* ---- Checking ---- */

typedef struct {
    const pvdb_txn *txn;
    feature_layout layout;
    uint64_t unsplit;
    uint64_t expected_bytes, found_bytes; /* of all rows */
    buffer expected, found;
} auditor;

static status find_rows(void *context, span key, span value)
{
    (void)key;
    auditor *const self = context;
    TRY(unpack(&self->found, &self->layout, value));
    return TABLE_STOP;
}

/* The mesh's block must have its rows as they are computed now. */
static status audit_mesh(void *context, span key, span value)
{
    auditor *const self = context;
    body_records bodies;
    child_pulse(1);
    TRY(read_bodies(&bodies, self->txn, value));
    self->unsplit += !bodies.split;
    if (!bodies.count)
        return STATUS_OK;
    const uint64_t id = load_u64(key.data);
    self->expected.size = self->found.size = 0;
    TRY(write_rows(&self->expected, &self->layout, &bodies, id));
    TRY(table_walk(self->txn, TABLE_PARTS, key, find_rows, self));
    self->expected_bytes += self->expected.size;
    const span rows = buffer_span(&self->found);
    const span first = block_row_find(rows, &self->layout, id << PART_BITS);
    const bool same = first.data &&
                      self->expected.size <= (size_t)(rows.data + rows.size - first.data) &&
                      memcmp(first.data, self->expected.data, self->expected.size) == 0;
    return same ? STATUS_OK : table_damaged(self->txn, TABLE_PARTS);
}

static status count_rows(void *context, span key, span value)
{
    (void)key;
    auditor *const self = context;
    self->found.size = 0;
    TRY(unpack(&self->found, &self->layout, value));
    self->found_bytes += self->found.size;
    return STATUS_OK;
}

static status audit_all(auditor *self)
{
    const uint64_t first = 1;
    uint64_t unsplit;
    TRY(table_walk(self->txn, TABLE_SHAPES, (span){0}, audit_mesh, self));
    TRY(table_walk(self->txn, TABLE_PARTS, id_key(&first), count_rows, self));
    TRY(count_unsplit(&unsplit, self->txn));
    return unsplit == self->unsplit && self->found_bytes == self->expected_bytes
               ? STATUS_OK
               : table_damaged(self->txn, TABLE_PARTS);
}

static status audit(pvdb_txn *txn, void **state)
{
    (void)state;
    if (txn->format == 1 || settings_check_current(&txn->schema.settings) != STATUS_OK)
        return STATUS_OK;
    auditor self = {.txn = txn};
    layout_of_rows(&self.layout, txn);
    const status result = audit_all(&self);
    buffer_free(&self.expected);
    buffer_free(&self.found);
    return result;
}

const secondary_index part_index = {
    .tables = TABLE_BIT(TABLE_PARTS), .insert = insert, .remove = remove_object, .audit = audit};

/* ---- Listing the blocks for a search ---- */

/* The walk has tested the block's checksum, so all of its parts count as verified. */
static status list_block(void *context, span key, span value)
{
    part_blocks *const out = context;
    const stored_block found = {.key = load_u64(key.data),
                                .bytes = value,
                                .layout = &out->layout,
                                .verified = &out->verified};
    buffer_put(&out->blocks, &found, sizeof found);
    return buffer_status(&out->blocks);
}

status part_table_list(part_blocks *out, const pvdb_txn *txn)
{
    out->blocks = (buffer){0};
    atomic_init(&out->verified, UINT32_MAX);
    layout_of_rows(&out->layout, txn);
    uint64_t unsplit = txn->totals.meshes;
    if (txn->format > 1)
        TRY(count_unsplit(&unsplit, txn));
    if (unsplit)
        return FAIL(
            STATUS_INCOMPATIBLE,
            "%llu of the meshes have not been split into their parts yet; `pivotdb reindex` "
            "does that",
            (unsigned long long)unsplit);
    const uint64_t first = 1;
    return table_walk(txn, TABLE_PARTS, id_key(&first), list_block, out);
}
