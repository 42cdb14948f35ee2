/* Search at a stated recall: visiting the cells nearest the query, and comparing their best points.
 *
 * Cells are read in the order of their centroids' scores, and their members are compared in the
 * order of their own. Each order shows as it goes how well it suits this query: by how late the
 * best scores were read, and by how far down the scores the nearest objects were found. The search
 * goes on for a multiple of each, and the multiples follow from the recall alone.
 *
 * If an order tells nothing, the nearest objects lie evenly along it and the search never stops by
 * that rule. Once it has cost as much as an exact search would, it gives way to one. */
#ifndef PIVOTDB_VISIT_H
#define PIVOTDB_VISIT_H

#include "index/cells/cell.h"
#include "index/search.h"

/* A member's tag is its object's id, with the index of its layout in the top bits. */
enum { TAG_LAYOUT_SHIFT = 62, TAG_LAYOUTS = 4 };

typedef struct {
    cell_space space;
    cell_store store;
    uint64_t point_count;
    uint32_t cell_count;
    const span *sheets;
    const feature_layout *layouts[TAG_LAYOUTS]; /* NULL for objects that are not searched */
    bool selective;      /* some members may be of those, or fail the filter */
    double mean_views;   /* of an object */
    uint64_t exact_cost; /* about that of comparing this many objects */
} cell_index;

/* Fills the search's ranking, or clears `*answered` and leaves it ready for an exact search. A
 * search without a recall is never answered, but learns its radius. */
status cells_visit(bool *answered, search *run, const cell_index *cells, const collection *objects,
                   cancellation *cancel);

#endif
