/* The keypoints of stored views: a record for each, under the object's id and the view's number.
 *
 * Like an object's descriptors, they are data of their own, since a database need not keep the
 * pictures. The postings are derived from them. In these
 * functions `strings` has each view's string after its u32 size, in the order of the manifest. */
#ifndef PIVOTDB_KEYPOINT_TABLE_H
#define PIVOTDB_KEYPOINT_TABLE_H

#include "db/objects/secondary.h"
#include "descriptors/keypoints/keypoints.h"

/* Whether the views of an object of this kind have keypoints. */
static inline bool keypoints_kept(const stored_settings *settings, pvdb_kind kind)
{
    return settings->keypoints == KEYPOINTS_KEPT && kind == PVDB_KIND_PHOTO;
}

/* Fails unless the database can get the keypoints that it needs for adding `given`. */
status keypoint_table_check_given(const pvdb_txn *txn, const pvdb_description *given);

/* Makes the records those of the entry's object. `before` is what it replaces, or NULL. `unchanged`
 * is set to the number of leading views that the two share, whose records stay as they are. */
status keypoint_table_store(uint32_t *unchanged, pvdb_txn *txn, const record *before,
                            const secondary_entry *entry);

/* Removes the records of an object's views from `first` on. */
status keypoint_table_remove(pvdb_txn *txn, const record *object, uint32_t first);

/* Appends the strings of `count` views from `first` on, whatever extractor made them. For views
 * that have keypoints: a missing record is damage. */
status keypoint_table_get(buffer *strings, const pvdb_txn *txn, uint64_t id, uint32_t first,
                          uint32_t count);

/* Gives the renewed description of a stored object its keypoints: `exported` if that is not empty,
 * or those that `from` has under the id, or if these are lost or outdated new ones. */
status keypoint_table_renew(pvdb_description *renewed, const pvdb_txn *from, uint64_t id,
                            span exported);

/* One view's keypoints, in place. */
status keypoint_table_read(keypoints *out, const pvdb_txn *txn, uint64_t id, uint32_t view);

#endif
