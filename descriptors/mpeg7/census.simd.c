/* The inner loops of the census: the colours of pixels, the windows that hold each colour, and the
 * edges of blocks. A test compares the colour arithmetic with its definition on all 2^24 colours.
 */
#include "descriptors/mpeg7/census.h"

#include "descriptors/simd/vector.h"

#include <math.h>

_Static_assert((int)LANES_32 <= (int)ROW_SLACK, "a row's last vector must fit");

#define ALL(value) ((vi32){0} + (value))

/* Single precision rounds down correctly while the dividend and divisor together stay below 2^24.
 */
ALWAYS_INLINE vi32 quotient(vi32 dividend, vi32 divisor)
{
    return __builtin_convertvector(
        __builtin_convertvector(dividend, vf32) / __builtin_convertvector(divisor, vf32), vi32);
}

/* The same for a constant. The half keeps the product clear of every integer. */
ALWAYS_INLINE vi32 quotient_by(vi32 dividend, float divisor)
{
    const vf32 product = (__builtin_convertvector(dividend, vf32) + 0.5F) * (1 / divisor);
    return __builtin_convertvector(product, vi32);
}

/* For factors in 0..32767, and much cheaper than a 32-bit product. */
ALWAYS_INLINE vi32 times(vi32 a, vi32 b)
{
    return vector_dot_i16(ALL(0), (vi16)a, (vi16)b);
}

/* For lanes in 0..255. */
ALWAYS_INLINE vi32 larger(vi32 a, vi32 b)
{
    return (vi32)vector_max_u8((vu8)a, (vu8)b);
}

ALWAYS_INLINE vi32 smaller(vi32 a, vi32 b)
{
    return (vi32)vector_min_u8((vu8)a, (vu8)b);
}

typedef struct {
    vi32 red, green, blue, most, least;
    vi32 spread;  /* most - least */
    vi32 divisor; /* the spread, but at least 1 */
    vi32 hue;     /* the angle is 60 * hue / spread degrees; 0 for a grey */
} colours;

ALWAYS_INLINE colours colours_of(vu32 pixels)
{
    colours c = {.red = (vi32)(pixels & 0xff),
                 .green = (vi32)(pixels >> 8 & 0xff),
                 .blue = (vi32)(pixels >> 16 & 0xff)};
    c.most = larger(larger(c.red, c.green), c.blue);
    c.least = smaller(smaller(c.red, c.green), c.blue);
    c.spread = c.most - c.least;
    c.divisor = larger(c.spread, ALL(1));
    const vi32 reddish = c.green - c.blue + (6 * c.spread & (c.green < c.blue));
    const vi32 greenish = 2 * c.spread + c.blue - c.red, bluish = 4 * c.spread + c.red - c.green;
    c.hue = vector_select_i32(c.red == c.most, reddish,
                              vector_select_i32(c.green == c.most, greenish, bluish));
    return c;
}

/* The spread selects one of five subspaces, each with its own number of hue and sum levels. */
ALWAYS_INLINE vi32 hmmd_cells(const colours *c)
{
    const vi32 from_6 = c->spread >= 6, from_20 = c->spread >= 20;
    const vi32 from_60 = c->spread >= 60, from_110 = c->spread >= 110;
#define BY_SUBSPACE(grey, faint, pale, rich, vivid)                                                \
    vector_select_i32(                                                                             \
        from_60, vector_select_i32(from_110, ALL(vivid), ALL(rich)),                               \
        vector_select_i32(from_20, ALL(pale), vector_select_i32(from_6, ALL(faint), ALL(grey))))
    const vi32 lowest = BY_SUBSPACE(0, 6, 20, 60, 110);
    const vi32 first_cell = BY_SUBSPACE(224, 192, 128, 64, 0);
    const vi32 sum_levels = BY_SUBSPACE(32, 8, 4, 4, 4);
#undef BY_SUBSPACE
    const vi32 sum = ((c->most + c->least + 1) >> 1) - (lowest >> 1);
    const vi32 sum_level = smaller(quotient(times(sum, sum_levels), 255 - lowest), sum_levels - 1);

    const vi32 degrees = quotient(times(c->hue, ALL(120)) + c->spread, 2 * c->divisor);
    const vi32 sixteenth = quotient_by(2 * degrees, 45) & 15;
    const vi32 hue_cell =
        vector_select_i32(from_20, sixteenth << 2, (sixteenth & 12) << 1 & from_6);
    return first_cell + hue_cell + sum_level;
}

