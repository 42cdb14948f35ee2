/* Filling empty tables with objects that were stored under any settings: the part that reindexing
 * and importing share. Objects are renewed side by side, a batch at a time, and stored in order. */
#ifndef PIVOTDB_UPKEEP_REBUILD_H
#define PIVOTDB_UPKEEP_REBUILD_H

#include "db/upkeep/renew.h"

typedef struct {
    pvdb_txn *to;         /* has the new schema, and every source of `from` */
    const pvdb_txn *from; /* a snapshot, which threads can share, to read sources from */
    bool in_place;        /* `from` has the objects too, under the same ids */
    stored_settings before;
    pvdb_reindex_options options;
    const char *activity;
    uint64_t done, total;
    buffer batch;
    uint64_t batch_views, unspilled;
} rebuild;

/* The schema that follows `before` under new settings: a scale stays as long as its extractor. */
void rebuild_schema(schema *out, const schema *before, const stored_settings *after);

/* Ids must rise. What the object points to must stay in place until the next flush. */
status rebuild_add(rebuild *self, const stored_object *old);
bool rebuild_is_full(const rebuild *self);
status rebuild_flush(rebuild *self);

/* The failure of an object, or nothing if it is damage and the caller wants such objects dropped.
 */
status rebuild_give_up(const rebuild *self, const char *name, status result);

/* After the last flush, deletes the sources that no object has claimed. */
status rebuild_sweep(rebuild *self);

void rebuild_free(rebuild *self);

#endif
