/* The table `parts`: the summaries and sketches of all meshes' bodies, in the blocks that a search
 * reads, so that bodies are pruned as whole meshes are.
 *
 * A row's id is its object's and the body's number together. Rows are in the order of their ids,
 * and an object's are in the first block whose key is not below the object's id. The key 0 holds
 * the count of the meshes that have not been split. */
#ifndef PIVOTDB_PART_TABLE_H
#define PIVOTDB_PART_TABLE_H

#include "db/objects/secondary.h"
#include "db/parts/body_records.h"
#include "index/block.h"

enum { PART_BITS = 8 };
_Static_assert(MESH_MAX_BODIES <= 1 << PART_BITS, "a body's number must fit in a row's id");

static inline uint64_t part_object(uint64_t row_id)
{
    return row_id >> PART_BITS;
}

static inline uint32_t part_body(uint64_t row_id)
{
    return row_id & ((1U << PART_BITS) - 1);
}

extern const secondary_index part_index;

/* The records of a stored mesh's bodies. */
status part_table_bodies(body_records *out, const pvdb_txn *txn, uint64_t id);

/* It must not be moved once it has been filled. */
typedef struct {
    feature_layout layout; /* has the shape descriptors alone */
    buffer blocks;         /* of stored_block */
    _Atomic uint64_t verified;
} part_blocks;

/* Fails with STATUS_INCOMPATIBLE if a mesh has not been split. The caller frees `blocks` either
 * way. */
status part_table_list(part_blocks *out, const pvdb_txn *txn);

#endif
