/* Comparing stored objects with one of them: photos on their pixels and meshes on their surfaces,
 * or, in a database that keeps no sources, more strictly on what it does keep. */
#ifndef PIVOTDB_JUDGE_H
#define PIVOTDB_JUDGE_H

#include "db/duplicates/join.h"
#include "descriptors/mesh/solid.h"
#include "index/copies/copies.h"

/* Starts zeroed but for `join` and `first`, and keeps what it prepares of that member. */
typedef struct {
    const self_join *join;
    uint32_t first;
    copy_picture *picture; /* of the view `view` */
    uint32_t view;
    prepared_solid solid;
    bool has_solid;
} judge;

typedef struct {
    enum { FOUND_UNRELATED, FOUND_COPY, FOUND_VARIANT } relation;
    pvdb_duplicate difference;
    int32_t merit; /* of a copy: above 0 if it is the better one to keep, and the more the higher */
} finding;

/* With `copies_only`, it need not tell a variant from an unrelated mesh. */
status judge_compare(finding *out, judge *self, uint32_t other, bool copies_only);
void judge_free(judge *self);

/* A guess at which of some copies is the best, before they are compared: the one with the most. */
status judge_bulk(uint64_t *out, const self_join *join, uint32_t index);

#endif
