/* A description: one object's manifest, features and sources, in memory. */
#ifndef PIVOTDB_DESCRIPTION_H
#define PIVOTDB_DESCRIPTION_H

#include "db/objects/record.h"
#include "db/storage/txn.h"

struct pvdb_description {
    stored_settings settings;
    feature_layout layout;
    manifest manifest;
    features features;     /* has no views after describing with `content_only` */
    char *origin;          /* the name of the stored object that it was loaded from, or NULL */
    atomic_bool cluttered; /* framing found no plain background in one of its pictures */
    buffer manifest_bytes, view_bytes, shape_bytes;
    buffer keypoint_bytes; /* each view's string after its u32 size; or nothing */
    buffer *sources;       /* one for each entry of the manifest, or NULL */
    uint32_t source_room;
};

/* Descriptions are built in steps: start, fill the buffers, then seal or select. Whoever starts one
 * passes it through description_deliver, whatever happened in between. */
status description_start(pvdb_description **out, const stored_settings *how, pvdb_kind kind);
status description_hold_sources(pvdb_description *self, uint32_t count);

/* Points the manifest and the features at their buffers. */
status description_seal(pvdb_description *self);

/* Selects pivots among the views, writes their record and seals. `pictures` has the file of each
 * view, for selection by outline; it may be NULL if the description holds its sources. */
status description_select(pvdb_description *self, span views, const span *pictures);

/* Ends describing: selects, or if only the content is wanted seals without features. */
status description_finish(pvdb_description *self, span views, bool content_only);

/* Frees the description and clears the pointer if `result` is a failure. */
status description_deliver(pvdb_description **self, status result);

static inline const buffer *description_source(const pvdb_description *self, uint32_t index)
{
    return self->sources ? &self->sources[index] : NULL;
}

/* Fails unless `strings` are the keypoints of this many views, as a description holds them. */
status description_check_keypoints(span strings, uint32_t view_count);

/* The memory that it holds. */
size_t description_size(const pvdb_description *self);

typedef struct {
    const stored_settings *how;
    const pvdb_input *inputs;
    size_t count;
    pvdb_work work;
    bool content_only; /* stop at the manifest and the sources: enough to tell what is stored */
    pvdb_purpose purpose;
} describe_request;

status describe(pvdb_description **out, const describe_request *request);

/* The features of a stored object, in place, with their checksums tested. */
status features_fetch(features *out, const pvdb_txn *txn, uint64_t id, pvdb_kind kind);

status description_fetch(pvdb_description **out, const pvdb_txn *txn, const record *object);

#endif
