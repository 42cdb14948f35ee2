/* Gradient histograms. A lane holds a column of the picture, and columns are added up in one order,
 * so the sums do not depend on the width of a vector. */
#include "descriptors/image/gradient.h"

#include "base/bytes.h"
#include "base/simd/vector.h"

#include <float.h>
#include <math.h>

enum { SIDE = GRADIENT_SIDE, HALF = SIDE / 2 };

/* The weight of each row or column in a cell. exp(-x) is taken as (1 - x / 64)^64, which unlike the
 * C library's is the same everywhere, and as 0 beyond three sigmas. */
static void cell_window(float out[HALF], size_t cell, gradient_style style)
{
    const float centre =
        (HALF - 1) / 2.0F + ((float)cell - (GRADIENT_GRID - 1) / 2.0F) * style.pitch;
    for (int32_t pixel = 0; pixel < HALF; pixel++) {
        const float sigmas = ((float)pixel - centre) / style.sigma, square = sigmas * sigmas;
        float weight = 1 - square / 128;
        for (size_t doubling = 0; doubling < 6; doubling++)
            weight *= weight;
        out[pixel] = square < 9 ? weight : 0;
    }
}

/* The blurred picture, with its outer pixels repeated once around it. */
typedef struct {
    float at[HALF + 2][HALF + 2];
} blurred;

/* The filter 1 5 10 10 5 1 each way, at every second pixel. */
static void blur(blurred *out, const uint8_t *grey)
{
    static const uint16_t taps[6] = {1, 5, 10, 10, 5, 1};
    for (size_t y = 0; y < HALF; y++) {
        uint16_t row[SIDE + 4], *const sums = row + 2;
        const uint8_t *lines[6];
        for (size_t tap = 0; tap < 6; tap++)
            lines[tap] = grey + SIDE * (MIN(MAX(2 * y + tap, 2), SIDE + 1) - 2);
        for (size_t x = 0; x < SIDE; x++) {
            uint16_t sum = 0;
            for (size_t tap = 0; tap < 6; tap++)
                sum = (uint16_t)(sum + taps[tap] * lines[tap][x]);
            sums[x] = sum;
        }
        row[0] = row[1] = sums[0];
        row[SIDE + 2] = row[SIDE + 3] = sums[SIDE - 1];

        float *const line = out->at[y + 1];
        for (size_t x = 0; x < HALF; x += LANES_32) {
            vi32 sum = {0};
            for (size_t tap = 0; tap < 6; tap += 2) {
                const vu32 pair = (vu32){0} + (taps[tap] | (uint32_t)taps[tap + 1] << 16);
                sum = vector_dot_i16(sum, (vi16)vector_load(row + 2 * x + tap), (vi16)pair);
            }
            vector_store(line + 1 + x, (vu8)(__builtin_convertvector(sum, vf32) / 1024));
        }
        line[0] = line[1];
        line[HALF + 1] = line[HALF];
    }
    memcpy(out->at[0], out->at[1], sizeof out->at[0]);
    memcpy(out->at[HALF + 1], out->at[HALF], sizeof out->at[0]);
}

ALWAYS_INLINE vf32 where(vi32 mask, vf32 value)
{
    return (vf32)(mask & (vi32)value);
}

/* A direction lies between an axis and a diagonal, and is shared by its angle from each. */
ALWAYS_INLINE void bin_gradients(vf32 bins[GRADIENT_BINS], vf32 dx, vf32 dy, float knee)
{
    const vf32 width = vector_max_f32(dx, -dx), height = vector_max_f32(dy, -dy);
    const vf32 slope = vector_min_f32(width, height) / (vector_max_f32(width, height) + FLT_MIN);
    const vf32 turned = slope + 0.3476F * slope * (1 - slope); /* atan(slope) / 45 degrees */
    const vf32 length = vector_sqrt_f32(dx * dx + dy * dy);
    const vf32 weight = knee > 0 ? length / (length + knee) : vector_sqrt_f32(length);
    const vf32 diagonal = weight * turned, axial = weight - diagonal;
    const vi32 level = width > height, right = dx > 0, down = dy > 0;
    bins[0] = where(level & right, axial);
    bins[1] = where(right & down, diagonal);
    bins[2] = where(~level & down, axial);
    bins[3] = where(~right & down, diagonal);
    bins[4] = where(level & ~right, axial);
    bins[5] = where(~right & ~down, diagonal);
    bins[6] = where(~level & ~down, axial);
    bins[7] = where(right & ~down, diagonal);
}

static void histograms(float out[GRADIENT_VALUES], const uint8_t *grey, gradient_style style)
{
    float windows[GRADIENT_GRID][HALF];
    for (size_t cell = 0; cell < GRADIENT_GRID; cell++)
        cell_window(windows[cell], cell, style);
    blurred picture;
    blur(&picture, grey);

    float columns[HALF][GRADIENT_GRID][GRADIENT_BINS]; /* each pooled into the rows of cells */
    for (size_t x = 0; x < HALF; x += LANES_32) {
        vf32 bins[HALF][GRADIENT_BINS];
        for (size_t y = 0; y < HALF; y++)
            bin_gradients(bins[y],
                          (vf32)vector_load(&picture.at[y + 1][x + 2]) -
                              (vf32)vector_load(&picture.at[y + 1][x]),
                          (vf32)vector_load(&picture.at[y + 2][x + 1]) -
                              (vf32)vector_load(&picture.at[y][x + 1]),
                          style.knee);
        for (size_t row = 0; row < GRADIENT_GRID; row++) {
            vf32 sums[GRADIENT_BINS] = {0};
            for (size_t y = 0; y < HALF; y++)
                for (size_t bin = 0; bin < GRADIENT_BINS && windows[row][y] > 0; bin++)
                    sums[bin] += bins[y][bin] * windows[row][y];
            for (size_t lane = 0; lane < LANES_32; lane++)
                for (size_t bin = 0; bin < GRADIENT_BINS; bin++)
                    columns[x + lane][row][bin] = sums[bin][lane];
        }
    }

    for (size_t column = 0; column < GRADIENT_GRID; column++) {
        float sums[GRADIENT_GRID][GRADIENT_BINS] = {0};
        for (size_t x = 0; x < HALF; x++) {
            const float weight = windows[column][x];
            for (size_t row = 0; row < GRADIENT_GRID; row++)
                for (size_t bin = 0; bin < GRADIENT_BINS; bin++)
                    sums[row][bin] += columns[x][row][bin] * weight;
        }
        for (size_t row = 0; row < GRADIENT_GRID; row++)
            memcpy(out + (row * GRADIENT_GRID + column) * GRADIENT_BINS, sums[row],
                   sizeof sums[row]);
    }
}

static void quantise(uint8_t *restrict out, const float *values, size_t count, float gain)
{
    float total = FLT_MIN;
    for (size_t i = 0; i < count; i++)
        total += values[i];
    for (size_t i = 0; i < count; i++) {
        const int32_t level = (int32_t)(sqrtf(values[i] / total) * gain + 0.5F);
        out[i] = (uint8_t)MIN(level, 255);
    }
}

const struct gradient_kernels SIMD_NAME(gradient_kernels) = {.histograms = histograms,
                                                             .quantise = quantise};
