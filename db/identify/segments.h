/* The segments of the inverted file, as records of the table `postings`.
 *
 * One record lists the segments. Each has a record of its views, a bit for each view that is still
 * stored, and its chunks (index/identify/postings.h). Only those bits ever change: a segment is
 * built from the keypoints of its views, and dropped whole. */
#ifndef PIVOTDB_SEGMENTS_H
#define PIVOTDB_SEGMENTS_H

#include "db/storage/table.h"
#include "index/identify/postings.h"

typedef struct __attribute__((packed, may_alias)) {
    uint64_t id;
    uint16_t view;
} view_ref;

/* An entry in the list of segments. */
typedef struct {
    uint64_t number;
    uint64_t first_id, last_id;
    uint16_t view_count, live_count;
    uint32_t chunk_count;
} segment;

/* A segment's views, by id and number, in place; and a copy of their bits. */
typedef struct {
    const view_ref *refs;
    uint8_t live[SEGMENT_VIEWS / 8];
} segment_views;

/* The list is a buffer of `segment`. */
status segments_load(buffer *out, const pvdb_txn *txn);
status segments_store(pvdb_txn *txn, const buffer *list);

static inline size_t segments_count(const buffer *list)
{
    return list->size / sizeof(segment);
}

status segment_read_views(segment_views *out, const pvdb_txn *txn, const segment *self);

/* Appends a span for each chunk. */
status segment_read_chunks(buffer *out, const pvdb_txn *txn, const segment *self);

/* Appends a view_ref for each view that is still stored. */
status segment_list_live(buffer *out, const pvdb_txn *txn, const segment *self);

/* Clears the bits of an object's views from `first` on, in `views` alone. Returns how many were
 * set. */
uint32_t segment_views_exclude(segment_views *views, const segment *self, view_ref first);

/* Marks them as removed. */
status segment_remove(segment *self, pvdb_txn *txn, view_ref first);

/* Builds segment `number` in `to` from the keypoints in `from`, which may be the same transaction.
 * Sorts the 1 to SEGMENT_VIEWS `refs`. */
status segment_write(segment *out, pvdb_txn *to, const pvdb_txn *from, uint64_t number,
                     view_ref *refs, uint32_t count);
status segment_drop(pvdb_txn *txn, const segment *self);

/* Fails unless the postings of the stored views are those that their keypoints give. */
status segment_audit(const pvdb_txn *txn, const segment *self);

#endif
