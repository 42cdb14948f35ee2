/* Describing a stored object under other settings, keeping whatever values still hold. */
#ifndef PIVOTDB_UPKEEP_RENEW_H
#define PIVOTDB_UPKEEP_RENEW_H

#include "db/describe/description.h"

/* An object as its old settings left it. */
typedef struct {
    record object;
    span views, shape; /* their records; empty if they are lost */
    span keypoints;    /* from an export; empty if they are to be read from the database */
} stored_object;

/* The descriptors whose values, made by `before`, can be read and are those of `after`. */
descriptor_set renew_keeps(const stored_settings *before, const stored_settings *after);

/* Sources come from `from`. The result holds sources only if they are new: a mesh's renders. */
status renew(pvdb_description **out, const stored_object *old, const stored_settings *before,
             const stored_settings *after, const pvdb_txn *from);

#endif
