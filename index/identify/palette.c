/* Histograms of colour, in which each pixel is shared among its eight nearest bins. */
#include "index/identify/palette.h"

#include <math.h>

#define FALL_OFF 15.4F /* a Gaussian around the centre, with a sigma of 0.18 sides */

static float weight_at(uint32_t place, uint32_t side)
{
    const float offset = ((float)place + 1) / (float)side - 0.5F;
    return expf(-FALL_OFF * offset * offset);
}

/* Chroma is taken relative to brightness, and the bins are finest near grey. */
static float chroma_place(float chroma, float luma)
{
    const float half = (PALETTE_CHROMAS - 1) / 2.0F;
    return half + half * chroma / (fabsf(chroma) + 0.12F * (luma + 40));
}

static void add_pixel(palette *self, colour_sample pixel, float weight)
{
    colour_sample lumas = pixel[0] * ((PALETTE_LUMAS - 1) / 255.0F) - (colour_sample){0, 1, 2, 3};
    for (size_t bin = 0; bin < PALETTE_LUMAS; bin++) {
        const float share = 1 - fabsf(lumas[bin]);
        lumas[bin] = (share + fabsf(share)) * (weight / 2);
    }
    const float blue = chroma_place(pixel[1], pixel[0]), red = chroma_place(pixel[2], pixel[0]);
    const int32_t row = (int32_t)blue, column = (int32_t)red;
    const colour_sample lower = lumas * (blue - (float)row), upper = lumas - lower;
    const float right = red - (float)column;
    self->cells[row][column] += upper * (1 - right);
    self->cells[row][column + 1] += upper * right;
    self->cells[row + 1][column] += lower * (1 - right);
    self->cells[row + 1][column + 1] += lower * right;
}

void palette_of(palette *out, const thumbnail *picture)
{
    float columns[THUMBNAIL_LONGEST], across = 0, down = 0;
    *out = (palette){0};
    for (uint32_t x = 0; x < picture->columns; x += 2)
        across += columns[x] = weight_at(x, picture->columns);
    for (uint32_t y = 0; y < picture->rows; y += 2)
        down += weight_at(y, picture->rows);
    for (uint32_t y = 0; y < picture->rows; y += 2) {
        const float row = weight_at(y, picture->rows) / (across * down);
        for (uint32_t x = 0; x < picture->columns; x += 2)
            add_pixel(out, thumbnail_at(picture, x, y), row * columns[x]);
    }
}

float palette_overlap(const palette *a, const palette *b)
{
    colour_sample sums = {0};
    for (size_t row = 0; row < PALETTE_CHROMAS; row++) {
        for (size_t column = 0; column < PALETTE_CHROMAS; column++) {
            const colour_sample products = a->cells[row][column] * b->cells[row][column];
            for (size_t bin = 0; bin < PALETTE_LUMAS; bin++)
                sums[bin] += sqrtf(fabsf(products[bin]));
        }
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
}
