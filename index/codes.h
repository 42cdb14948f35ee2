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
 * the rounded values, which code_pack_levels has packed in a coarse code. */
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

/* A longer vector is rounded to the origin. */
#define CODE_LONGEST 1e15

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

/* Packs levels of a few bits into units. Byte i of a unit has levels i, i + 4 and so on, from its
 * lowest bits up. `count` fills whole units. */
static inline void code_pack_levels(uint8_t *out, const uint8_t *levels, size_t count,
                                    uint32_t bits)
{
    for (const uint8_t *const end = levels + count; levels < end; out += CODE_UNIT) {
        uint32_t unit = 0;
        for (uint32_t shift = 0; shift < 8; shift += bits, levels += CODE_UNIT)
            unit |= load_u32(levels) << shift;
        memcpy(out, &unit, sizeof unit);
    }
}

/* Writes those codes of a vector's probe that `out` has a place for. */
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

/* The error in the head of a code among the tiles. */
float code_tiles_error(code_tiles tiles, size_t item);

typedef struct {
    code_head head;
    int32_t sum; /* of the rounded values */
} query_head;

/* A query's values are rounded to 8 bits, and padded with zeroes to whole vectors. */
static inline size_t query_code_size(uint32_t dimensions)
{
    return ROUND_UP((size_t)dimensions, CACHE_LINE);
}

/* WORD_LANES views of a query side by side, the last again where they run out. Each head is there
 * twice. Then come their levels, by word and view. */
typedef struct {
    float step[2 * WORD_LANES], squared[2 * WORD_LANES], error[2 * WORD_LANES];
    int32_t sum[2 * WORD_LANES];
    uint64_t words[][WORD_LANES];
} query_columns;

static inline size_t query_columns_size(uint32_t dimensions)
{
    return sizeof(query_columns) + (size_t)code_values(dimensions, FINE) * WORD_LANES;
}

/* One vector of a query's views, rounded. */
typedef struct {
    uint32_t dimensions, view_count;
    float weight; /* what its bounds are multiplied by */
    query_head *heads;
    int8_t *levels;   /* query_code_size for each view */
    uint8_t *columns; /* of all views, if there are several */
    uint8_t *memory;
} query_codes;

/* `points` are the probes of the views. The codes must be freed whatever this returns. */
status query_codes_prepare(query_codes *out, const double *points, uint32_t view_count,
                           uint32_t dimensions, double coefficient);
void query_codes_free(query_codes *codes);

/* One of the views by itself. It borrows their memory. */
static inline query_codes query_codes_view(const query_codes *all, uint32_t view)
{
    return (query_codes){all->dimensions, 1, all->weight, all->heads + view,
                         .levels = all->levels + view * query_code_size(all->dimensions)};
}

/* The most by which a weighted distance from one of the views to one of `count` fine codes exceeds
 * its bound, apart from CODE_MARGIN. */
float query_codes_looseness(const query_codes *query, const uint8_t *codes, size_t size,
                            uint32_t count);

/* The squared distance between the first views of two. */
float query_codes_apart(const query_codes *a, const query_codes *b);

/* These make a coarse code, and the query's side, from values that are rotated already. `count` is
 * code_values for a coarse code. */
void code_of_values(uint8_t *out, const float *values, uint32_t count);
void query_code_of_values(query_head *head, int8_t *levels, const float *values, uint32_t count);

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
    /* Counts are multiples of 8. The first turns a probe into floats, and returns its length. */
    double (*narrow)(float *out, const double *point, uint32_t count);
    float (*dot)(const float *a, const float *b, uint32_t count);

    /* An orthogonal transform in place. */
    void (*rotate)(float *values, uint32_t count);

    /* Rounds to the nearest of 2 * middle + 1 levels that lie evenly around 0, and gives each
     * level's number. They reach the greatest value, unless they would be more than `widest` apart.
     */
    code_head (*round)(uint8_t *levels, const float *values, uint32_t count, float widest,
                       float middle);

    /* Add `share` of the rounded values of a code, or of one view of a query, to `sums`. */
    void (*add_code)(float *sums, const uint8_t *code, uint32_t count, sketch_tier tier,
                     float share);
    void (*add_view)(float *sums, const query_codes *query, uint32_t view, float share);

    /* These add the weighted bounds from the query's views to each code. The codes of the query's
     * vector start `offset` bytes into those of a view. Rows have room for whole tiles. The first
     * prefetches about as much of `ahead` as it reads, and takes that off it. */
    void (*coarse)(code_bounds out, const query_codes *query, code_tiles tiles, size_t offset,
                   span *ahead);
    void (*fine)(code_bounds out, const query_codes *query, const uint8_t *codes, size_t size,
                 uint32_t count);

    /* A bound on the measure between the query and `count` fine codes. It may be a weaker one once
     * it is above `limit`. */
    uint32_t (*views)(const query_codes *query, const uint8_t *codes, size_t size, uint32_t count,
                      set_measure measure, uint32_t limit);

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
