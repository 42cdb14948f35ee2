/* One query's way through a run of blocks, which the three stages share. */
#ifndef PIVOTDB_PASS_H
#define PIVOTDB_PASS_H

#include "base/prefetch.h"
#include "index/compare.h"
#include "index/read_ahead.h"

enum { BURST = 128 }; /* objects or blocks whose pages are asked for at once */

/* Objects have *positions*: block i has those from starts[i]. An object's *address* is
 * block << SLOT_BITS | slot. */
typedef struct {
    search *run;
    const collection *objects;
    const block *blocks;
    const uint32_t *starts;
    const uint32_t *addresses; /* of every WORD_LANES-th position */
    const uint32_t *bounds;    /* of each position; DISTANCE_NONE where there is nothing to find */
    uint32_t positions;
    bool on_disk;       /* the blocks seem not to be in memory */
    buffer *candidates; /* a heap of bound << 32 | address */
    comparer exact;
    uint64_t sketched;
} pass;

enum { SLOT_BITS = 10 };
_Static_assert(BLOCK_MAX_OBJECTS <= 1 << SLOT_BITS, "a slot must fit in a candidate's key");

static inline block_slot slot_at(const pass *self, uint32_t address)
{
    return (block_slot){&self->blocks[address >> SLOT_BITS], address & ((1U << SLOT_BITS) - 1)};
}

static inline __attribute__((always_inline)) void ask_for_pages(const pass *self, const span *runs,
                                                                size_t count)
{
    if (self->on_disk)
        read_ahead(runs, count);
    prefetch_pages(runs, count);
}

/* Stage 2: puts those of the addresses that no sketch rules out among the candidates. */
status pass_sift(pass *self, uint32_t *addresses, uint32_t count);

#endif
