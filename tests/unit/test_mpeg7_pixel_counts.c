/* The pixel counts against a literal reading of the descriptors' definitions, one pixel at a time.
 */
#include "tests/support/support.h"

#include "descriptors/mpeg7/pixel_counts.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    uint8_t hmmd, hsv, ycbcr[CHANNELS], grey;
} colour;

static colour colour_of(const uint8_t *rgb)
{
    static const struct {
        int lowest, hues, sums, first;
    } subspaces[] = {
        {110, 16, 4, 0}, {60, 16, 4, 64}, {20, 16, 4, 128}, {6, 4, 8, 192}, {0, 1, 32, 224}};
    const int r = rgb[0], g = rgb[1], b = rgb[2];
    const int most = MAX(r, MAX(g, b)), least = MIN(r, MIN(g, b)), d = most - least;
    const int n = r == most ? (g < b) * 6 * d + g - b : g == most ? 2 * d + b - r : 4 * d + r - g;

    size_t s = 0;
    while (d < subspaces[s].lowest)
        s++;
    const int degrees = d ? (120 * n + d) / (2 * d) % 360 : 0, sums = subspaces[s].sums;
    const int sum =
        ((most + least + 1) / 2 - subspaces[s].lowest / 2) * sums / (255 - subspaces[s].lowest);
    const int hue = d == 0 ? 0 : n == 0 ? 15 : 255 * n / (6 * d) / 16;
    const int64_t luma = 299 * r + 587 * g + 114 * b;
    return (colour){.hmmd = subspaces[s].first + degrees * subspaces[s].hues / 360 * sums +
                            MIN(sum, sums - 1),
                    .hsv = most / 64 * 64 + (most ? 255 * d / most / 64 : 0) * 16 + hue,
                    .ycbcr = {(uint8_t)(219 * ((0.299 * r + 0.587 * g + 0.114 * b) / 256) + 16.5),
                              (126336 * (1000 * b - luma) + 32896000000) / 256000000,
                              (159712 * (1000 * r - luma) + 32896000000) / 256000000},
                    .grey = (r + g + b) / 3};
}

static void every_colour_is_classified_as_defined(void **state)
{
    (void)state;
    enum { RUN = 256, ROOM = RUN + ROW_SLACK };
    for (uint32_t high = 0; high < 1 << 16; high++) {
        uint8_t rgb[RUN][CHANNELS];
        struct {
            pixel_cells cells[ROOM];
            uint16_t sums[CHANNELS + 1][ROOM];
        } expected = {0}, found;
        for (size_t x = 0; x < RUN; x++) {
            memcpy(rgb[x], (uint8_t[]){high >> 8, high, x}, CHANNELS);
            const colour c = colour_of(rgb[x]);
            expected.cells[x] = (pixel_cells){c.hmmd, c.hsv};
            for (size_t channel = 0; channel <= CHANNELS; channel++)
                expected.sums[channel][x] = channel < CHANNELS ? c.ycbcr[channel] : c.grey;
        }
        FOR_EACH_SIMD_LEVEL (level) {
            memset(&found, 0, sizeof found);
            const row_tallies row = {
                found.cells, {found.sums[0], found.sums[1], found.sums[2]}, found.sums[3]};
            pixel_count_kernels()->tally_row(&row, (uint8_t *)rgb, RUN,
                                             (uint8_t *)rgb + sizeof rgb);
            if (memcmp(&found, &expected, sizeof found) != 0)
                FAIL_TEST("red %u, green %u at level %s", high >> 8, high % 256,
                          simd_level_name(level));
        }
    }
}

typedef struct {
    colour *pixels;
    int width, height;
} picture;

static void count_colours(pixel_counts *out, const picture *in)
{
    int sums[CHANNELS][8][8] = {0}, counts[8][8] = {0};
    for (int y = 0; y < in->height; y++) {
        for (int x = 0; x < in->width; x++) {
            const colour c = in->pixels[y * in->width + x];
            out->pixels++;
            out->pixels_in[c.hsv]++;
            const int row = 8 * y / in->height, column = 8 * x / in->width;
            counts[row][column]++;
            for (int channel = 0; channel < CHANNELS; channel++)
                out->miniature[channel][row][column] =
                    (sums[channel][row][column] += c.ycbcr[channel]) / counts[row][column];
        }
    }
}

static void count_windows(pixel_counts *out, const picture *in)
{
    int step = 1;
    while (in->width * in->height >= 131072 * step * step)
        step *= 2;
    uint32_t last_window[COLOUR_CELLS] = {0};
    for (int top = 0; top + 8 <= in->height / step; top++) {
        for (int left = 0; left + 8 <= in->width / step; left++) {
            out->windows++;
            for (int i = 0; i < 64; i++) {
                const int cell = in->pixels[step * ((top + i / 8) * in->width + left + i % 8)].hmmd;
                out->windows_with[cell] += last_window[cell] != out->windows;
                last_window[cell] = out->windows;
            }
        }
    }
}

static double grey_at(const picture *in, int x, int y)
{
    if (y * in->width + x >= in->width * in->height)
        x = MIN(x, in->width - 1), y = in->height - 1;
    return in->pixels[y * in->width + x].grey;
}

