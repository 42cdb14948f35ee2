/* The one pass over a picture's pixels, row by row, and the extraction that is built on it. */
#include "descriptors/mpeg7/pixel_counts.h"

#include "descriptors/mpeg7/edges.h"
#include "descriptors/mpeg7/mpeg7.h"

#include <stdlib.h>

enum {
    MAX_SAMPLES = 1 << 17, /* windows lie on a grid of fewer pixels than this */
    HISTOGRAMS = 8 /* filled in turn, so that a run of one colour is not a chain of stores */
};

typedef struct {
    row_tallies row;
    uint32_t step, grid_width, grid_height; /* the grid takes each step-th row and column */
    pixel_cells *grid;
    uint64_t band_sums[CHANNELS][MINIATURE_SIDE];
    uint32_t histograms[HISTOGRAMS][COLOUR_CELLS + 16]; /* padded, not to lie 4 KiB apart */
} pass;

/* Everything is in one allocation, which starts at the grey sums. */
static status pass_create(pass *out, const image *view)
{
    *out = (pass){.step = 1};
    while ((uint64_t)view->width * view->height >= (uint64_t)MAX_SAMPLES * out->step * out->step)
        out->step *= 2;
    out->grid_width = view->width / out->step;
    out->grid_height = view->height / out->step;

    const size_t room = ROUND_UP((size_t)view->width, ROW_SLACK);
    const size_t sums_size = (1 + CHANNELS) * room * sizeof(uint16_t);
    const size_t cells = room + (size_t)out->grid_width * out->grid_height + ROW_SLACK;
    uint16_t *const sums = aligned_alloc(
        PROBE_ALIGNMENT, ROUND_UP(sums_size + cells * sizeof(pixel_cells), PROBE_ALIGNMENT));
    if (!sums)
        return FAIL_MEMORY();
    out->row.grey_sums = memset(sums, 0, sums_size);
    for (size_t channel = 0; channel < CHANNELS; channel++)
        out->row.ycbcr_sums[channel] = sums + (1 + channel) * room;
    out->row.cells = (pixel_cells *)(sums + (1 + CHANNELS) * room);
    out->grid = out->row.cells + room;
    memset(out->row.cells + cells - ROW_SLACK, 0, ROW_SLACK * sizeof(pixel_cells));
    return STATUS_OK;
}

static void count_colours(pass *state, size_t width)
{
    const pixel_cells *const cells = state->row.cells;
    size_t x = 0;
    for (; x + HISTOGRAMS <= width; x += HISTOGRAMS) {
#pragma GCC unroll HISTOGRAMS
        for (size_t turn = 0; turn < HISTOGRAMS; turn++)
            state->histograms[turn][cells[x + turn].hsv]++;
    }
    for (; x < width; x++)
        state->histograms[0][cells[x].hsv]++;
}

static void sample_row(pass *state, uint32_t grid_row)
{
    pixel_cells *const samples = state->grid + (size_t)grid_row * state->grid_width;
    if (state->step == 1) {
        memcpy(samples, state->row.cells, state->grid_width * sizeof *samples);
        return;
    }
    for (size_t x = 0; x < state->grid_width; x++)
        samples[x] = state->row.cells[x * state->step];
}

/* The first pixel of one of the miniature's rows or columns. */
static uint32_t eighth(uint32_t index, uint32_t extent)
{
    return (index * extent + MINIATURE_SIDE - 1) / MINIATURE_SIDE;
}

/* Moves the columns' sums into those of the miniature's current row. */
static void collect_columns(pass *state, uint32_t width)
{
    for (size_t channel = 0; channel < CHANNELS; channel++) {
        uint16_t *const sums = state->row.ycbcr_sums[channel];
        for (uint32_t column = 0, x = 0; column < MINIATURE_SIDE; column++) {
            uint64_t sum = 0;
            for (const uint32_t right = eighth(column + 1, width); x < right; x++)
                sum += sums[x];
            state->band_sums[channel][column] += sum;
        }
        memset(sums, 0, width * sizeof *sums);
    }
}

static void average_band(pixel_counts *out, pass *state, const image *view, uint32_t band)
{
    const uint64_t rows = eighth(band + 1, view->height) - eighth(band, view->height);
    for (uint32_t column = 0; column < MINIATURE_SIDE; column++) {
        const uint64_t area =
            rows * (eighth(column + 1, view->width) - eighth(column, view->width));
        for (size_t channel = 0; channel < CHANNELS; channel++)
            out->miniature[channel][band][column] =
                (uint8_t)(state->band_sums[channel][column] / area);
    }
    memset(state->band_sums, 0, sizeof state->band_sums);
}

static void pass_run(pass *state, edge_grid *edges, pixel_counts *out, const image *view)
{
    const size_t row_size = (size_t)CHANNELS * view->width;
    const uint8_t *const end = view->pixels + row_size * view->height;
    for (uint32_t y = 0, band = 0; y < view->height; y++) {
        pixel_count_kernels()->tally_row(&state->row, view->pixels + y * row_size, view->width,
                                         end);
        count_colours(state, view->width);
        if (y % state->step == 0 && y / state->step < state->grid_height)
            sample_row(state, y / state->step);
        const bool band_ends = y + 1 == eighth(band + 1, view->height);
        if (band_ends || (y + 1) % SUMMED_ROWS == 0)
            collect_columns(state, view->width);
        if (band_ends)
            average_band(out, state, view, band++);
        if (edges->scale == 1)
            edge_grid_row_added(edges, out, state->row.grey_sums, y);
    }
    out->pixels = view->width * view->height;
    for (size_t turn = 0; turn < HISTOGRAMS; turn++)
        for (size_t cell = 0; cell < COLOUR_CELLS; cell++)
            out->pixels_in[cell] += state->histograms[turn][cell];

    /* A long thin picture may have a grid that is narrower than a window. */
    if (MIN(state->grid_width, state->grid_height) >= WINDOW_SIDE) {
        out->windows =
            (state->grid_width - (WINDOW_SIDE - 1)) * (state->grid_height - (WINDOW_SIDE - 1));
        pixel_count_kernels()->count_windows(out->windows_with, state->grid, state->grid_width,
                                             state->grid_height);
    }
}

status pixel_counts_take(pixel_counts *out, const image *view)
{
    if (view->channels != CHANNELS || MIN(view->width, view->height) < MINIATURE_SIDE ||
        (uint64_t)view->width * view->height > IMAGE_MAX_PIXELS)
        return FAIL(STATUS_INVALID, "a view must be RGB, from 8 x 8 to %d pixels",
                    IMAGE_MAX_PIXELS);
    *out = (pixel_counts){0};
    pass state;
    edge_grid edges;
    TRY(pass_create(&state, view));
    status result = edge_grid_create(&edges, view);
    if (result == STATUS_OK)
        pass_run(&state, &edges, out, view);
    if (result == STATUS_OK && edges.scale != 1)
        result = edge_grid_add_enlarged(&edges, out, view);
    edge_grid_free(&edges);
    free(state.row.grey_sums);
    return result;
}

status mpeg7_extract(uint8_t *const stored[], descriptor_set set, const image *view)
{
    static void (*const encoders[MPEG7_COUNT])(uint8_t *, const pixel_counts *) = {
        [CSD] = csd_encode, [SCD] = scd_encode, [CLD] = cld_encode, [EHD] = ehd_encode};
    pixel_counts counts;
    TRY(pixel_counts_take(&counts, view));
    FOR_EACH_DESCRIPTOR (id, set)
        encoders[id](stored[id], &counts);
    return STATUS_OK;
}
