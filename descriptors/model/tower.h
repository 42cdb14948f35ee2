/* One transformer's weights, in the form in which they are run.
 *
 * Its matrix products are in 8-bit integers. A few large values would take up the whole range of
 * such a row, so inputs and weights both go through the same Hadamard transform first. That spreads
 * each value over many and leaves the products as they were (Ashkboos et al., QuaRot, 2024).
 *
 * A tower is filled by tower_prepare, or with a copy of the `memory` of one that was, and then
 * given to tower_pack. That memory is the same on every processor. */
#ifndef PIVOTDB_TOWER_H
#define PIVOTDB_TOWER_H

#include "descriptors/model/backend.h"
#include "descriptors/model/config.h"
#include "descriptors/model/safetensors.h"

enum {
    TOWER_FORMAT = 4,     /* raised whenever a tower's memory would come out differently */
    HADAMARD_BLOCK = 128, /* values that are transformed together */
    ROW_STEP = 16,        /* rows are padded to this many floats, the most that a vector holds */
    INPUT_ZERO = 128      /* the byte that stands for 0 among a product's inputs */
};

typedef struct {
    float *gains, *biases;
} layer_norm;

/* Output o is (the sum of its weights times the input's bytes - offsets[o]) * scales[o] * the
 * input's scale + biases[o]. */
typedef struct {
    uint32_t inputs, outputs; /* padded to HADAMARD_BLOCK and to ROW_STEP */
    int8_t *weights;
    int32_t *offsets;
    float *scales, *biases;
    layer_norm norm; /* that its inputs go through; zeroed if there is none */
    backend_matrix *packed;
} linear;

typedef struct {
    linear split; /* gives the queries of all heads, then their keys, then their values */
    linear join, expand, contract;
} tower_layer;

/* The picture tower's pooling head is its last layer. It has one query, which is known, so its
 * `split` gives each head's score of a token outright. Values are taken of the pooled tokens. */
typedef struct {
    tower_kind kind;
    tower_config config;
    uint32_t head_width; /* padded to ROW_STEP */
    uint32_t layer_count;
    tower_layer *layers;
    float *positions;  /* added to the tokens */
    linear projection; /* from a patch to its token, or from a text's last token to its vector */
    /* The model is very sensitive to errors in its patches' tokens. So pixels are multiplied as
     * they are, by the rounded projection and then by what rounding has left of it. */
    linear remainder;
    linear pooled_values;
    uint8_t *memory; /* holds all the arrays */
    size_t size;
} tower;

/* Makes room for the weights. tower_free follows, whatever this returns. */
status tower_create(tower *out, const model_config *config, tower_kind kind);
status tower_prepare(tower *self, const model_config *config, const safetensors *weights,
                     uint32_t threads);
status tower_pack(tower *self, uint32_t threads);
void tower_free(tower *self);

#endif
