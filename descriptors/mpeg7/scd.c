/* Scalable Color: the first 64 Haar coefficients of a histogram of 256 HSV colours. */
#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/mpeg7/sketches.h"

/* How far apart neighbouring cells of the histogram lie. */
enum { HUE = 1, SATURATION = 16, VALUE = 64 };

/* A coefficient is centred on its offset and limited to its width in bits, sign included. */
static const int16_t offsets[SCD_VALUES] = {
    217, -71, -27, -54, -8, -14, -22, -29, -6, -13, -11, -22, -9, -14, -19, -22,
    0,   -1,  0,   -2,  1,  -5,  0,   0,   2,  -2,  -2,  0,   3,  -5,  -1,  4,
    0,   0,   0,   -1,  0,  0,   -1,  -2,  -1, -1,  -1,  -3,  -1, -2,  -4,  -5,
    -1,  0,   -2,  -2,  -2, -3,  -3,  0,   0,  0,   0,   2,   -1, 0,   3,   3};
static const uint8_t widths[SCD_VALUES] = {
    9, 9, 8, 9, 7, 7, 7, 8, 6, 7, 6, 7, 7, 7, 7, 7, 4, 5, 3, 6, 5, 6, 5, 7, 5, 6, 5, 7, 5, 6, 6, 7,
    3, 3, 3, 5, 3, 3, 5, 5, 5, 4, 5, 5, 5, 5, 5, 5, 5, 3, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 6, 5};

/* A share becomes 11 bits, and then one of 16 levels that are dense near zero. */
static void quantise(int16_t levels[restrict COLOUR_CELLS], const pixel_counts *counts)
{
    static const int16_t thresholds[] = {1,   3,   10,  22,  41,  67,  102, 145,
                                         198, 262, 336, 422, 520, 630, 753};
    int16_t shares[COLOUR_CELLS];
    for (size_t cell = 0; cell < COLOUR_CELLS; cell++)
        shares[cell] =
            (int16_t)(2047.0 * (int32_t)counts->pixels_in[cell] / counts->pixels + 0.49999);
    memset(levels, 0, COLOUR_CELLS * sizeof *levels);
    for (size_t i = 0; i < COUNT_OF(thresholds); i++)
        for (size_t cell = 0; cell < COLOUR_CELLS; cell++)
            levels[cell] = (int16_t)(levels[cell] + (shares[cell] >= thresholds[i]));
}

/* Each stage pairs the sums that the earlier ones left, along one bit of the cell's number. */
static void haar_transform(int16_t cells[COLOUR_CELLS])
{
    static const uint8_t stages[] = {HUE,       SATURATION, VALUE,  2 * HUE, 2 * SATURATION,
                                     2 * VALUE, 4 * HUE,    8 * HUE};
    uint32_t free_bits = COLOUR_CELLS - 1;
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++) {
        free_bits -= stages[stage];
        uint32_t cell = 0;
        do {
            const int32_t lower = cells[cell], upper = cells[cell + stages[stage]];
            cells[cell] = (int16_t)(lower + upper);
            cells[cell + stages[stage]] = (int16_t)(upper - lower);
            cell = (cell - free_bits) & free_bits; /* the next number made of those bits */
        } while (cell != 0);
    }
}

/* Where the transform leaves coefficient k. */
static size_t position_of(size_t k)
{
    if (k < 32)
        return (k % 4 * 4 + k / 16 * 2) * HUE + k / 4 % 2 * 2 * SATURATION + k / 8 % 2 * 2 * VALUE;
    return k % 8 * 2 * HUE + k / 8 % 2 * 2 * SATURATION + (k / 16 % 2 * 2 + 1) * VALUE;
}

static int32_t limit_of(size_t k)
{
    return (1 << (widths[k] - 1)) - 1;
}

void scd_encode(uint8_t *stored, const pixel_counts *counts)
{
    int16_t cells[COLOUR_CELLS];
    quantise(cells, counts);
    haar_transform(cells);
    for (size_t k = 0; k < SCD_VALUES; k++) {
        const int32_t limit = limit_of(k), centred = cells[position_of(k)] - offsets[k];
        const int32_t biased = MIN(MAX(centred, -limit), limit) + limit;
        stored[k] = (uint8_t)MIN(biased, UINT8_MAX);
        if (k < SCD_WIDE)
            stored[SCD_VALUES + k] = (uint8_t)(biased - stored[k]);
    }
}

static void values(int32_t *out, const uint8_t *stored)
{
    for (size_t k = 0; k < SCD_VALUES; k++)
        out[k] = stored[k] + (k < SCD_WIDE ? stored[SCD_VALUES + k] : 0) - limit_of(k);
}

static void prepare(uint8_t *probe, const uint8_t *stored)
{
    memcpy(probe, stored, SCD_SIZE);
    memset(probe + SCD_SIZE, 0, SCD_PROBE_SIZE - SCD_SIZE);
}

static void sketch(uint8_t *out, const uint8_t *stored, sketch_tier tier)
{
    int32_t features[SCD_VALUES];
    values(features, stored);
    sketch_by_groups(out, &scd_groupings[tier], features, COUNT_OF(features), 1);
}

static void distances(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                      size_t count)
{
    mpeg7_distances()->scd(out, stored, probes, stride, count);
}

static status extract(uint8_t *stored, const image *view)
{
    return mpeg7_extract((uint8_t *[MPEG7_COUNT]){[SCD] = stored}, 1 << SCD, view);
}

const descriptor_type scd_descriptor = {
    .name = "scd",
    .version = 1,
    .size = SCD_SIZE,
    .probe_size = SCD_PROBE_SIZE,
    .prepare = prepare,
    .parts = 1,
    .unit = 1,
    .scales = {147.3},
    .view =
        &(const view_methods){
            .value_count = SCD_VALUES,
            .values = values,
            .distances = distances,
            .sketch_forms = {&scd_groupings[COARSE].form, &scd_groupings[FINE].form},
            .sketch = sketch,
            .extract = extract,
        },
};
