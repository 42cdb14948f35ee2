/* The inner loops of counting: the colours of pixels, the windows that hold each colour, and the
 * edges of blocks. A test compares the colour arithmetic with its definition on all 2^24 colours.
 */
#include "descriptors/mpeg7/pixel_counts.h"

#include "base/simd/segment.h"

#include <math.h>

_Static_assert((int)LANES_16 <= (int)ROW_SLACK, "a row's last vector must fit");

/* Signed lanes compare in one instruction everywhere. Only products use their top bit. */
#define ALL(value) ((vi16){0} + (int16_t)(value))

ALWAYS_INLINE vi16 larger(vi16 a, vi16 b)
{
    return (vi16)vector_max_u16((vu16)a, (vu16)b);
}

ALWAYS_INLINE vi16 smaller(vi16 a, vi16 b)
{
    return (vi16)vector_min_u16((vu16)a, (vu16)b);
}

ALWAYS_INLINE vi16 high_product(vi16 a, vi16 b)
{
    return (vi16)vector_high_product((vu16)a, (vu16)b);
}

/* Long division of a * 2^(bits - 1) by a divisor that is more than half of a. The lowest `bits` of
 * the result are the quotient, and the rest is the remainder. */
ALWAYS_INLINE vi16 divide(vi16 a, vi16 divisor, int32_t bits)
{
    const vi16 trial = (divisor << bits) - 1; /* taking this away also sets the quotient's bit */
    a <<= bits;
    for (int32_t bit = 1; bit < bits; bit++)
        a = smaller(a, a - trial) << 1;
    return smaller(a, a - trial);
}

typedef struct {
    vi16 red, green, blue, most, least;
    vi16 spread; /* most - least */
    vi16 hue;    /* the angle is 60 * hue / spread degrees; 0 for a grey */

    /* The angle in sixteenths of a turn: 8 * hue = 3 * spread * sixteenths + rest. */
    vi16 sixteenths, rest;
} colours;

ALWAYS_INLINE colours colours_of(const uint8_t *rgb)
{
    colours c = {.red = (vi16)vector_load_channel(rgb, 0),
                 .green = (vi16)vector_load_channel(rgb, 1),
                 .blue = (vi16)vector_load_channel(rgb, 2)};
    c.most = larger(larger(c.red, c.green), c.blue);
    c.least = smaller(smaller(c.red, c.green), c.blue);
    c.spread = c.most - c.least;
    const vi16 reddish = c.green - c.blue + (6 * c.spread & (c.green < c.blue));
    const vi16 greenish = 2 * c.spread + c.blue - c.red, bluish = 4 * c.spread + c.red - c.green;
    c.hue = vector_select_i16(c.red == c.most, reddish,
                              vector_select_i16(c.green == c.most, greenish, bluish));
    const vi16 division = divide(c.hue, larger(3 * c.spread, ALL(1)), 4);
    c.sixteenths = division & 15;
    c.rest = division >> 4;
    return c;
}

/* The spread selects one of five subspaces, each with its own number of hue and sum levels. */
ALWAYS_INLINE vi16 hmmd_cells(const colours *c)
{
    /* A comparison that holds is -1. */
    const vi16 subspace =
        -(c->spread > 5) - (c->spread > 19) - (c->spread > 59) - (c->spread > 109);
#define BY_SUBSPACE(...)                                                                           \
    (vi16) vector_lookup((vu16)vector_repeat((segment){__VA_ARGS__}), (vu16)subspace)
    /* Being a little too small, these factors put the greatest sum into the last level. */
#define LEVELS(count, least_spread) ((count)*65536 / (255 - (least_spread)))
    const vi16 sum = ((c->most + c->least + 1) >> 1) - BY_SUBSPACE(0, 3, 10, 30, 55);
    const vi16 sum_level = high_product(sum, BY_SUBSPACE(LEVELS(32, 0), LEVELS(8, 6), LEVELS(4, 20),
                                                         LEVELS(4, 60), LEVELS(4, 110)));

    /* The angle is first rounded to whole degrees, which moves every second border down by half a
     * degree. That is 44/15 of the spread in the rest. */
    const vi16 sixteenths = c->sixteenths + (c->sixteenths & 1 & (15 * c->rest >= 44 * c->spread));
    const vi16 hue_cell = sixteenths * BY_SUBSPACE(0, 2, 4, 4, 4) & BY_SUBSPACE(0, 24, 60, 60, 60);
    return BY_SUBSPACE(224, 192, 128, 64, 0) + hue_cell + sum_level;
#undef LEVELS
#undef BY_SUBSPACE
}

