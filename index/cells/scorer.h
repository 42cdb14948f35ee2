/* Scoring centroids and the members of cells. A *score* estimates how near something is, and lower
 * is nearer. It is no bound: it only says what to compare first. */
#ifndef PIVOTDB_SCORER_H
#define PIVOTDB_SCORER_H

#include "index/cells/cell.h"

/* What is scored against: a query, a point or a centroid. It must not be moved. */
typedef struct {
    const cell_space *space;
    const uint8_t *shape_probe; /* set for a query in SPACE_SHAPE */
    query_sketches sketch;
    uint64_t words[MAX_SKETCH_WORDS];
    extra_dimension spread;   /* the one that a near object's vectors are expected to have */
    bool unrelated;           /* the query's vectors have little in common */
    const query_codes *views; /* set if `code` is their mean, and their nearest are looked for */
    query_codes code;
    query_head head;
    _Alignas(CACHE_LINE) int8_t levels[VECTOR_MAX_DIMENSIONS];
} point_scorer;

void scorer_of_point(point_scorer *out, const cell_space *space, const uint8_t *point);
void scorer_of_centroid(point_scorer *out, const cell_space *space, const uint8_t *centroid);

/* The query is prepared with its sketches and codes, and has a weight in the space. */
void scorer_of_query(point_scorer *out, const cell_space *space, const query *asked);

/* For one of the `views` that a query's scorer has. */
void scorer_of_view(point_scorer *out, const point_scorer *mean, uint32_t view);

/* A score as a number to compute with. */
static inline double score_number(const cell_space *space, uint32_t score)
{
    return space->family == SPACE_VECTOR ? (double)float_of_bits(score) : (double)score;
}

/* Outputs have room for the count rounded up to TILE_CODES. `ahead` is prefetched. */

/* Scores packed centroids, or bytes of their form. */
void scorer_run(uint32_t *out, const point_scorer *scorer, const uint8_t *packed, size_t count,
                span ahead);

/* What scorer_run_members needs of a vector's centroid: its score without the spread's share. */
float scorer_centroid_distance(const point_scorer *scorer, const uint8_t *sheet, uint32_t number,
                               uint32_t score);

/* `space` is the cell's, which may have another role than the scorer's. */
void scorer_run_members(uint32_t *out, const point_scorer *scorer, const cell_space *space,
                        const cell *members, float centroid_distance, span ahead);

/* Scores points, which scorer_pack_points has prepared, on a scale of their own. */
void scorer_run_points(uint32_t *out, const point_scorer *scorer, const uint8_t *packed,
                       size_t count);

/* Gives the points themselves or the contents of `memory`, or NULL if memory has run out. */
const uint8_t *scorer_pack_points(buffer *memory, const cell_space *space, const uint8_t *points,
                                  size_t count);

#endif
