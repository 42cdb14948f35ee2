/* SigLIP 2's two encoders: from a picture or a text to a vector of length 1. A picture and the
 * words for what it shows have vectors that lie close together. Many threads may encode at once. */
#ifndef PIVOTDB_ENCODER_H
#define PIVOTDB_ENCODER_H

#include "descriptors/image/image.h"
#include "descriptors/model/tower.h"

/* Pictures need their tower. Texts need theirs, and encoder_load_tokenizer. */
typedef struct {
    model_config config;
    safetensors weights;
    tensor words; /* a row for each token; a text reads only its own from the file */
    tower towers[TOWER_COUNT];
    backend_tokenizer *tokenizer;
} encoder;

/* Reads the sizes and the list of tensors. encoder_close follows, whatever this returns. */
status encoder_open(encoder *out, const char *folder);
status encoder_load_tokenizer(encoder *self, const char *folder);
void encoder_close(encoder *self);

/* `picture` is RGB and config.side pixels each way. */
status encoder_run_picture(float *out, const encoder *self, const image *picture, uint32_t threads);

/* `text` is UTF-8. Case, spacing and the composition of accents make no difference. */
status encoder_run_text(float *out, const encoder *self, const char *text, uint32_t threads);

#endif
