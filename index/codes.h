/* Codes: short forms of vectors that bound their distances from below.
 *
 * A vector x is rotated, which keeps distances and spreads its length over all dimensions. Each
 * value is then rounded to 4 bits for the coarse code, and to 8 for the fine one. A code also holds
 * its *error*, the distance from x to the rounded vector x'. The query q is rounded likewise, so
 * that d(q', x') comes from integer dot products, and by the triangle inequality
 *
 *     d(q, x) >= d(q', x') - error(q) - error(x).
 *
 * A code depends on its own vector alone, so nothing is trained. Its bytes are a code_head, then
 * the rounded values. In a coarse code, byte i of each four holds value i of eight in its low half,
 * and value i + 4 in its high half. */
#ifndef PIVOTDB_CODES_H
#define PIVOTDB_CODES_H

#include "base/simd/simd.h"
#include "index/metric.h"

enum {
    CODE_UNIT = 4,    /* bytes of one code that lie together in a tile */
    TILE_CODES = 16,  /* codes in a tile */
    FINE_STEP = 32,   /* a fine code's values are padded to a multiple of this */
    CODE_PADDING = 64 /* readable bytes after the last code */
};

/* Bounds are multiplied by this, which leaves room for the rounding of the floats that sum them. */
#define CODE_MARGIN 0.999

typedef struct {
    float step;    /* between two levels; the levels lie evenly around 0 */
    float squared; /* the squared length of x', a little less to allow for rounding */
    float error;
} code_head;

static inline uint32_t code_values(uint32_t dimensions, sketch_tier tier)
{
    return ROUND_UP(dimensions, tier == COARSE ? 2U * CODE_UNIT : (uint32_t)FINE_STEP);
}

static inline uint32_t code_size(uint32_t dimensions, sketch_tier tier)
{
    return (uint32_t)sizeof(code_head) + code_values(dimensions, tier) / (tier == COARSE ? 2 : 1);
}

/* Writes both codes of a vector's probe. */
void codes_write(uint8_t *const out[SKETCH_TIERS], const double *point, uint32_t dimensions);

/* Coarse codes lie in *tiles* of TILE_CODES, or fewer at the end. A tile has the first unit of each
 * of its codes, then the second, and so on: one load serves many codes and no sum crosses lanes. */
typedef struct {
    const uint8_t *data;
    size_t count, size; /* of the codes, and of one of them */
} code_tiles;

/* Copy a code to and from its place among the tiles. */
void code_tiles_put(uint8_t *tiles, size_t count, size_t size, size_t item, const uint8_t *code);
void code_tiles_get(uint8_t *code, code_tiles tiles, size_t item);

typedef struct {
    code_head head;
    int32_t sum; /* of the rounded values */
} query_head;

/* A query's values are rounded to 8 bits, and padded with zeroes to whole vectors. */
static inline size_t query_code_size(uint32_t dimensions)
{
    return ROUND_UP((size_t)dimensions, CACHE_LINE);
}

/* One vector of a query's views, rounded. */
typedef struct {
    uint32_t dimensions, view_count;
    float weight; /* what its bounds are multiplied by */
    query_head *heads;
    int8_t *levels; /* query_code_size for each view */
} query_codes;

/* `points` are the probes of the views. The codes must be freed whatever this returns. */
status query_codes_prepare(query_codes *out, const double *points, uint32_t view_count,
                           uint32_t dimensions, double coefficient);
void query_codes_free(query_codes *codes);

/* For coarse codes as points in cells. These make one from a probe or from rotated values, add the
 * rotated values of one to `sums`, and make the query's side from a probe or from a code. `count`
 * is code_values. */
void code_write_coarse(uint8_t *out, const double *point, uint32_t dimensions);
void code_round_coarse(uint8_t *out, const float *values, uint32_t count);
void code_add_values(float *sums, const uint8_t *code, uint32_t count);
void code_round_query(query_head *head, int8_t *levels, const double *point, uint32_t dimensions);
void code_as_query(query_head *head, int8_t *levels, const uint8_t *code, uint32_t count);

/* Rows of bounds, one for each view of the query from `first` on. They are the bits of floats. */
typedef struct {
    uint32_t *entries;
    size_t stride;
    uint32_t first, count;
} code_bounds;

typedef struct {
    float value, weight; /* the query's; what the squared difference is multiplied by */
} extra_dimension;

struct code_kernels {
    /* An orthogonal transform in place. `count` is a multiple of 8. */
    void (*rotate)(float *values, uint32_t count);

    /* Rounds to the nearest of 2 * middle + 1 levels that lie `step` apart and evenly around 0, and
     * gives each level's number. */
    code_head (*round)(int32_t *levels, const float *values, uint32_t count, float step,
                       float middle);

    /* These add the weighted bounds from the query's views to each code. The codes of the query's
     * vector start `offset` bytes into those of a view. Rows have room for whole tiles. The first
     * prefetches about as much of `ahead` as it reads, and takes that off it. */
    void (*coarse)(code_bounds out, const query_codes *query, code_tiles tiles, size_t offset,
                   span *ahead);
    void (*fine)(code_bounds out, const query_codes *query, const uint8_t *codes, size_t size,
                 uint32_t count);

    /* The squared distances from the query's one rounded vector to each rounded vector, as the bits
     * of floats. What a head has for an error counts as one more dimension. `out` has room for
     * whole tiles, and `ahead` is prefetched meanwhile. */
    void (*estimates)(uint32_t *out, const query_codes *query, code_tiles tiles,
                      extra_dimension extra, span ahead);

    /* Takes a row of bounds into the least, the greatest or the mean so far; the mean gains `share`
     * of each. Both have room for the count rounded up to WORD_LANES. */
    void (*fold)(uint32_t *out, const uint32_t *row, size_t count, set_measure measure,
                 float share);
};
SIMD_DECLARE(code_kernels)

#endif
