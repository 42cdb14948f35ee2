/* The keypoints of stored views: a record for each, under the object's id and the view's number.
 *
 * Like an object's descriptors, they are data of their own, since a database need not keep the
 * pictures. The postings are derived from them. A view with an empty string has no record. In these
 * functions `strings` has each view's string after its u32 size, in the order of the manifest. */
#ifndef PIVOTDB_KEYPOINT_TABLE_H
#define PIVOTDB_KEYPOINT_TABLE_H

#include "db/storage/txn.h"
#include "descriptors/keypoints/keypoints.h"

/* Of a query's string, only the stored part is kept. */
status keypoint_table_put(pvdb_txn *txn, uint64_t id, span strings);
status keypoint_table_remove(pvdb_txn *txn, uint64_t id, uint32_t view_count);

/* Appends the strings of `count` views from `first` on, whatever extractor made them. For views
 * that have keypoints: a missing record is damage. */
status keypoint_table_get(buffer *strings, const pvdb_txn *txn, uint64_t id, uint32_t first,
                          uint32_t count);

/* One view's keypoints, in place. */
status keypoint_table_read(keypoints *out, const pvdb_txn *txn, uint64_t id, uint32_t view);

#endif
