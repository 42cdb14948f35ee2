/* Residual codes: how cells hold the points of vectors, after RaBitQ (Gao and Long, 2024).
 *
 * A point x lies much nearer to its cell's centroid c than to the origin, so one or two bits for
 * each value of the residual r = x - c say about as much as four for x. The levels p are scaled by
 * the f for which the error w = r - f p is at right angles to r. For a query q,
 *
 *     |q - (c + f p)|^2 - |w|^2 = |q - x|^2 + 2 (q - x) . w
 *
 * is then an unbiased estimate of the squared distance, and by the triangle inequality gives a
 * lower bound. It takes the centroid's own squared distance, and one integer dot product.
 *
 * A code is a residual_head, then the packed levels. Codes lie in tiles, as coarse ones do. */
#ifndef PIVOTDB_RESIDUALS_H
#define PIVOTDB_RESIDUALS_H

#include "index/codes.h"

typedef struct {
    float constant; /* the part of the estimate that does not depend on the query */
    /* The upper halves of two floats. `extra` is the spread of a point that has one. Otherwise it
     * is negative, and its size is at least the distance from c + f p to the point's vector. */
    uint16_t scale, extra;
} residual_head;

static inline uint32_t residual_size(uint32_t count, uint32_t bits)
{
    return (uint32_t)sizeof(residual_head) + ROUND_UP(count * bits, 8U * CODE_UNIT) / 8;
}

/* The codes of one cell. */
typedef struct {
    code_tiles tiles;
    uint32_t bits;
    float centroid; /* its squared distance from the query's one rounded vector */
} residual_tiles;

/* Outputs are the bits of floats, and have room for whole tiles. `ahead` is prefetched meanwhile.
 */
struct residual_kernels {
    /* Codes a fine code, against `count` values of a centroid. Returns at least the distance from
     * the centroid to the vector that the fine code stands for. */
    float (*encode)(uint8_t *out, const uint8_t *fine, float spread, const float *centroid,
                    uint32_t count, uint32_t bits);

    /* Squared distances, in which the spread counts as one more dimension. */
    void (*estimates)(uint32_t *out, const query_codes *query, residual_tiles cell,
                      extra_dimension extra, span ahead);

    /* Weighted bounds, for points without a spread. */
    void (*bounds)(uint32_t *out, const query_codes *query, residual_tiles cell, span ahead);
};
SIMD_DECLARE(residual_kernels)

#endif
