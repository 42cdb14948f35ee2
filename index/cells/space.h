/* The spaces in which objects are clustered into cells.
 *
 * In a space an object is a short *point*: the mean of its views' coarse sketches, the summary of
 * its shape, or the coarse code of the mean of one of its vectors. A point's *score* for a query
 * estimates how near the object is. It is no bound: it only says what to compare first.
 *
 * In the space of views a point is followed by a *witness*, the coarse sketch of the pivot nearest
 * to it. That does give a bound, for searches within a radius; see range.h. */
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
    POINT_MAX_SIZE = sizeof(code_head) + VECTOR_MAX_DIMENSIONS / 2,
    POINTS_PADDING = 64 /* readable bytes after packed points */
};

typedef struct {
    space_family family;
    space_role role;
    uint32_t index;               /* among the database's spaces */
    uint32_t id;                  /* of the shape descriptor or the vector */
    uint32_t size, coordinates;   /* of a point: its bytes, and the numbers that they stand for */
    const feature_layout *layout; /* of all of the database's descriptors */
} cell_space;

static inline size_t space_witness_size(const cell_space *space)
{
    return space->family == SPACE_VIEWS ? space->size : 0;
}

/* A point with its witness, if it has one. */
static inline size_t space_entry_size(const cell_space *space)
{
    return space->size + space_witness_size(space);
}

/* The spaces of a database, those of a vector in the order of their roles. Returns their number. */
uint32_t spaces_list(cell_space out[MAX_SPACES], const feature_layout *all);

/* Whether objects of this layout may have points in the space. Renders are left out of SPACE_VIEWS,
 * since meshes are seldom searched by them. */
bool space_holds(const cell_space *space, const feature_layout *layout);

/* The share of the metric's weight that the space's points stand for. */
double space_weight(const cell_space *space, const metric *distance);

/* Replaces the contents of `out` with the points, and any witness, of an object that the space
 * holds, which may be none. The same features give the same points. */
status space_points_of(buffer *out, const cell_space *space, const features *object);

/* A mean of points is made by adding each to `sums`, and then rounding. That starts as one zero
 * more than the space has coordinates. */
void space_add_point(float *sums, const cell_space *space, const uint8_t *point);
void space_round_mean(uint8_t *point, const cell_space *space, float *sums, size_t count);

/* Points are scored in a packed form, in which one load serves several. It takes as many bytes as
 * the points do. */
void space_pack(uint8_t *packed, size_t count, const cell_space *space, size_t item,
                const uint8_t *point);
void space_unpack(uint8_t *point, const cell_space *space, const uint8_t *packed, size_t count,
                  size_t item);

/* What points are scored against: a query, or another point. It must not be moved. */
typedef struct {
    const cell_space *space;
    const uint8_t *shape_probe; /* set for a query in SPACE_SHAPE */
    query_sketches sketch;
    uint64_t words[MAX_SKETCH_WORDS];
    extra_dimension spread; /* the root mean square distance of vectors from their mean */
    bool unrelated;         /* the query's vectors have little in common */
    query_codes code;
    query_head head;
    int8_t levels[VECTOR_MAX_DIMENSIONS];
} point_scorer;

void scorer_of_point(point_scorer *out, const cell_space *space, const uint8_t *point);

/* The query is prepared with its sketches and codes, and has a weight in the space. */
void scorer_of_query(point_scorer *out, const cell_space *space, const query *asked);

/* A score as a number to compute with. */
static inline double space_score_number(const cell_space *space, uint32_t score)
{
    return space->family == SPACE_VECTOR ? (double)float_of_bits(score) : (double)score;
}

/* Lower is nearer. `out` has room for the count rounded up to TILE_CODES. `ahead` is prefetched. */
void scorer_run(uint32_t *out, const point_scorer *scorer, const uint8_t *packed, size_t count,
                span ahead);

#endif
