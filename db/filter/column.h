/* A column: the values of one field for a range of 1,024 object ids, as a small inverted index.
 *
 * It holds the distinct keys in order, and for each the *rows* that have it. A row is an id's place
 * in its range. An interval of keys is found by binary search, and its rows are adjacent.
 *
 *     u32 keys, u32 key_starts[keys + 1], u32 row_starts[keys + 1], u16 rows[], the keys' bytes */
#ifndef PIVOTDB_FILTER_COLUMN_H
#define PIVOTDB_FILTER_COLUMN_H

#include "db/filter/key.h"

enum { RANGE_ROWS = 1024 };

/* Zeroed, it is an empty column. */
typedef struct {
    uint32_t key_count, row_count;
    const uint8_t *key_starts, *row_starts, *rows;
    span keys;
} field_column;

/* False if the sizes do not add up. Bytes whose data is NULL are an empty column. The functions
 * below stay within a column's bytes whatever else is wrong with them. */
bool column_read(field_column *out, span bytes);

static inline uint32_t column_key_start(const field_column *from, uint32_t index)
{
    return MIN(load_u32(from->key_starts + sizeof(uint32_t) * index), (uint32_t)from->keys.size);
}

static inline span column_key(const field_column *from, uint32_t index)
{
    const uint32_t end = column_key_start(from, index + 1);
    const uint32_t start = MIN(column_key_start(from, index), end);
    return (span){from->keys.data + start, end - start};
}

/* The key without its class byte. */
static inline span column_payload(const field_column *from, uint32_t index)
{
    const span key = column_key(from, index);
    return key.size ? (span){key.data + 1, key.size - 1} : key;
}

/* The rows of key i are at the places from column_row_start(i) to column_row_start(i + 1). */
static inline uint32_t column_row_start(const field_column *from, uint32_t index)
{
    return MIN(load_u32(from->row_starts + sizeof(uint32_t) * index), from->row_count);
}

static inline uint16_t column_row(const field_column *from, uint32_t place)
{
    return load_u16(from->rows + sizeof(uint16_t) * place) % RANGE_ROWS;
}

/* The first key from `first` on that is not below `key`, or key_count. */
uint32_t column_seek(const field_column *from, uint32_t first, span key);

static inline uint32_t column_class_start(const field_column *from, key_class class_byte)
{
    /* Most columns have one class or two, so their ends usually tell. */
    const span least = {&(uint8_t){(uint8_t)class_byte}, 1};
    if (from->key_count == 0 || key_compare(column_key(from, 0), least) >= 0)
        return 0;
    if (key_compare(column_key(from, from->key_count - 1), least) < 0)
        return from->key_count;
    return column_seek(from, 0, least);
}

/* Sets out[row] to `value` for the rows of the keys from `first` to before `end`. */
void column_mark(uint8_t out[RANGE_ROWS], const field_column *from, uint32_t first, uint32_t end,
                 uint8_t value);

/* Adds an entry to a list for column_pack. It takes this much more than the payload. */
enum { ENTRY_OVERHEAD = 7 };
void column_entry_put(buffer *entries, uint16_t row, key_class class_byte, span payload);

/* Sets `out` to a column of the entries, and of those rows of `old` that are not marked in
 * `dropped`. If that is nothing, `out` is empty. Equal contents give equal bytes. */
status column_pack(buffer *out, span entries, const field_column *old,
                   const uint8_t dropped[RANGE_ROWS]);

#endif