/* The circle of hues is scaled to 255, which moves each border up by 1/255 of its angle. Pure red
 * counts as a full turn. */
ALWAYS_INLINE vi16 hsv_cells(const colours *c)
{
    const vi16 short_of_border = (vu16)c->rest * 85 < (vu16)(c->spread * c->sixteenths);
    const vi16 pure_red = (c->hue == 0) & (c->spread > 0);
    const vi16 hue = (c->sixteenths + short_of_border + pure_red) & 15;
    const vi16 spread_in_64ths = (vi16)((vu16)c->spread * 255 >> 6);
    const vi16 saturation = divide(spread_in_64ths, larger(2 * c->most, ALL(1)), 2) & 3;
    return (c->most & 0xc0) | saturation << 4 | hue;
}

ALWAYS_INLINE void add_to(uint16_t *sums, vi16 values)
{
    vector_store(sums, (vu8)((vu16)vector_load(sums) + (vu16)values));
}

/* YCbCr needs 32 bits, so even and odd pixels go separately. */
ALWAYS_INLINE vi32 add_product(vi32 sum, vi16 values, int16_t factor, bool odd)
{
    const vu32 factors = (vu32){0} + ((uint32_t)(uint16_t)factor << 16 * odd);
    return vector_dot_i16(sum, values, (vi16)factors);
}

/* The reciprocal is rounded up. That is exact for every quotient below 256. */
ALWAYS_INLINE vi32 over_15625(vi32 dividend)
{
    return __builtin_convertvector(__builtin_convertvector(dividend, vf32) * 0x1.0c6f7cp-14F, vi32);
}

/* Where Y is a whole number, the rounding errors of the reference decide it. */
enum { AMBIGUOUS_Y = 126 };

static void add_y_in_floating_point(uint16_t *sums, const uint8_t *rgb)
{
    for (size_t lane = 0; lane < LANES_16; lane++, rgb += CHANNELS) {
        const double luma = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
        sums[lane] += (uint16_t)(219 * (luma / 256) + 16.5);
    }
}

/* The studio-range formulas as reduced fractions. Their divisors are 2^11 * 125, 2^7 * 15625 and
 * 2^9 * 15625. */
ALWAYS_INLINE void add_ycbcr(const row_tallies *out, size_t x, const colours *c, const uint8_t *rgb)
{
    vi32 y_by_125 = {0}, cb = {0}, cr = {0};
    for (int32_t odd = 0; odd < 2; odd++) {
        vi32 luma = add_product((vi32){0}, c->red, 299, odd);
        luma = add_product(add_product(luma, c->green, 587, odd), c->blue, 114, odd);
        const vi32 less_blue = add_product(luma, c->blue, -1000, odd);
        const vi32 less_red = add_product(luma, c->red, -1000, odd);
        y_by_125 |= (4224000 + 219 * luma) >> 11 << 16 * odd;
        cb |= over_15625((257000000 - 987 * less_blue) >> 7) << 16 * odd;
        cr |= over_15625((1028000000 - 4991 * less_red) >> 9) << 16 * odd;
    }
    if (__builtin_expect(vector_any((vu64)((vi16)y_by_125 == AMBIGUOUS_Y * 125)), false))
        add_y_in_floating_point(out->ycbcr_sums[0] + x, rgb);
    else
        add_to(out->ycbcr_sums[0] + x, high_product((vi16)y_by_125, ALL((1 << 22) / 125 + 1)) >> 6);
    add_to(out->ycbcr_sums[1] + x, (vi16)cb);
    add_to(out->ycbcr_sums[2] + x, (vi16)cr);
}

