/* Checking whole tables: their trees before the objects are checked, and their totals after. */
#include "db/storage/block_checksums.h"
#include "db/storage/block_table.h"
#include "db/storage/table.h"
#include "db/upkeep/audit.h"

#include <inttypes.h>
#include <xxhash.h>

enum { RECORDS_PER_PULSE = 4096 };

static status count_record(void *context, span key, span value)
{
    (void)key, (void)value;
    audit *const self = context;
    if (++self->records % RECORDS_PER_PULSE == 0)
        audit_progress(self);
    return STATUS_OK;
}

/* The objects' pass tests the checksums of format 1's tables, and can say whose a record is. */
static status check_tree(audit *self, table which)
{
    if ((int)which >= FORMAT_1_TABLES)
        return table_walk(self->txn, which, (span){0}, count_record, self);
    return table_walk_unverified(self->txn, which, count_record, self);
}

status audit_trees(audit *self)
{
    for (table which = TABLE_META + 1; which < TABLE_COUNT; which++) {
        audit_stage(self, "table '%s'", table_name(which));
        TRY(audit_note(self, NULL, check_tree(self, which)));
    }
    return STATUS_OK;
}

uint64_t reference_hash(span content_id)
{
    return XXH3_64bits(content_id.data, content_id.size);
}

typedef struct {
    audit *all;
    uint64_t rows, references;
    buffer unpacked, packed;
} tally;

static status tally_block(void *context, span key, span value)
{
    tally *const self = context;
    const pvdb_txn *const txn = self->all->txn;
    TRY(count_record(self->all, key, value));
    if (txn->format > 1)
        TRY(block_checksums_check(txn, load_u64(key.data), value));
    const uint64_t number = reader_u64(&(reader){.rest = key});
    self->all->found.last_block =
        MAX(self->all->found.last_block, number ^ block_key_of_kind(block_key_kind(number)));
    if (self->all->state.so_far.outdated)
        return STATUS_OK;
    const feature_layout *const layout = schema_layout(&txn->schema, block_key_kind(number));
    block stored;
    self->unpacked.size = self->packed.size = 0;
    TRY(block_table_read(&stored, txn, number, value));
    self->rows += block_population(&stored);
    stored.tombstones = (span){0};
    TRY(block_unpack(&self->unpacked, &stored));
    TRY(block_pack(&self->packed, buffer_span(&self->unpacked), layout));
    return span_equal(buffer_span(&self->packed), value) ? STATUS_OK
                                                         : table_damaged(txn, TABLE_BLOCKS);
}

static status tally_note(void *context, span key, span value)
{
    const tally *const self = context;
    span listed;
    TRY(count_record(self->all, key, value));
    return table_require_unverified(&listed, self->all->txn, TABLE_BLOCKS, key);
}

static status tally_references(void *context, span key, span value)
{
    tally *const self = context;
    const uint64_t count = reader_u64(&(reader){.rest = value});
    TRY(count_record(self->all, key, value));
    self->references += count * reference_hash(key);
    return count ? STATUS_OK : table_damaged(self->all->txn, TABLE_REFERENCES);
}

static status expect(audit *self, table which, uint64_t count, uint64_t expected)
{
    if (count == expected)
        return STATUS_OK;
    return audit_note(self, NULL,
                      FAIL(STATUS_DAMAGED,
                           "the table '%s' has %" PRIu64 " entries, and should have %" PRIu64,
                           table_name(which), count, expected));
}

/* Each object has been found to have entries of its own, so equal counts leave none over. */
static status compare_counts(audit *self, const tally *counted)
{
    const uint64_t objects = totals_objects(&self->found);
    uint64_t counts[TABLE_COUNT];
    for (table which = TABLE_META; which < TABLE_COUNT; which++)
        TRY(table_count(&counts[which], self->txn, which));
    TRY(expect(self, TABLE_NAMES, counts[TABLE_NAMES], objects));
    TRY(expect(self, TABLE_VIEWS, counts[TABLE_VIEWS], objects));
    TRY(expect(self, TABLE_CONTENTS, counts[TABLE_CONTENTS], objects));
    TRY(expect(self, TABLE_SHAPES, counts[TABLE_SHAPES], self->found.meshes));
    TRY(expect(self, TABLE_SOURCES, counts[TABLE_SOURCES], counts[TABLE_REFERENCES]));
    if (self->txn->format > 1)
        TRY(expect(self, TABLE_BLOCK_CHECKSUMS, counts[TABLE_BLOCK_CHECKSUMS],
                   counts[TABLE_BLOCKS]));
    if (!self->state.so_far.outdated)
        TRY(expect(self, TABLE_BLOCKS, counted->rows, objects));
    if (counted->references != self->references)
        return FAIL(STATUS_DAMAGED, "the table 'references' does not count the objects' sources");
    return STATUS_OK;
}

static status compare_totals(const audit *self)
{
    const totals *const stored = &self->txn->totals, *const found = &self->found;
    if (self->txn->totals_damaged || stored->photos != found->photos ||
        stored->meshes != found->meshes || stored->vectors != found->vectors ||
        stored->views != found->views || stored->last_id < found->last_id ||
        stored->last_block < found->last_block)
        return FAIL(STATUS_DAMAGED, "the totals are damaged");
    return STATUS_OK;
}

status audit_totals(audit *self)
{
    tally counted = {.all = self};
    audit_stage(self, "index");
    const status result = table_walk(self->txn, TABLE_BLOCKS, (span){0}, tally_block, &counted);
    buffer_free(&counted.unpacked);
    buffer_free(&counted.packed);
    TRY(result);
    TRY(table_walk(self->txn, TABLE_FREE_BLOCKS, (span){0}, tally_note, &counted));
    TRY(table_walk(self->txn, TABLE_TOMBSTONES, (span){0}, tally_note, &counted));
    TRY(table_walk(self->txn, TABLE_REFERENCES, (span){0}, tally_references, &counted));
    TRY(compare_counts(self, &counted));
    return compare_totals(self);
}
