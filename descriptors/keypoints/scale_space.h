/* A Gaussian scale space and the blobs in it (Lowe, 2004), in 16-bit integers.
 *
 * Each octave has half the sides of the one before, and each of its levels is blurred a third of an
 * octave more. A blob is an extremum, over position and level, of the difference of two levels. */
#ifndef PIVOTDB_SCALE_SPACE_H
#define PIVOTDB_SCALE_SPACE_H

#include "base/simd/simd.h"
#include "descriptors/image/image.h"

enum {
    OCTAVE_STEPS = 3,
    OCTAVE_LEVELS = OCTAVE_STEPS + 3,
    MAX_OCTAVES = 6,
    GREY_SHIFT = 7, /* a sample is a grey level times 128, so the sum of two fits */
    ROW_BLOCK = 32, /* samples in the widest vector; strides are multiples of it */
    MAX_BLUR_RADIUS = 9,
    MAX_SPACE_SIDE = 1024
};

#define FIRST_SIGMA 1.6F /* the blur of an octave's level 0, in its own pixels */

typedef struct {
    uint16_t *samples; /* level after level */
    uint32_t width, height, stride;
} octave;

static inline uint16_t *octave_row(const octave *self, uint32_t level, uint32_t y)
{
    return self->samples + ((size_t)level * self->height + y) * self->stride;
}

typedef struct {
    uint8_t *memory;
    octave octaves[MAX_OCTAVES];
    uint32_t count;
} scale_space;

typedef struct {
    float x, y;  /* in the pixels of its octave */
    float level; /* its sigma is FIRST_SIGMA * 2^(level / OCTAVE_STEPS) */
    float angle; /* in turns, once it has been oriented */
    uint32_t octave;
} blob;

/* Of an RGB picture with sides of at most MAX_SPACE_SIDE. */
status scale_space_create(scale_space *out, const image *picture);
void scale_space_free(scale_space *self);

/* Gives the strongest blobs, strongest first. `count` comes in as the room in `out`. */
status scale_space_find_blobs(blob *out, uint32_t *count, const scale_space *self);

/* 2^x for x from 0 to 2. Unlike the C library's, it is the same everywhere. */
static inline float power_of_two(float x)
{
    const float root = 1 + x * (0.17329F + x * (0.014994F + x * 0.00094F));
    return root * root * root * root;
}

/* Half of a symmetric filter, from its centre on. The whole adds up to 65,536. */
typedef struct {
    uint32_t radius;
    uint16_t taps[MAX_BLUR_RADIUS + 1];
} blur_filter;

struct scale_space_kernels {
    /* Writes whole vectors. */
    void (*grey_row)(uint16_t *out, const uint8_t *rgb, uint32_t count);
    void (*blur)(const octave *self, uint32_t to, uint32_t from, const blur_filter *filter);
    /* Lists the columns of row `y` where level + 1 less `level` is an extremum beyond `least`, and
     * returns how many. The row is not the first or last. Columns at the ends may be listed. */
    uint32_t (*find_extrema)(uint16_t *out, const octave *self, uint32_t level, uint32_t y,
                             int16_t least);
};
SIMD_DECLARE(scale_space_kernels)

#endif
