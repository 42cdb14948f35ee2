/* Runs a tower: from the tokens of one picture or text to its vector. */
#ifndef PIVOTDB_TRANSFORMER_H
#define PIVOTDB_TRANSFORMER_H

#include "descriptors/model/tower.h"

typedef struct {
    /* For a picture: the RGB pixels of each patch, in rows of the projection's `inputs` bytes. */
    const uint8_t *patches;
    /* For a text: each token's row of the table of words. */
    const float *words;
} transformer_input;

/* `out` gets `dimensions` values, scaled to a length of 1. They do not depend on the number of
 * threads or on the processor. */
status transformer_run(float *out, uint32_t dimensions, const tower *weights,
                       transformer_input input, uint32_t threads);

#endif