/* The circle of hues is scaled to 255, and pure red counts as a full turn. */
ALWAYS_INLINE vi32 hsv_cells(const colours *c)
{
    const vi32 hue = quotient(times(c->hue, ALL(255)), times(c->divisor, ALL(6 * 16)));
    const vi32 pure_red = (c->hue == 0) & (c->spread != 0);
    const vi32 saturation = quotient(times(c->spread, ALL(255)), larger(c->most, ALL(1)));
    return (c->most & 0xc0) | (saturation & 0xc0) >> 2 | hue | (pure_red & 15);
}

ALWAYS_INLINE void add_to(uint32_t *sums, vi32 values)
{
    vector_store(sums, (vu8)((vu32)vector_load(sums) + (vu32)values));
}

/* The one luma whose Y is a whole number, so that the reference's rounding errors decide it. */
enum { AMBIGUOUS_LUMA = 128000 };

__attribute__((noinline)) static vi32 y_in_floating_point(vu32 pixels)
{
    vi32 y = {0};
    for (size_t lane = 0; lane < LANES_32; lane++) {
        const uint32_t rgb = pixels[lane];
        const double luma =
            0.299 * (rgb & 0xff) + 0.587 * (rgb >> 8 & 0xff) + 0.114 * (rgb >> 16 & 0xff);
        y[lane] = (int32_t)(219 * (luma / 256) + 16.5);
    }
    return y;
}

/* The studio-range formulas as reduced fractions, with each divisor split as 2^n * 5^m. */
ALWAYS_INLINE void add_ycbcr(const row_tallies *out, size_t x, const colours *c, vu32 pixels)
{
    const vi32 luma =
        times(c->red, ALL(299)) + times(c->green, ALL(587)) + times(c->blue, ALL(114));
    vi32 y = quotient_by((219 * luma + 4224000) >> 11, 125);
    if (__builtin_expect(vector_any((vu64)(luma == AMBIGUOUS_LUMA)), false))
        y = y_in_floating_point(pixels);
    const vi32 blue = times(c->blue, ALL(1000)) - luma, red = times(c->red, ALL(1000)) - luma;
    add_to(out->ycbcr_sums[0] + x, y);
    add_to(out->ycbcr_sums[1] + x, quotient_by((987 * blue + 257000000) >> 7, 15625));
    add_to(out->ycbcr_sums[2] + x, quotient_by((4991 * red + 1028000000) >> 9, 15625));
}

static void tally_row(const row_tallies *tallies, const uint8_t *rgb, size_t width,
                      const uint8_t *end)
{
    const row_tallies out = *tallies;
    uint8_t padded[VECTOR_BYTES] = {0};
    for (size_t x = 0; x < width; x += LANES_32) {
        const uint8_t *from = rgb + CHANNELS * x;
        if (__builtin_expect(end - from < VECTOR_BYTES, false))
            from = memcpy(padded, from, (size_t)(end - from));
        const vu32 pixels = vector_load_triples(from);
        const colours c = colours_of(pixels);
        vector_store_low_bytes(out.hmmd + x, hmmd_cells(&c));
        vector_store_low_bytes(out.hsv + x, hsv_cells(&c));
        add_to(out.grey_sums + x, quotient_by(c.red + c.green + c.blue, 3));
        add_ycbcr(&out, x, &c, pixels);
    }
}

/* Windows are counted in strips of 64 columns, one bit each, and in bands of WINDOW_SIDE rows. Bit
 * i of seen[row][cell] says that the window in column i would meet the cell on that row. */
enum { STRIP = 64 };
typedef struct {
    _Alignas(VECTOR_BYTES) uint64_t seen[WINDOW_SIDE][COLOUR_CELLS + LANES_64];
} band;

/* Going down each column keeps consecutive updates off the same word. */
ALWAYS_INLINE void mark_band(band *out, const uint8_t *cells, size_t stride, size_t rows,
                             size_t windows)
{
    const uint64_t in_strip = UINT64_MAX >> (STRIP - windows);
    uint64_t reach = 0;
    for (size_t x = 0; x < windows + WINDOW_SIDE - 1; x++) {
        reach = (reach << 1 | (x < WINDOW_SIDE)) & in_strip;
        for (size_t row = 0; row < rows; row++)
            out->seen[row][cells[row * stride + x]] |= reach;
    }
}

/* Counts the windows whose top row is one of the first `tops` of `upper`, and clears that band. A
 * window is the end of the upper band and the start of the lower one. */
ALWAYS_INLINE void count_band(uint64_t *counts, band *upper, const band *lower, size_t tops)
{
    for (size_t cell = 0; cell < COLOUR_CELLS; cell += LANES_64) {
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
}

static void count_windows(uint32_t *counts, const uint8_t *cells, size_t width, size_t height)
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

const struct census_kernels SIMD_NAME(census_kernels) = {
    .tally_row = tally_row, .count_windows = count_windows, .tally_edges = tally_edges};
