/* The self-join behind pvdb_duplicates_find. duplicates.c links the objects that lie within the
 * radius of each other, and duplicates_groups.c reports the groups that the links form. */
#ifndef PIVOTDB_DUPLICATES_H
#define PIVOTDB_DUPLICATES_H

#include "db/query/request.h"

typedef struct {
    uint64_t id;
    const char *name; /* in the transaction's memory */
    pvdb_content_id content;
    pvdb_kind kind;
    uint32_t twin;         /* the first member with the same content, which may be itself */
    uint32_t parent, size; /* a forest of the groups; a root is its own parent */
} join_member;

typedef struct {
    pvdb_txn *txn;
    pvdb_query_options options[PVDB_KIND_VECTORS + 1]; /* for the members of each kind */
    join_member *members;                              /* in the order of their names */
    uint32_t count;
    uint32_t *places; /* for each id below `id_end`, one more than its member's index, or 0 */
    uint64_t id_end;
    uint64_t distances;
} self_join;

/* Trees are joined by size, so this takes at most 32 steps. It changes nothing. */
static inline uint32_t join_root(const self_join *self, uint32_t index)
{
    while (self->members[index].parent != index)
        index = self->members[index].parent;
    return index;
}

/* Starts a member's request. The caller frees both whatever this returns. */
status join_request(request *out, pvdb_description **description, const self_join *self,
                    uint32_t index);

/* The caller frees `*out` whatever this returns. */
status join_publish(pvdb_duplicates **out, const self_join *self);

#endif
