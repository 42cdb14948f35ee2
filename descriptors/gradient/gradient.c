/* The stored form is the histograms of image/gradient.h as bytes, and the distance is their L1
 * distance. The bytes are square roots of shares, so that a few strong edges do not decide. */
#include "descriptors/gradient/gradient.h"

#include "descriptors/image/gradient.h"
#include "descriptors/image/resample.h"

enum { GAIN = 1024 }; /* the byte that a share of 1 would have */

/* A word of the sketch of a picture with all directions alike. */
#define EVEN 85, 85, 85, 85, 85, 85, 85, 85

/* A word of a sketch has each direction's mean over two cells of a row, or over four in a square.
 * The difference of two sums is at most the sum of the differences, and dividing drops less than
 * the number of cells from each sum, which is the slack. */
static const sketch_form forms[SKETCH_TIERS] = {
    [COARSE] = {.words = 4,
                .slack = 4 * WORD_BYTES * 3,
                .gains = {4, 4, 4, 4},
                .typical = {EVEN, EVEN, EVEN, EVEN}},
    [FINE] = {.words = 8, .slack = 8 * WORD_BYTES, .gains = {2, 2, 2, 2, 2, 2, 2, 2}}};
_Static_assert(GRADIENT_GRID == 4 && (int)GRADIENT_BINS == WORD_BYTES, "a cell fills one word");

static void describe_square(uint8_t *stored, const image *square)
{
    uint8_t grey[GRADIENT_SIDE * GRADIENT_SIDE];
    float histograms[GRADIENT_VALUES];
    gradient_view_kernels()->luma(grey, square->pixels, sizeof grey);
    gradient_kernels()->histograms(histograms, grey, (gradient_style){.pitch = 16, .sigma = 8});
    gradient_kernels()->quantise(stored, histograms, GRADIENT_VALUES, GAIN);
}

static status extract(uint8_t *stored, const image *view)
{
    if (view->width == GRADIENT_SIDE && view->height == GRADIENT_SIDE) {
        describe_square(stored, view);
        return STATUS_OK;
    }
    image square;
    TRY(image_create(&square, GRADIENT_SIDE, GRADIENT_SIDE, 3));
    const status result = image_draw(&square, image_bounds(&square), view, image_bounds(view));
    if (result == STATUS_OK)
        describe_square(stored, &square);
    image_free(&square);
    return result;
}

static void values(int32_t *out, const uint8_t *stored)
{
    for (size_t at = 0; at < GRADIENT_VALUES; at++)
        out[at] = stored[at];
}

static void prepare(uint8_t *probe, const uint8_t *stored)
{
    memcpy(probe, stored, GRADIENT_VALUES);
}

static void distances(uint32_t *out, const uint8_t *stored, const uint8_t *probes, size_t stride,
                      size_t count)
{
    gradient_view_kernels()->distances(out, stored, probes, stride, count);
}

static void sketch(uint8_t *out, const uint8_t *stored, sketch_tier tier)
{
    const uint32_t cells = forms[tier].gains[0], rows = cells / 2;
    uint32_t sums[SKETCH_MAX_WORDS][GRADIENT_BINS] = {0};
    for (size_t row = 0; row < GRADIENT_GRID; row++)
        for (size_t column = 0; column < GRADIENT_GRID; column++)
            for (size_t bin = 0; bin < GRADIENT_BINS; bin++)
                sums[row / rows * 2 + column / 2][bin] += *stored++;
    for (size_t word = 0; word < forms[tier].words; word++)
        for (size_t bin = 0; bin < GRADIENT_BINS; bin++)
            *out++ = (uint8_t)(sums[word][bin] / cells);
}

const descriptor_type gradient_descriptor = {
    .name = "gradient",
    .version = 1,
    .size = GRADIENT_VALUES,
    .probe_size = GRADIENT_VALUES,
    .prepare = prepare,
    .parts = 1,
    .unit = 1.0 / GAIN,
    .scales = {1.28},
    .view =
        &(const view_methods){
            .value_count = GRADIENT_VALUES,
            .values = values,
            .distances = distances,
            .sketch_forms = {&forms[COARSE], &forms[FINE]},
            .sketch = sketch,
            .extract = extract,
        },
};
