/* Color Layout: the lowest frequencies of an 8 x 8 miniature, six of Y and three each of Cb and Cr.
 */
#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/mpeg7/sketches.h"

#include <math.h>
#include <stdlib.h>

/* The DCT basis, cut to the seven digits that the reference has. */
static const double basis[][MINIATURE_SIDE] = {
    {0.3535534, 0.3535534, 0.3535534, 0.3535534, 0.3535534, 0.3535534, 0.3535534, 0.3535534},
    {0.4903926, 0.4157348, 0.2777851, 0.09754516, -0.09754516, -0.2777851, -0.4157348, -0.4903926},
    {0.4619398, 0.1913417, -0.1913417, -0.4619398, -0.4619398, -0.1913417, 0.1913417, 0.4619398},
};

static const struct {
    uint8_t vertical, horizontal;
} zigzag[] = {{0, 0}, {0, 1}, {1, 0}, {2, 0}, {1, 1}, {0, 2}};

static int32_t coefficient(const uint8_t miniature[MINIATURE_SIDE][MINIATURE_SIDE], size_t k)
{
    double sum = 0;
    for (size_t y = 0; y < MINIATURE_SIDE; y++) {
        double row = 0;
        for (size_t x = 0; x < MINIATURE_SIDE; x++)
            row += basis[zigzag[k].horizontal][x] * miniature[y][x];
        sum += basis[zigzag[k].vertical][y] * row;
    }
    return (int32_t)floor(sum + 0.499999);
}

/* The quantisers of a channel's mean are finest in the middle. A list of pieces ends at 0. */
typedef struct {
    uint8_t from, first_code, step;
} piece;

static const piece luma_pieces[] = {{192, 56, 8}, {160, 48, 4}, {96, 16, 2}, {64, 8, 4}, {0, 0, 8}};
static const piece chroma_pieces[] = {{192, 63, 64}, {160, 56, 4}, {144, 48, 2}, {112, 16, 1},
                                      {96, 8, 2},    {64, 0, 4},   {0, 0, 64}};

static uint8_t quantise_dc(int32_t mean, const piece *pieces)
{
    while (mean < pieces->from)
        pieces++;
    return (uint8_t)(pieces->first_code + (mean - pieces->from) / pieces->step);
}

static uint8_t quantise_ac(int32_t value)
{
    const int32_t size = abs(MIN(MAX(value, -256), 239));
    const int32_t compressed = size < 64 ? size : size < 128 ? 32 + size / 2 : 64 + size / 4;
    return (uint8_t)((132 + (value < 0 ? -compressed : compressed)) / 8);
}

void cld_encode(uint8_t *stored, const pixel_counts *counts)
{
    for (size_t channel = 0; channel < CHANNELS; channel++) {
        const bool luma = channel == 0;
        const int32_t mean = coefficient(counts->miniature[channel], 0) / MINIATURE_SIDE;
        *stored++ = quantise_dc(mean, luma ? luma_pieces : chroma_pieces);
        for (size_t k = 1; k < (luma ? 6 : 3); k++)
            *stored++ = quantise_ac(coefficient(counts->miniature[channel], k) / (luma ? 2 : 1));
    }
}

static void values(int32_t *out, const uint8_t *stored)
{
    for (size_t k = 0; k < CLD_VALUES; k++)
        out[k] = stored[k] & CLD_CODE_MASK;
}

static void prepare(uint8_t *probe, const uint8_t *stored)
{
    mpeg7_distances()->cld_prepare(probe, stored);
}

static void sketch(uint8_t *out, const uint8_t *stored, sketch_tier tier)
{
    int32_t codes[CLD_VALUES];
    values(codes, stored);
    sketch_by_projection(out, &cld_projections[tier], codes);
}

static void distances(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                      size_t count)
{
    mpeg7_distances()->cld(out, stored, probes, stride, count);
}

static status extract(uint8_t *stored, const image *view)
{
    return mpeg7_extract((uint8_t *[MPEG7_COUNT]){[CLD] = stored}, 1 << CLD, view);
}

const descriptor_type cld_descriptor = {
    .name = "cld",
    .version = 1,
    .size = CLD_SIZE,
    .probe_size = CLD_PROBE_SIZE,
    .prepare = prepare,
    .parts = 1,
    .unit = 1.0 / CLD_STEPS,
    .scales = {21.1},
    .view =
        &(const view_methods){
            .value_count = CLD_VALUES,
            .values = values,
            .distances = distances,
            .sketch_forms = {&cld_projections[COARSE].form, &cld_projections[FINE].form},
            .sketch = sketch,
            .extract = extract,
        },
};
