/* The spaces in which objects are clustered into cells.
 *
 * In a space an object is a short *point*: the mean of its views' coarse sketches, the summary of
 * its shape, or the fine code of the mean of one of its vectors. A cell has an *entry* for each of
 * its points. For a vector that is a residual code, and otherwise the point itself.
 *
 * In the space of views a point ends with a *witness*, the coarse sketch of the pivot nearest to
 * the mean. That gives a bound, as does the residual code of a single vector; see range.h. */
#ifndef PIVOTDB_SPACE_H
#define PIVOTDB_SPACE_H

#include "index/query.h"

typedef enum { SPACE_VIEWS, SPACE_SHAPE, SPACE_VECTOR } space_family;

/* A vector has three spaces. The first has the objects whose vectors form one group; see
 * vector_groups.h. The others have the rest: with a point for each group, which serves the measures
 * that look for the nearest views, and with one for the whole, which serves the Hausdorff distance.
 */
typedef enum { ROLE_PLAIN, ROLE_GROUPS, ROLE_WHOLE, ROLE_COUNT } space_role;

enum {
    MAX_SPACES = 2 + ROLE_COUNT * MAX_VECTOR_TERMS,
    CENTROID_MAX_SIZE = sizeof(code_head) + VECTOR_MAX_DIMENSIONS / 2,
    POINTS_PADDING = 64 /* readable bytes after points, entries and centroids */
};

typedef struct {
    space_family family;
    space_role role;
    uint32_t index;       /* among the database's spaces */
    uint32_t id;          /* of the shape descriptor or the vector */
    uint32_t coordinates; /* the numbers that a point stands for */
    uint32_t point_size, centroid_size;
    uint32_t scored_size, witness_size; /* the two parts of an entry */
    uint32_t bits;                      /* for each value of a residual code */
    const feature_layout *layout;       /* of all of the database's descriptors */
} cell_space;

static inline uint32_t vector_point_size(uint32_t dimensions)
{
    return code_size(dimensions, FINE) + (uint32_t)sizeof(float);
}

static inline size_t space_entry_size(const cell_space *space)
{
    return (size_t)space->scored_size + space->witness_size;
}

/* The spaces of a database, those of a vector in the order of their roles. Returns their number. */
uint32_t spaces_list(cell_space out[MAX_SPACES], const feature_layout *all);

/* Whether objects of this layout may have points in the space. Renders are left out of SPACE_VIEWS,
 * since meshes are seldom searched by them. */
bool space_holds(const cell_space *space, const feature_layout *layout);

/* The share of the metric's weight that the space's points stand for. */
double space_weight(const cell_space *space, const metric *distance);

/* Centroids and the parts of entries are scored in a packed form, in which one load serves several.
 * It takes as many bytes as they do. */
typedef struct {
    size_t count, size; /* of the items, and of one of them */
    bool tiled;         /* as codes are; otherwise in columns of words */
} packing;

static inline packing space_packing(const cell_space *space, size_t count, size_t size)
{
    return (packing){count, size, space->family == SPACE_VECTOR};
}

static inline void packing_put(uint8_t *packed, packing form, size_t item, const uint8_t *bytes)
{
    if (form.tiled)
        code_tiles_put(packed, form.count, form.size, item, bytes);
    else
        words_copy(packed + item * WORD_BYTES, form.count, bytes, 1, form.size);
}

static inline void packing_get(uint8_t *bytes, const uint8_t *packed, packing form, size_t item)
{
    if (form.tiled)
        code_tiles_get(bytes, (code_tiles){packed, form.count, form.size}, item);
    else
        words_copy(bytes, 1, packed + item * WORD_BYTES, form.count, form.size);
}

#endif
