/* The self-join behind pvdb_duplicates_find.
 *
 * duplicates.c lists the members and finds the twins, which have equal content. Then radius.c
 * groups look-alikes, or confirm.c groups the copies among the pairs that candidates.c suspects and
 * judge.c compares. groups.c reports the result. */
#ifndef PIVOTDB_JOIN_H
#define PIVOTDB_JOIN_H

#include "db/query/request.h"

#define NO_MEMBER UINT32_MAX

typedef struct {
    uint64_t id;
    const char *name, *source; /* in the transaction's memory */
    pvdb_content_id content;
    pvdb_kind kind;
    uint32_t view_count;
    uint32_t twin;         /* the first member with the same content, which stands for them all */
    uint32_t parent, size; /* a forest of linked members; a root is its own parent */
    /* The result: the first of its group, which may be itself, and that of a group of which it is a
     * variant; each with how it differs from them. */
    uint32_t first, variant_of;
    pvdb_duplicate as_copy, as_variant;
    bool left_out; /* it is the same file as a twin */
} join_member;

typedef struct {
    pvdb_txn *txn;
    pvdb_query_options options[PVDB_KIND_VECTORS + 1]; /* for the members of each kind */
    bool confirming;                                   /* no radius was given */
    join_member *members;                              /* in the order of their names */
    uint32_t count;
    uint32_t *places; /* for each id below `id_end`, one more than its member's index, or 0 */
    uint64_t id_end;
    uint64_t distances;
} self_join;

static inline uint32_t join_place_of(const self_join *self, uint64_t id)
{
    return id < self->id_end ? self->places[id] : 0;
}

/* Trees are joined by size, so this takes at most 32 steps. It changes nothing. */
static inline uint32_t join_root(const self_join *self, uint32_t index)
{
    while (self->members[index].parent != index)
        index = self->members[index].parent;
    return index;
}

void join_link(self_join *self, uint32_t first, uint32_t second);

/* `weights` if the database has those descriptors, or else NULL. */
const char *join_weights_if_kept(const self_join *self, const char *weights);

/* Starts a member's request. The caller frees both whatever this returns. */
status join_request(request *out, pvdb_description **description, const self_join *self,
                    uint32_t index, const pvdb_query_options *options);

/* Each sets the members' results. */
status join_by_radius(self_join *self);
status join_by_confirming(self_join *join);

/* Two members that may be copies or variants, neither of which has an earlier twin. */
typedef struct {
    uint32_t from, to;
} candidate_pair;

/* Appends a few pairs for each member, in no order and maybe twice. */
status join_find_candidates(buffer *pairs, self_join *self);

bool handedness_is_mirrored(double first, double other);

/* The caller frees `*out` whatever this returns. */
status join_publish(pvdb_duplicates **out, const self_join *self);

#endif
