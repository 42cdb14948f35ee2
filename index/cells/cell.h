/* The stored forms of cells and of their centroids. Both are searched in place.
 *
 *     cell:   the packed scored parts of its members' entries, a u64 tag for each, their packed
 *             witnesses, padding
 *     sheet:  the packed centroids of SHEET_CELLS cells, with zeroes for those beyond the last,
 *             a u32 radius for each, padding
 *
 * Cells are numbered from 0 without holes, and sheet s has the centroids of those from
 * s * SHEET_CELLS on. A radius is at least what points_encode gives for the cell's members. */
#ifndef PIVOTDB_CELL_H
#define PIVOTDB_CELL_H

#include "index/cells/residuals.h"
#include "index/cells/space.h"

/* With the usual sketches, a sheet fits two of LMDB's pages. */
enum { SHEET_CELLS = 7 * TILE_CODES };

/* From the top, a member's tag has the index of its object's layout, which of that object's points
 * it is, and the object's id. */
enum { TAG_LAYOUT_SHIFT = 62, TAG_LAYOUTS = 4, TAG_POINT_SHIFT = 55 };

static inline uint64_t tag_id(uint64_t tag)
{
    return tag & ((UINT64_C(1) << TAG_POINT_SHIFT) - 1);
}

static inline size_t tag_point(uint64_t tag)
{
    return (tag & ((UINT64_C(1) << TAG_LAYOUT_SHIFT) - 1)) >> TAG_POINT_SHIFT;
}

typedef struct {
    const uint8_t *scored, *tags, *witnesses;
    size_t count;
} cell;

static inline uint64_t cell_tag_at(const cell *members, size_t item)
{
    return load_u64(members->tags + item * sizeof(uint64_t));
}

static inline residual_tiles cell_residuals(const cell *members, const cell_space *space,
                                            float centroid_distance)
{
    return (residual_tiles){
        {members->scored, members->count, space->scored_size}, space->bits, centroid_distance};
}

/* Where a sheet has a cell's radius. */
static inline size_t sheet_radius_place(const cell_space *space, uint32_t number)
{
    return (size_t)SHEET_CELLS * space->centroid_size + number % SHEET_CELLS * sizeof(uint32_t);
}

static inline uint32_t sheet_radius(const uint8_t *sheet, const cell_space *space, uint32_t number)
{
    return load_u32(sheet + sheet_radius_place(space, number));
}

static inline size_t sheet_size(const cell_space *space)
{
    return SHEET_CELLS * (space->centroid_size + sizeof(uint32_t)) + POINTS_PADDING;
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
    const uint8_t *const tags = bytes.data + count * space->scored_size;
    *out = (cell){bytes.data, tags, tags + count * sizeof(uint64_t), count};
    return STATUS_OK;
}

/* Where cells are kept, and the points of vectors, which their entries do not give back. What is
 * found need last only until the next change. */
enum { STORE_POINTS_MAX = 64 };
typedef struct {
    status (*get)(const void *context, span *out, const uint64_t *numbers, size_t count);
    /* Copies those of up to STORE_POINTS_MAX tags. */
    status (*copy_points)(const void *context, uint8_t *out, const uint64_t *tags, size_t count);
    const void *context;
} cell_store;

#endif
