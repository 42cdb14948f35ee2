/* Going through the ranges of ids. Most rows are decided from the stored columns. For the others,
 * which are not indexed yet or were too large, columns are made in memory from their records. */
#include "db/filter/selection.h"

#include "db/filter/column_table.h"
#include "db/filter/evaluate.h"

/* Records are collected until their entries take this much, and then evaluated. */
enum { BATCH_BYTES = 1 << 20 };

typedef struct {
    const pvdb_txn *txn;
    expression *steps;
    uint32_t field_count;
    field_column *columns; /* one for each of the expression's fields, as are the next two */
    buffer *packed;        /* the bytes of columns made in memory */
    uint32_t *places;      /* in `collected` */
    evaluator machine;
    uint8_t *bits; /* of the current range */
    field_set collected;
    uint16_t batch[RANGE_ROWS]; /* the rows that are in `collected` */
    uint32_t batch_size;
} selector;

static void pack_truths(uint8_t *bits, const uint8_t *truths)
{
    /* Only TRUTH_TRUE has the second bit. The product gathers one bit of each byte in its top. */
    for (size_t byte = 0; byte < RANGE_ROWS / 8; byte++)
        bits[byte] = (uint8_t)((load_u64(truths + 8 * byte) >> 1 & 0x0101010101010101) *
                                   0x0102040810204080 >>
                               56);
}

static status evaluate_columns(const uint8_t **truths, selector *self)
{
    for (uint32_t index = 0; index < self->field_count; index++)
        expression_field(self->steps, index)->seen |= self->columns[index].key_count > 0;
    return evaluate(truths, &self->machine, self->steps, self->columns);
}

static status finish_batch(selector *self)
{
    if (self->batch_size == 0)
        return STATUS_OK;
    for (uint32_t index = 0; index < self->field_count; index++) {
        buffer *const packed = &self->packed[index];
        const field *const from = field_set_at(&self->collected, self->places[index]);
        TRY(column_pack(packed, buffer_span(&from->entries), &(field_column){0}, NULL));
        column_read(&self->columns[index], packed->size ? buffer_span(packed) : (span){0});
    }
    const uint8_t *truths;
    TRY(evaluate_columns(&truths, self));
    for (uint32_t index = 0; index < self->batch_size; index++) {
        const uint16_t row = self->batch[index];
        self->bits[row / 8] &= (uint8_t) ~(1 << row % 8);
        self->bits[row / 8] |= (uint8_t)((truths[row] == TRUTH_TRUE) << row % 8);
    }
    self->batch_size = 0;
    field_set_clear(&self->collected);
    return STATUS_OK;
}

static status add_to_batch(void *context, const record *object)
{
    selector *const self = context;
    TRY(field_set_collect(&self->collected, object));
    self->batch[self->batch_size++] = object->id % RANGE_ROWS;
    const bool full = self->collected.bytes >= BATCH_BYTES || self->batch_size == RANGE_ROWS;
    return full ? finish_batch(self) : STATUS_OK;
}

/* Marks the rows of which the stored columns lack something that the expression needs. */
static status find_undecided(uint8_t out[RANGE_ROWS], const selector *self, uint64_t range)
{
    field_column incomplete = {0};
    if (self->collected.has_metadata)
        TRY(column_table_get(&incomplete, self->txn, range, FIELD_INCOMPLETE));
    for (uint32_t index = 0; index < self->field_count; index++) {
        const field_column *const from = &self->columns[index];
        const uint32_t last = from->key_count - 1;
        if (from->key_count &&
            span_equal(column_key(from, last), (span){&(uint8_t){KEY_OMITTED}, 1}))
            column_mark(out, from, last, last + 1, true);
        if (!incomplete.key_count || !field_is_metadata(expression_field(self->steps, index)->name))
            continue;
        uint8_t lacking[RANGE_ROWS] = {0};
        column_mark(lacking, &incomplete, 0, incomplete.key_count, true);
        column_mark(lacking, from, 0, from->key_count, false);
        for (size_t row = 0; row < RANGE_ROWS; row++)
            out[row] |= lacking[row];
    }
    return STATUS_OK;
}

static status select_indexed(selector *self, uint64_t range)
{
    for (uint32_t index = 0; index < self->field_count; index++)
        TRY(column_table_get(&self->columns[index], self->txn, range,
                             expression_field(self->steps, index)->name));
    const uint8_t *truths;
    TRY(evaluate_columns(&truths, self));
    pack_truths(self->bits, truths);
    uint8_t undecided[RANGE_ROWS] = {0};
    TRY(find_undecided(undecided, self, range));
    for (const uint8_t *row = undecided;
         (row = memchr(row, true, (size_t)(undecided + RANGE_ROWS - row))); row++) {
        const uint64_t id = range * RANGE_ROWS + (uint64_t)(row - undecided);
        TRY(records_walk(self->txn, id, id, add_to_batch, self));
    }
    return STATUS_OK;
}

static status select_ranges(id_set *out, selector *self)
{
    uint64_t indexed;
    TRY(column_table_last_indexed(&indexed, self->txn));
    for (uint32_t index = 0; index < self->field_count; index++)
        TRY(field_set_add(&self->places[index], &self->collected,
                          text_span(expression_field(self->steps, index)->name)));
    for (uint64_t first = 0; first / 8 < out->size; first += RANGE_ROWS) {
        const uint64_t last = first + RANGE_ROWS - 1;
        self->bits = out->bits + first / 8;
        if (indexed && first <= indexed)
            TRY(select_indexed(self, first / RANGE_ROWS));
        if (last > indexed)
            TRY(records_walk(self->txn, MAX(first, indexed + 1), last, add_to_batch, self));
        TRY(finish_batch(self));
    }
    for (size_t at = 0; at < out->size; at += sizeof(uint64_t))
        out->count += (uint64_t)__builtin_popcountll(load_u64(out->bits + at));
    return STATUS_OK;
}

status selection_run(id_set *out, const pvdb_txn *txn, expression *steps)
{
    const uint32_t count = expression_field_count(steps);
    field_column *const columns = calloc(count + 1, sizeof *columns);
    buffer *const packed = calloc(count + 1, sizeof *packed);
    uint32_t *const places = calloc(count + 1, sizeof *places);
    selector self = {.txn = txn,
                     .steps = steps,
                     .field_count = count,
                     .columns = columns,
                     .packed = packed,
                     .places = places};
    out->size = (txn->totals.last_id / RANGE_ROWS + 1) * (RANGE_ROWS / 8);
    out->bits = calloc(out->size, 1);
    const status result =
        out->bits && columns && packed && places ? select_ranges(out, &self) : FAIL_MEMORY();
    for (uint32_t index = 0; packed && index < count; index++)
        buffer_free(&packed[index]);
    free(columns);
    free(packed);
    free(places);
    field_set_free(&self.collected);
    evaluator_free(&self.machine);
    return result;
}
