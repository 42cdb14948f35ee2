/* Describing blobs: their direction, their RootSIFT values (Arandjelovic and Zisserman, 2012), and
 * the signature and visual words that stand for those values. */
#ifndef PIVOTDB_SIFT_H
#define PIVOTDB_SIFT_H

#include "descriptors/keypoints/keypoints.h"
#include "descriptors/keypoints/scale_space.h"

enum {
    SIFT_VALUES = 128,
    SIFT_ONE = 512, /* the length of a vector of values */
    SIGNATURE_BITS = 128,
    /* A word is a pair of centroids, one from each of two halves of the word components. */
    WORD_COMPONENTS = 32,
    HALF_CENTROIDS = 256,
    COMPONENT_SHIFT = 9
};

/* Learned from photographs by tests/bench/keypoints/learn.py. A projection is the dot product of
 * the values with a row, less the row's offset. Those of the first rows give the signature its
 * signs. The others, shifted right by COMPONENT_SHIFT, are the word components. */
extern const int16_t sift_projections[SIGNATURE_BITS + WORD_COMPONENTS][SIFT_VALUES];
extern const int32_t sift_offsets[SIGNATURE_BITS + WORD_COMPONENTS];
extern const int16_t sift_centroids[2][HALF_CENTROIDS][WORD_COMPONENTS / 2];

typedef struct {
    uint64_t signature[2];
    uint16_t words[KEYPOINT_WORDS]; /* nearest first */
} sift_code;

struct sift_kernels {
    /* Writes each blob once for each of its one or two main directions, until `room` are written.
     * Returns how many. */
    uint32_t (*orient)(blob *out, uint32_t room, const scale_space *space, const blob *blobs,
                       uint32_t count);
    /* `values` may be NULL; learning the tables needs them. */
    void (*describe)(sift_code *out, int16_t (*values)[SIFT_VALUES], const scale_space *space,
                     const blob *blobs, uint32_t count);
};
SIMD_DECLARE(sift_kernels)

/* The keypoints of a picture before they are packed into a string. */
typedef struct {
    image picture; /* RGB, at the size that keypoints are looked for in */
    scale_space space;
    blob blobs[KEYPOINTS_OF_QUERY], unoriented[KEYPOINTS_OF_QUERY];
    sift_code codes[KEYPOINTS_OF_QUERY];
    uint32_t count;
} sift_features;

/* Finds at most `most` keypoints. A smaller `most` gives the first of the same. */
status sift_extract(sift_features **out, const image *picture, uint32_t most);
void sift_free(sift_features *self);

#endif
