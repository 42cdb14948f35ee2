/* All that a transformer computes between its large matrix products. Rows are padded to ROW_STEP.
 */
#ifndef PIVOTDB_MODEL_KERNELS_H
#define PIVOTDB_MODEL_KERNELS_H

#include "base/simd/simd.h"
#include "descriptors/model/tower.h"

enum { QUERY_BLOCK = 4 }; /* queries that attend at once */

#define TINY 1e-20F /* keeps the scale of a row of zeroes finite */

/* One row of a linear layer's integer sums, and what turns them into its outputs. */
typedef struct {
    const int32_t *sums;
    const linear *layer;
    float scale; /* of the row of inputs */
} product_row;

/* What one head of attention knows of all tokens, in bytes with a scale for each token. Each word
 * of the keys holds four neighbouring values of a token, plus INPUT_ZERO. Each word of the values
 * holds one value of four neighbouring tokens. The padding stands for zero, and there is at least
 * one token of it. */
typedef struct {
    uint32_t tokens, padded_tokens, width;
    uint32_t first,
        stride;       /* among a product's outputs: its query, and the way to its key and value */
    float sharpness;  /* turns the product of a query and a key into a power of 2 */
    int8_t *queries;  /* [token][width] */
    uint32_t *keys;   /* [width / 4][token] */
    uint32_t *values; /* [token / 4][width] */
    float *query_scales, *key_scales, *value_scales;
} attention_head;

struct tower_kernels {
    /* In place: changes a fixed half of the signs, and transforms each block without scaling it.
     * Returns the greatest magnitude. */
    float (*hadamard)(float *row, size_t count);
    /* Transforms the row, in place, and rounds it to bytes. Returns their scale. */
    float (*quantise)(uint8_t *out, float *row, size_t count);
    void (*normalise)(float *out, const float *row, const layer_norm *norm,
                      const tower_config *config);

    /* These take a product's outputs: adding them to `out`, writing their GELU, and storing one
     * head's share as a token's query, key and value. */
    void (*add)(float *out, const product_row *row);
    void (*activate)(float *out, const product_row *row);
    void (*distribute)(const attention_head *head, size_t token, const product_row *row);

    /* The head's outputs for QUERY_BLOCK tokens from `first` on, into rows `stride` apart. */
    void (*attend)(float *out, size_t stride, const attention_head *head, size_t first);

    /* Turns each of `columns` columns of powers of 2 into their softmax. Rows are `stride` apart.
     */
    void (*share_out)(float *scores, size_t stride, size_t rows, size_t columns);
    void (*add_scaled)(float *out, const float *row, float factor, size_t count);
};
SIMD_DECLARE(tower_kernels)

#endif
