/* Storing and fetching the keypoints of views. */
#include "db/identify/keypoint_table.h"

#include "db/storage/table.h"

/* Big-endian, so that a new object's records come last. */
typedef struct __attribute__((packed)) {
    uint64_t id;
    uint16_t view;
} view_key;

static span key_of(view_key *room, uint64_t id, uint32_t view)
{
    *room = (view_key){__builtin_bswap64(id), __builtin_bswap16((uint16_t)view)};
    return (span){(const uint8_t *)room, sizeof *room};
}

status keypoint_table_put(pvdb_txn *txn, uint64_t id, span strings)
{
    reader in = {.rest = strings};
    for (uint32_t view = 0; in.rest.size > 0 && !in.failed; view++) {
        view_key key;
        keypoints own;
        TRY(keypoints_read(&own, reader_sized(&in)));
        if (own.stored.size > 0)
            TRY(table_put(txn, TABLE_KEYPOINTS, key_of(&key, id, view), own.stored));
    }
    return STATUS_OK;
}

status keypoint_table_remove(pvdb_txn *txn, uint64_t id, uint32_t view_count)
{
    view_key key;
    for (uint32_t view = 0; view < view_count; view++)
        TRY(table_delete(txn, TABLE_KEYPOINTS, key_of(&key, id, view)));
    return STATUS_OK;
}

status keypoint_table_get(buffer *strings, const pvdb_txn *txn, uint64_t id, uint32_t first,
                          uint32_t count)
{
    for (uint32_t view = first; view < first + count; view++) {
        view_key key;
        span string;
        TRY(table_require(&string, txn, TABLE_KEYPOINTS, key_of(&key, id, view)));
        buffer_put_sized(strings, string);
    }
    return buffer_status(strings);
}

status keypoint_table_read(keypoints *out, const pvdb_txn *txn, uint64_t id, uint32_t view)
{
    view_key key;
    span string;
    TRY(table_require(&string, txn, TABLE_KEYPOINTS, key_of(&key, id, view)));
    return keypoints_read(out, string);
}
