/* The sizes of a SigLIP model's two transformers, as its config.json gives them. */
#ifndef PIVOTDB_MODEL_CONFIG_H
#define PIVOTDB_MODEL_CONFIG_H

#include "base/error.h"

enum {
    MODEL_MAX_SIDE = 1024,
    TOWER_MAX_TOKENS = 1024,
    TOWER_MAX_HEAD_WIDTH = 128,
    TOWER_MAX_WIDTH = 8192
};

/* A model has one transformer for pictures and one for texts, called its towers. */
typedef enum { TOWER_PICTURE, TOWER_TEXT, TOWER_COUNT } tower_kind;

typedef struct {
    uint32_t tokens;        /* patches of a picture, or the length to which a text is padded */
    uint32_t width;         /* values for each token */
    uint32_t hidden;        /* width inside a layer's perceptron */
    uint32_t layers, heads; /* heads of attention in each layer */
    float epsilon;          /* of the layer normalisations */
} tower_config;

typedef struct {
    tower_config towers[TOWER_COUNT];
    uint32_t dimensions;  /* of the vectors that both towers give */
    uint32_t side, patch; /* of a picture and of its square patches, in pixels */
    uint32_t vocabulary;
} model_config;

/* Reads config.json in `folder`. Refuses other architectures, and sizes past the limits above. */
status model_config_read(model_config *out, const char *folder);

#endif
