/* A colour matrix applied to pixels: most of the work of drawing the catalogue. */
#ifndef PIVOTDB_BENCH_RECOLOUR_H
#define PIVOTDB_BENCH_RECOLOUR_H

#include "base/simd/simd.h"

#include <stddef.h>

enum { MATRIX_ONE = 1 << 10 };

typedef struct {
    int32_t of[3][3]; /* in units of 1 / MATRIX_ONE */
} colour_matrix;

/* A pixel is R, G, B and opacity, from the lowest byte up. */
struct recolour_kernels {
    /* Paints the opaque pixels of `in` over `out`. */
    void (*paint)(uint32_t *out, const uint32_t *in, size_t count, const colour_matrix *matrix);
};
SIMD_DECLARE(recolour_kernels)

#endif
