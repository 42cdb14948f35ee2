/* Edge Histogram: in each of 16 sub-images, the share of blocks with each of five kinds of edge. */
#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/mpeg7/sketches.h"

#define FRACTION(millionths) ((millionths) / 1e6)

enum { TYPE_BYTES = SUB_IMAGES / 2 };

/* The nearest representative, or the lower of two. */
static uint8_t quantise(double share, size_t type)
{
    static const double representatives[EDGE_TYPES][EHD_CODES] = EHD_REPRESENTATIVES(FRACTION);
    const double *const row = representatives[type];
    uint32_t code = 0;
#pragma GCC unroll EHD_CODES
    for (size_t i = 1; i < EHD_CODES; i++)
        code += (row[i - 1] + row[i]) / 2 < share;
    return (uint8_t)code;
}

/* A sub-image of a long thin picture may have no blocks. Its codes are 0. */
void ehd_encode(uint8_t *stored, const pixel_counts *counts)
{
    memset(stored, 0, EHD_SIZE);
    for (size_t part = 0; part < SUB_IMAGES; part++) {
        const double blocks = MAX(counts->blocks[part], 1);
#pragma GCC unroll EDGE_TYPES
        for (size_t type = 0; type < EDGE_TYPES; type++) {
            const uint8_t code = quantise(counts->blocks_with[part][type] / blocks, type);
            stored[type * TYPE_BYTES + part % TYPE_BYTES] |=
                (uint8_t)(code << part / TYPE_BYTES * 4);
        }
    }
}

static void values(int32_t *out, const uint8_t *stored)
{
    for (size_t part = 0; part < SUB_IMAGES; part++)
        for (size_t type = 0; type < EDGE_TYPES; type++)
            *out++ = (stored[type * TYPE_BYTES + part % TYPE_BYTES] >> part / TYPE_BYTES * 4) %
                     EHD_CODES;
}

static void prepare(uint8_t *probe, const uint8_t *stored)
{
    mpeg7_distances()->ehd_prepare(probe, stored);
}

static void sketch(uint8_t *out, const uint8_t *stored, sketch_tier tier)
{
    _Alignas(PROBE_ALIGNMENT) uint8_t probe[EHD_PROBE_SIZE];
    int32_t shares[EDGE_TYPES * EHD_BINS];
    prepare(probe, stored);
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        shares[i] = load_u16(probe + i * sizeof(uint16_t));
    sketch_by_groups(out, &ehd_groupings[tier], shares, COUNT_OF(shares), EHD_STEP_SHARES);
}

static void distances(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                      size_t count)
{
    mpeg7_distances()->ehd(out, stored, probes, stride, count);
}

static status extract(uint8_t *stored, const image *view)
{
    return mpeg7_extract((uint8_t *[MPEG7_COUNT]){[EHD] = stored}, 1 << EHD, view);
}

const descriptor_type ehd_descriptor = {
    .name = "ehd",
    .version = 1,
    .size = EHD_SIZE,
    .probe_size = EHD_PROBE_SIZE,
    .prepare = prepare,
    .parts = 1,
    .unit = (double)EHD_STEP_SHARES / EHD_WHOLE,
    .scales = {2.27},
    .view =
        &(const view_methods){
            .value_count = EHD_VALUES,
            .values = values,
            .distances = distances,
            .sketch_forms = {&ehd_groupings[COARSE].form, &ehd_groupings[FINE].form},
            .sketch = sketch,
            .extract = extract,
        },
};
