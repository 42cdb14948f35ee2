/* Color Structure: for each of 256 colours, the share of 8 x 8 windows in which it occurs. */
#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/mpeg7/sketches.h"

/* Small shares are quantised finely. Each range is split evenly among its codes. */
static const struct {
    double low, high;
    uint8_t first_code, codes;
} ranges[] = {
    {1e-12, 0.037, 1, 25}, {0.037, 0.08, 26, 20}, {0.08, 0.195, 46, 35},
    {0.195, 0.32, 81, 35}, {0.32, 1, 116, 140},
};

static uint8_t quantise(double share)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(ranges) && share >= ranges[i].high)
        i++;
    const double density = ranges[i].codes / (ranges[i].high - ranges[i].low);
    const double code = ranges[i].first_code + (share - ranges[i].low) * density;
    return (uint8_t)MIN(code, UINT8_MAX);
}

void csd_encode(uint8_t *stored, const pixel_counts *counts)
{
    for (size_t cell = 0; cell < COLOUR_CELLS; cell++) {
        const uint32_t windows = counts->windows_with[cell];
        stored[cell] = windows ? quantise((double)windows / counts->windows) : 0;
    }
}

static void values(int32_t *out, const uint8_t *stored)
{
    for (size_t i = 0; i < CSD_VALUES; i++)
        out[i] = stored[i];
}

static void prepare(uint8_t *probe, const uint8_t *stored)
{
    memcpy(probe, stored, CSD_SIZE);
}

static void sketch(uint8_t *out, const uint8_t *stored, sketch_tier tier)
{
    int32_t features[CSD_VALUES];
    values(features, stored);
    sketch_by_groups(out, &csd_groupings[tier], features, COUNT_OF(features), 1);
}

static void distances(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                      size_t count)
{
    mpeg7_distances()->csd(out, stored, probes, stride, count);
}

static status extract(uint8_t *stored, const image *view)
{
    return mpeg7_extract((uint8_t *[MPEG7_COUNT]){[CSD] = stored}, 1 << CSD, view);
}

const descriptor_type csd_descriptor = {
    .name = "csd",
    .version = 1,
    .size = CSD_SIZE,
    .probe_size = CSD_SIZE,
    .prepare = prepare,
    .parts = 1,
    .unit = 1.0 / UINT8_MAX,
    .scales = {3.42},
    .view =
        &(const view_methods){
            .value_count = CSD_VALUES,
            .values = values,
            .distances = distances,
            .sketch_forms = {&csd_groupings[COARSE].form, &csd_groupings[FINE].form},
            .sketch = sketch,
            .extract = extract,
        },
};
