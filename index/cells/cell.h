/* The stored forms of cells and of their centroids. Both are searched in place.
 *
 *     cell:   the packed points of its members, a u64 tag for each, their packed witnesses, padding
 *     sheet:  the packed centroids of SHEET_CELLS cells, with zeroes for those beyond the last,
 *             if the space has witnesses a u32 radius for each, padding
 *
 * Cells are numbered from 0 without holes, and sheet s has the centroids of those from
 * s * SHEET_CELLS on. A tag is the caller's: it says which object a member is. A radius is the
 * greatest score of a member's witness for the centroid. */
#ifndef PIVOTDB_CELL_H
#define PIVOTDB_CELL_H

#include "index/cells/space.h"

/* With the usual sketches, a sheet fits two of LMDB's pages. */
enum { SHEET_CELLS = 7 * TILE_CODES };

typedef struct {
    const uint8_t *points, *tags, *witnesses;
    size_t count;
} cell;

/* Where a sheet has its radii. */
static inline size_t sheet_radii(const cell_space *space)
{
    return (size_t)SHEET_CELLS * space->size;
}

static inline size_t sheet_size(const cell_space *space)
{
    const size_t radii = space_witness_size(space) ? SHEET_CELLS * sizeof(uint32_t) : 0;
    return sheet_radii(space) + radii + POINTS_PADDING;
}

static inline uint32_t sheet_radius(const uint8_t *sheet, const cell_space *space, uint32_t number)
{
    return load_u32(sheet + sheet_radii(space) + number % SHEET_CELLS * sizeof(uint32_t));
}

static inline uint32_t sheet_count(uint32_t cell_count)
{
    return ROUND_UP(cell_count, SHEET_CELLS) / SHEET_CELLS;
}

static inline status cell_read(cell *out, const cell_space *space, span bytes)
{
    const size_t member = sizeof(uint64_t) + space_entry_size(space);
    if (bytes.size < POINTS_PADDING || (bytes.size - POINTS_PADDING) % member)
        return FAIL(STATUS_DAMAGED, "a cell of the index is damaged");
    const size_t count = (bytes.size - POINTS_PADDING) / member;
    const uint8_t *const tags = bytes.data + count * space->size;
    *out = (cell){bytes.data, tags, tags + count * sizeof(uint64_t), count};
    return STATUS_OK;
}

/* Where cells are kept. What `get` gives need last only until the next change. */
typedef struct {
    status (*get)(const void *context, span *out, const uint64_t *numbers, size_t count);
    const void *context;
} cell_store;

#endif
