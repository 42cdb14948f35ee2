/* Changing one object, in two steps. Planning only reads, and finds every reason to refuse, so a
 * refusal leaves the transaction as it was. Applying only fails if the system or the file does. */
#ifndef PIVOTDB_CHANGE_H
#define PIVOTDB_CHANGE_H

#include "db/describe/description.h"

typedef struct {
    pvdb_change what;
    const pvdb_description *given; /* NULL if there are no new views */
    record before;                 /* its id is 0 if the object is new */
    record after;
    buffer fresh; /* a byte for each given view: whether it is to be stored */
    uint32_t fresh_count;
    bool appending;       /* also if none of the given views is new */
    uint32_t dropped;     /* one more than the number of a view that is to be removed, or 0 */
    const buffer *packed; /* what source_pack made of each given source, or NULL */
    buffer before_bytes, tags;
} change;

static inline bool change_stores_views(const change *plan)
{
    return plan->what != PVDB_UPDATED && plan->what != PVDB_UNCHANGED;
}

/* Whether an entry of the given manifest is to be stored. */
static inline bool change_takes(const change *plan, uint32_t index)
{
    return index >= plan->fresh.size || plan->fresh.data[index];
}

/* The plan must be freed whatever this returns. `given` may be only identified, or NULL. */
status change_plan(change *out, const pvdb_txn *txn, const char *name,
                   const pvdb_description *given, const pvdb_add_options *options);
void change_free(change *plan);

/* What applying the plan would report. `same_as` points into the transaction. */
status change_foresee(pvdb_outcome *out, pvdb_txn *txn, const change *plan);

status change_apply(pvdb_txn *txn, change *plan);

/* The description to store for the plan: the given views after those that the object keeps, with
 * the database's descriptors and pivots. It is the given one, or else `made`, which is the
 * caller's. */
status change_conform(const pvdb_description **out, pvdb_description **made, const pvdb_txn *txn,
                      const change *plan);

/* description_select, but with the pivots of `old`, whose views come first in `views`. */
status change_keep_pivots(pvdb_description *out, span views, const features *old);

/* Writes the features of an object that has none, and sets its record's manifest, pivots and block.
 */
status change_store_features(pvdb_txn *txn, record *object, const pvdb_description *content);

#endif
