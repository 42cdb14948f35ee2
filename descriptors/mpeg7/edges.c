/* Counts the blocks of each edge type in each of a picture's 4 x 4 sub-images. */
#include "descriptors/mpeg7/edges.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_SIDE = 70, BLOCKS_WANTED = 1100, SUB_IMAGES_ACROSS = 4 };

status edge_grid_create(edge_grid *grid, const image *view)
{
    const uint32_t shorter = MIN(view->width, view->height);
    *grid = (edge_grid){.scale = shorter < LEAST_SIDE ? (double)LEAST_SIDE / shorter : 1};
    grid->width = (uint32_t)(view->width * grid->scale + 0.5);
    grid->height = (uint32_t)(view->height * grid->scale + 0.5);
    const uint64_t block_area = (uint64_t)grid->width * grid->height / BLOCKS_WANTED;
    grid->half = MAX(1, (uint32_t)sqrt((double)block_area) / 2);
    grid->columns = grid->width / (2 * grid->half);
    grid->rows = grid->columns ? grid->height / (2 * grid->half) : 0;

    const size_t room = (size_t)grid->columns + ROW_SLACK;
    grid->tallies = calloc(room, sizeof(uint64_t) + 4 * sizeof(uint32_t));
    if (!grid->tallies)
        return FAIL_MEMORY();
    grid->quarters[0] = (uint32_t *)(grid->tallies + room);
    grid->quarters[1] = grid->quarters[0] + 2 * room;
    return STATUS_OK;
}

void edge_grid_free(edge_grid *grid)
{
    free(grid->tallies);
}

/* A block belongs to the sub-image of its first pixel. */
static uint32_t sub_image_of(const edge_grid *grid, uint32_t block, uint32_t extent)
{
    return SUB_IMAGES_ACROSS * 2 * grid->half * block / extent;
}

/* No sub-image has as many as 2^EDGE_TALLY_BITS blocks, so tallies can be added as they are. */
static void collect_tallies(edge_grid *grid, pixel_counts *out, uint32_t sub_image_row)
{
    for (uint32_t across = 0, column = 0; across < SUB_IMAGES_ACROSS; across++) {
        const uint32_t sub_image = SUB_IMAGES_ACROSS * sub_image_row + across;
        uint64_t tally = 0;
        for (; column < grid->columns && sub_image_of(grid, column, grid->width) == across;
             column++) {
            tally += grid->tallies[column];
            out->blocks[sub_image] += grid->rows_tallied;
        }
        for (uint32_t type = 0; type < EDGE_TYPES; type++, tally >>= EDGE_TALLY_BITS)
            out->blocks_with[sub_image][type] = tally % (1 << EDGE_TALLY_BITS);
    }
    memset(grid->tallies, 0, grid->columns * sizeof *grid->tallies);
    grid->rows_tallied = 0;
}

void edge_grid_row_added(edge_grid *grid, pixel_counts *out, uint16_t *grey_sums, uint32_t y)
{
    const uint32_t half_row = y / grid->half, row = half_row / 2;
    if (y % grid->half != grid->half - 1 || row >= grid->rows)
        return;
    pixel_count_kernels()->take_runs(grid->quarters[half_row % 2], 2 * grid->columns, grey_sums,
                                     grid->half);
    if (half_row % 2 == 0)
        return;
    pixel_count_kernels()->tally_edges(grid->tallies, grid->quarters[0], grid->quarters[1],
                                       grid->columns, grid->half * grid->half);
    grid->rows_tallied++;
    const uint32_t sub_image_row = sub_image_of(grid, row, grid->height);
    if (row + 1 == grid->rows || sub_image_of(grid, row + 1, grid->height) != sub_image_row)
        collect_tallies(grid, out, sub_image_row);
}

/* As in the reference, a row's last pixel is followed by the next row's first. The reference reads
 * on past the last row; here that row is repeated. */
static int32_t grey_at(const image *view, size_t x, size_t y)
{
    const size_t width = view->width, count = width * view->height;
    const size_t at = y * width + x < count ? y * width + x : count - width + MIN(x, width - 1);
    const uint8_t *const rgb = view->pixels + CHANNELS * at;
    return (rgb[0] + rgb[1] + rgb[2]) / 3;
}

static uint16_t interpolated_grey(const image *view, double x, double y)
{
    const size_t left = (size_t)x, top = (size_t)y;
    double rows[2];
    for (size_t row = 0; row < 2; row++) {
        const int32_t first = grey_at(view, left, top + row);
        rows[row] = first + (x - (double)left) * (grey_at(view, left + 1, top + row) - first);
    }
    return (uint16_t)(rows[0] + (y - (double)top) * (rows[1] - rows[0]) + 0.5);
}

/* A picture that enlarges to more than 6 million pixels has blocks too large for its shorter side,
 * and so has none. */
status edge_grid_add_enlarged(edge_grid *grid, pixel_counts *out, const image *view)
{
    if (grid->rows == 0)
        return STATUS_OK;
    uint16_t *const sums = calloc(grid->width, sizeof *sums);
    if (!sums)
        return FAIL_MEMORY();
    for (uint32_t y = 0; y < grid->rows * 2 * grid->half; y++) {
        for (uint32_t x = 0; x < grid->columns * 2 * grid->half; x++)
            sums[x] += interpolated_grey(view, x / grid->scale, y / grid->scale);
        edge_grid_row_added(grid, out, sums, y);
    }
    free(sums);
    return STATUS_OK;
}
