/* Samples of an RGB picture's border, and their quantiles. */
#ifndef PIVOTDB_BORDER_H
#define PIVOTDB_BORDER_H

#include "descriptors/image/pixels.h"

enum { SIDE_TOP, SIDE_BOTTOM, SIDE_LEFT, SIDE_RIGHT, SIDES };
enum { SAMPLES_A_SIDE = 32, BORDER_SAMPLES = SIDES * SAMPLES_A_SIDE };

/* Evenly spaced along each side. Sample `at` lies on side `at % SIDES`. */
static inline void border_sample(colour out[BORDER_SAMPLES], const image *picture)
{
    for (size_t at = 0; at < SAMPLES_A_SIDE; at++) {
        const size_t x = (2 * at + 1) * picture->width / (2 * (size_t)SAMPLES_A_SIDE);
        const size_t y = (2 * at + 1) * picture->height / (2 * (size_t)SAMPLES_A_SIDE);
        memcpy(out++, image_row(picture, 0) + 3 * x, 3);
        memcpy(out++, image_row(picture, picture->height - 1) + 3 * x, 3);
        memcpy(out++, image_row(picture, y), 3);
        memcpy(out++, image_row(picture, y + 1) - 3, 3);
    }
}

/* The least value that `rank` of the values do not exceed. */
static inline uint8_t border_ranked(const uint8_t values[BORDER_SAMPLES], uint32_t rank)
{
    uint8_t value = 0;
    for (uint8_t bit = 128; bit; bit >>= 1) {
        uint8_t below = 0;
        for (size_t at = 0; at < BORDER_SAMPLES; at++)
            below = (uint8_t)(below + (values[at] < (uint8_t)(value | bit)));
        if (below < rank)
            value |= bit;
    }
    return value;
}

#endif