static void tally_row(const row_tallies *tallies, const uint8_t *rgb, size_t width,
                      const uint8_t *end)
{
    const row_tallies out = *tallies;
    uint8_t padded[CHANNELS * LANES_16] = {0};
    for (size_t x = 0; x < width; x += LANES_16) {
        const uint8_t *from = rgb + CHANNELS * x;
        if (__builtin_expect((size_t)(end - from) < sizeof padded, false))
            from = memcpy(padded, from, (size_t)(end - from));
        const colours c = colours_of(from);
        vector_store(out.cells + x, (vu8)((vu16)hmmd_cells(&c) | (vu16)hsv_cells(&c) << 8));
        add_to(out.grey_sums + x, high_product(c.red + c.green + c.blue, ALL(65536 / 3 + 1)));
        add_ycbcr(&out, x, &c, from);
    }
}

/* Windows are counted in strips of 64 columns, one bit each, and in bands of WINDOW_SIDE rows. Bit
 * i of seen[row][cell] says that the window in column i would meet the cell on that row. */
enum { STRIP = 64, GROUP_CELLS = COLOUR_CELLS / 32 };
typedef struct {
    _Alignas(VECTOR_BYTES) uint64_t seen[WINDOW_SIDE][COLOUR_CELLS + GROUP_CELLS];
    uint32_t groups; /* a bit is clear if nothing of that group of cells is seen */
} band;

/* May include some groups from beyond the ends of the rows. */
ALWAYS_INLINE uint32_t groups_in(const pixel_cells *cells, size_t stride, size_t rows, size_t width)
{
    vu32 groups = {0};
    for (size_t x = 0; x < width; x += LANES_16) {
        for (size_t row = 0; row < rows; row++) {
            const vu32 pairs = (vu32)vector_load(cells + row * stride + x);
            groups |= 1 << (pairs & 0xff) / GROUP_CELLS | 1 << (pairs >> 16 & 0xff) / GROUP_CELLS;
        }
    }
    uint32_t all = 0;
    for (size_t lane = 0; lane < LANES_32; lane++)
        all |= groups[lane];
    return all;
}

/* Going down each column keeps consecutive updates off the same word. */
ALWAYS_INLINE void mark_band(band *out, const pixel_cells *cells, size_t stride, size_t rows,
                             size_t windows)
{
    const uint64_t in_strip = UINT64_MAX >> (STRIP - windows);
    out->groups = groups_in(cells, stride, rows, windows + WINDOW_SIDE - 1);
    uint64_t reach = 0;
    for (size_t x = 0; x < windows + WINDOW_SIDE - 1; x++) {
        reach = (reach << 1 | (x < WINDOW_SIDE)) & in_strip;
        for (size_t row = 0; row < rows; row++)
            out->seen[row][cells[row * stride + x].hmmd] |= reach;
    }
}

/* For LANES_64 cells, counts the windows whose top row is one of the first `tops` of `upper`, and
 * clears that band. A window is the end of the upper band and the start of the lower one. */
ALWAYS_INLINE void count_cells(uint64_t *counts, band *upper, const band *lower, size_t tops,
                               size_t cell)
{
    vu64 ends[WINDOW_SIDE], end = {0}, start = {0};
    for (size_t row = WINDOW_SIDE; row-- > 0;) {
        ends[row] = end |= (vu64)vector_load(&upper->seen[row][cell]);
        vector_store(&upper->seen[row][cell], (vu8){0});
    }
    vu64 count = (vu64)vector_load(counts + cell);
    for (size_t row = 0; row < tops; row++) {
        count += vector_count_bits(ends[row] | start);
        start |= (vu64)vector_load(&lower->seen[row][cell]);
    }
    vector_store(counts + cell, (vu8)count);
}

ALWAYS_INLINE void count_band(uint64_t *counts, band *upper, const band *lower, size_t tops)
{
    for (uint32_t groups = upper->groups | lower->groups; groups; groups &= groups - 1)
        for (size_t cell = 0; cell < GROUP_CELLS; cell += LANES_64)
            count_cells(counts, upper, lower, tops,
                        (size_t)__builtin_ctz(groups) * GROUP_CELLS + cell);
}

