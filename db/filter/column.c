/* Searching a column, and packing one from new entries and an old column. */
#include "db/filter/column.h"

#include <stdlib.h>

bool column_read(field_column *out, span bytes)
{
    *out = (field_column){0};
    if (!bytes.data)
        return true;
    reader in = {.rest = bytes};
    field_column read = {.key_count = reader_u32(&in)};
    const size_t last = sizeof(uint32_t) * read.key_count;
    read.key_starts = reader_take(&in, last + sizeof(uint32_t));
    read.row_starts = reader_take(&in, last + sizeof(uint32_t));
    if (in.failed)
        return false;
    read.row_count = load_u32(read.row_starts + last);
    read.rows = reader_take(&in, sizeof(uint16_t) * read.row_count);
    read.keys = in.rest;
    if (in.failed || read.keys.size != load_u32(read.key_starts + last))
        return false;
    *out = read;
    return true;
}

uint32_t column_seek(const field_column *from, uint32_t first, span key)
{
    uint32_t end = from->key_count;
    while (first < end) {
        const uint32_t middle = first + (end - first) / 2;
        if (key_compare(column_key(from, middle), key) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

void column_mark(uint8_t out[RANGE_ROWS], const field_column *from, uint32_t first, uint32_t end,
                 uint8_t value)
{
    if (first >= end)
        return;
    const field_column own = *from; /* which a store to `out` cannot change */
    const uint32_t stop = column_row_start(&own, end);
#pragma GCC unroll 4
    for (uint32_t place = column_row_start(&own, first); place < stop; place++)
        out[column_row(&own, place)] = value;
}

void column_entry_put(buffer *entries, uint16_t row, key_class class_byte, span payload)
{
    uint8_t *const entry = buffer_extend(entries, ENTRY_OVERHEAD + payload.size);
    if (!entry)
        return;
    const uint32_t key_size = (uint32_t)payload.size + 1;
    memcpy(entry, &row, sizeof row);
    memcpy(entry + sizeof row, &key_size, sizeof key_size);
    entry[ENTRY_OVERHEAD - 1] = (uint8_t)class_byte;
    if (payload.size)
        memcpy(entry + ENTRY_OVERHEAD, payload.data, payload.size);
}

typedef struct {
    span key;
    uint16_t row;
} entry;

static int compare_entries(const void *left, const void *right)
{
    const entry *const a = left, *const b = right;
    const int order = key_compare(a->key, b->key);
    return order ? order : a->row - b->row;
}

static status sort_entries(buffer *out, span entries)
{
    for (reader in = {.rest = entries}; in.rest.size;) {
        entry next = {.row = reader_u16(&in)};
        next.key = reader_sized(&in);
        buffer_put(out, &next, sizeof next);
    }
    TRY(buffer_status(out));
    if (out->size)
        qsort(out->data, out->size / sizeof(entry), sizeof(entry), compare_entries);
    return STATUS_OK;
}

/* The parts of a column that is being packed, each with room for all that may come. */
typedef struct {
    uint32_t *key_starts, *row_starts;
    uint16_t *rows;
    uint8_t *keys;
    uint32_t key_count, row_count, key_bytes;
    span last_key;
} packer;

/* Entries come in order. */
static void pack_entry(packer *self, entry next)
{
    const bool same_key = self->key_count && (next.key.data == self->last_key.data ||
                                              span_equal(next.key, self->last_key));
    if (!same_key) {
        self->key_starts[self->key_count] = self->key_bytes;
        self->row_starts[self->key_count++] = self->row_count;
        memcpy(self->keys + self->key_bytes, next.key.data, next.key.size);
        self->key_bytes += (uint32_t)next.key.size;
    }
    self->last_key = next.key;
    if (!same_key || self->rows[self->row_count - 1] != next.row)
        self->rows[self->row_count++] = next.row;
}

/* False if the old column's starts do not rise, so that it would not fit in the packer. */
static bool merge(packer *out, const entry *added, const entry *added_end, const field_column *old,
                  const uint8_t *dropped)
{
    for (uint32_t index = 0; index < old->key_count; index++) {
        const span key = column_key(old, index);
        const uint32_t first = column_row_start(old, index), end = column_row_start(old, index + 1);
        if (key.size == 0 || first >= end)
            return false;
        for (uint32_t place = first; place < end; place++) {
            const entry kept = {key, column_row(old, place)};
            if (dropped[kept.row])
                continue;
            while (added < added_end && compare_entries(added, &kept) < 0)
                pack_entry(out, *added++);
            pack_entry(out, kept);
        }
    }
    while (added < added_end)
        pack_entry(out, *added++);
    return true;
}

static status write_column(buffer *out, packer *parts)
{
    if (parts->key_count == 0)
        return STATUS_OK;
    parts->key_starts[parts->key_count] = parts->key_bytes;
    parts->row_starts[parts->key_count] = parts->row_count;
    buffer_put_u32(out, parts->key_count);
    buffer_put(out, parts->key_starts, sizeof(uint32_t) * (parts->key_count + 1));
    buffer_put(out, parts->row_starts, sizeof(uint32_t) * (parts->key_count + 1));
    buffer_put(out, parts->rows, sizeof(uint16_t) * parts->row_count);
    buffer_put(out, parts->keys, parts->key_bytes);
    return buffer_status(out);
}

static status pack_sorted(buffer *out, const entry *added, size_t count, size_t added_bytes,
                          const field_column *old, const uint8_t *dropped)
{
    const size_t starts = count + old->key_count + 1, rows = count + old->row_count;
    uint32_t *const memory = malloc(2 * starts * sizeof(uint32_t) + rows * sizeof(uint16_t) +
                                    added_bytes + old->keys.size);
    if (!memory)
        return FAIL_MEMORY();
    packer parts = {.key_starts = memory, .row_starts = memory + starts};
    parts.rows = (uint16_t *)(parts.row_starts + starts);
    parts.keys = (uint8_t *)(parts.rows + rows);
    const status result = merge(&parts, added, count ? added + count : added, old, dropped)
                              ? write_column(out, &parts)
                              : FAIL(STATUS_DAMAGED, "a column of the filters' index is damaged");
    free(memory);
    return result;
}

status column_pack(buffer *out, span entries, const field_column *old,
                   const uint8_t dropped[RANGE_ROWS])
{
    buffer sorted = {0};
    out->size = 0;
    status result = sort_entries(&sorted, entries);
    if (result == STATUS_OK)
        result = pack_sorted(out, (const entry *)sorted.data, sorted.size / sizeof(entry),
                             entries.size, old, dropped);
    buffer_free(&sorted);
    return result;
}
