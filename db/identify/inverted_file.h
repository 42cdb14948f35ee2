/* The inverted file of all stored keypoints: keeping it in step with the objects, and asking it for
 * the views that a picture may show. */
#ifndef PIVOTDB_INVERTED_FILE_H
#define PIVOTDB_INVERTED_FILE_H

#include "db/filter/filter.h"
#include "db/identify/segments.h"
#include "db/objects/secondary.h"
#include "index/identify/picture.h"

extern const secondary_index inverted_file_index;

/* Up to this many views, searches take no short cuts. */
enum { SMALL_COLLECTION = 4096 };

/* The segments as one transaction sees them. Threads may share it. */
typedef struct {
    buffer segments, chunks;
    segment_views *views; /* of each segment; the bits are those of the views that pass */
    uint32_t view_count, passing_count;
} inverted_file;

/* It must be closed whatever this returns, and before the transaction changes. */
status inverted_file_open(inverted_file *out, pvdb_txn *txn, const id_set *passing);
void inverted_file_close(inverted_file *self);

typedef struct {
    const query_picture *picture;
    uint64_t excluded; /* an object to leave out, or 0 */
    uint32_t room;
    view_ref *views;
    uint32_t count;
    uint64_t postings; /* that were read */
} shortlist;

/* Fills `views` with those that have the best votes, or with all if there is room for all. */
status inverted_file_shortlist(shortlist *list, const inverted_file *self);

#endif