static void count_windows(uint32_t *counts, const pixel_cells *cells, size_t width, size_t height)
{
    _Alignas(VECTOR_BYTES) uint64_t totals[COLOUR_CELLS] = {0};
    band bands[2];
    for (size_t left = 0; left + WINDOW_SIDE <= width; left += STRIP) {
        const size_t windows = MIN(STRIP, width - left - (WINDOW_SIDE - 1));
        memset(bands, 0, sizeof bands);
        mark_band(&bands[0], cells + left, width, WINDOW_SIDE, windows);
        for (size_t top = WINDOW_SIDE; top <= height; top += WINDOW_SIDE) {
            band *const lower = &bands[top / WINDOW_SIDE % 2];
            band *const upper = &bands[1 - top / WINDOW_SIDE % 2];
            const size_t rows = height - top;
            /* The same calls twice, so that the loops over a full band unroll. */
            if (rows >= WINDOW_SIDE) {
                mark_band(lower, cells + top * width + left, width, WINDOW_SIDE, windows);
                count_band(totals, upper, lower, WINDOW_SIDE);
            } else {
                if (rows > 0)
                    mark_band(lower, cells + top * width + left, width, rows, windows);
                count_band(totals, upper, lower, rows + 1);
            }
        }
    }
    for (size_t cell = 0; cell < COLOUR_CELLS; cell++)
        counts[cell] += (uint32_t)totals[cell];
}

static void take_runs(uint32_t *sums, size_t count, uint16_t *values, size_t run)
{
    if (run == 1) {
        for (size_t i = 0; i < count; i++)
            sums[i] = values[i];
    } else {
        for (size_t i = 0; i < count; i++) {
            sums[i] = 0;
            for (size_t x = 0; x < run; x++)
                sums[i] += values[i * run + x];
        }
    }
    memset(values, 0, count * run * sizeof *values);
}

/* Exact for lanes below 2^52, which become the mantissa of a number that is then taken away. */
ALWAYS_INLINE vf64 to_double(vu64 lanes)
{
    return (vf64)(lanes | 0x4330000000000000) - 0x1p52;
}

ALWAYS_INLINE vf64 magnitude(vf64 lanes)
{
    return (vf64)((vi64)lanes & INT64_MAX);
}

/* Ties, also those with the threshold, are settled by rounding in the reference. So these are its
 * operations, in its order and precision. */
static void tally_edges(uint64_t *tallies, const uint32_t *upper, const uint32_t *lower,
                        size_t blocks, uint32_t area)
{
    const double just_below_threshold = 0x1.5ffffffffffffp3; /* a strength of 11 is an edge */
    for (size_t block = 0; block < blocks; block += LANES_64) {
        const vu64 top = (vu64)vector_load(upper + 2 * block);
        const vu64 bottom = (vu64)vector_load(lower + 2 * block);
        vf64 a = to_double(top & UINT32_MAX), b = to_double(top >> 32);
        vf64 c = to_double(bottom & UINT32_MAX), d = to_double(bottom >> 32);
        if (area > 1)
            a /= (double)area, b /= (double)area, c /= (double)area, d /= (double)area;
        const vf64 strengths[EDGE_TYPES] = {(a + c) - (b + d), (a + b) - (c + d), M_SQRT2 * (a - d),
                                            M_SQRT2 * (b - c), 2 * (a - b - c + d)};
        vf64 best = (vf64){0} + just_below_threshold;
        vi64 vote = {0};
        for (size_t type = 0; type < EDGE_TYPES; type++) {
            const vf64 strength = magnitude(strengths[type]);
            const vi64 wins = strength > best;
            best = (vf64)(((vi64)strength & wins) | ((vi64)best & ~wins));
            vote = (INT64_C(1) << EDGE_TALLY_BITS * type & wins) | (vote & ~wins);
        }
        vector_store(tallies + block, (vu8)((vu64)vector_load(tallies + block) + (vu64)vote));
    }
}

const struct pixel_count_kernels SIMD_NAME(pixel_count_kernels) = {.tally_row = tally_row,
                                                                   .count_windows = count_windows,
                                                                   .take_runs = take_runs,
                                                                   .tally_edges = tally_edges};