static double enlarged_grey(const picture *in, double scale, int new_x, int new_y)
{
    const int x = (int)(new_x / scale), y = (int)(new_y / scale);
    const double across = new_x / scale - x, down = new_y / scale - y;
    const double upper = grey_at(in, x, y) + across * (grey_at(in, x + 1, y) - grey_at(in, x, y));
    const double lower =
        grey_at(in, x, y + 1) + across * (grey_at(in, x + 1, y + 1) - grey_at(in, x, y + 1));
    return floor(upper + down * (lower - upper) + 0.5);
}

/* The type of the block's edge, or -1. */
static int edge_of(const picture *in, double scale, int left, int top, int side)
{
    double sums[2][2] = {0};
    for (int y = 0; y < side; y++)
        for (int x = 0; x < side; x++)
            sums[2 * y / side][2 * x / side] += enlarged_grey(in, scale, left + x, top + y);
    const double n = side * side / 4.0;
    const double a = sums[0][0] / n, b = sums[0][1] / n, c = sums[1][0] / n, e = sums[1][1] / n;
    const double strengths[] = {fabs((a + c) - (b + e)), fabs((a + b) - (c + e)),
                                sqrt(2) * fabs(a - e), sqrt(2) * fabs(b - c),
                                2 * fabs(a - b - c + e)};
    int best = 0;
    for (int type = 1; type < EDGE_TYPES; type++)
        best = strengths[type] > strengths[best] ? type : best;
    return strengths[best] < 11 ? -1 : best;
}

static void count_edges(pixel_counts *out, const picture *in)
{
    const double scale = fmax(1, 70.0 / MIN(in->width, in->height));
    const int width = (int)(in->width * scale + 0.5), height = (int)(in->height * scale + 0.5);
    int side = 2;
    while ((side + 2) * (side + 2) <= width * height / 1100)
        side += 2;
    for (int y = 0; y + side <= height; y += side) {
        for (int x = 0; x + side <= width; x += side) {
            const int part = 4 * y / height * 4 + 4 * x / width,
                      type = edge_of(in, scale, x, y, side);
            out->blocks[part]++;
            if (type >= 0)
                out->blocks_with[part][type]++;
        }
    }
}

/* Runs of colour that drift, jump or repeat the row above, so that there are edges of all
 * strengths. The pixels have no slack after them. */
static void compare_on_random_picture(int width, int height, uint64_t *seed)
{
    const size_t count = (size_t)width * height;
    const image view = {malloc(CHANNELS * count), width, height, CHANNELS};
    const picture plain = {calloc(count, sizeof(colour)), width, height};
    if (!view.pixels || !plain.pixels)
        FAIL_TEST("out of memory");
    for (size_t i = 0; i < count; i++) {
        uint8_t *const rgb = view.pixels + CHANNELS * i;
        const bool jump = i <= (size_t)width || random_below(seed, 50) == 0;
        const ptrdiff_t back = CHANNELS * (random_below(seed, 2) ? width : 1);
        for (int c = 0; c < CHANNELS; c++)
            rgb[c] = jump ? random_next(seed) : rgb[c - back] + random_below(seed, 5) - 2;
        plain.pixels[i] = colour_of(rgb);
    }
    pixel_counts expected = {0}, found;
    count_colours(&expected, &plain);
    count_windows(&expected, &plain);
    count_edges(&expected, &plain);
    FOR_EACH_SIMD_LEVEL (level) {
        assert_ok(pixel_counts_take(&found, &view));
        if (memcmp(&found, &expected, sizeof found) != 0)
            FAIL_TEST("%d x %d at level %s", width, height, simd_level_name(level));
    }
    free(view.pixels);
    free(plain.pixels);
}

static void pictures_of_any_size_are_counted_as_defined(void **state)
{
    (void)state;
    /* Around enlargement, a strip of windows, each subsampling, and too thin for windows or blocks.
     */
    static const int sizes[][2] = {{8, 8},     {69, 70},   {70, 70},   {71, 72},   {72, 79},
                                   {135, 130}, {136, 131}, {511, 256}, {512, 256}, {1025, 513},
                                   {8, 3000},  {3000, 9},  {15, 9000}, {17000, 8}, {70, 4000}};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        compare_on_random_picture(sizes[i][0], sizes[i][1], &seed);
    for (size_t i = 0; i < 60; i++) {
        const int width = 8 + (int)random_below(&seed, 300);
        compare_on_random_picture(width, 8 + (int)random_below(&seed, 200), &seed);
    }
}

static void other_pictures_are_refused(void **state)
{
    (void)state;
    pixel_counts counts;
    const image views[] = {
        {NULL, 7, 8, 3}, {NULL, 8, 7, 3}, {NULL, 8, 8, 4}, {NULL, 1 << 16, 1 << 16, 3}};
    for (size_t i = 0; i < COUNT_OF(views); i++)
        assert_fails(pixel_counts_take(&counts, &views[i]), STATUS_INVALID, "must be RGB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_colour_is_classified_as_defined),
        cmocka_unit_test(pictures_of_any_size_are_counted_as_defined),
        cmocka_unit_test(other_pictures_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
