/* Making grids of mean colours, and comparing them. */
#include "index/copies/grid.h"

#include <math.h>

enum { CELLS = GRID_SIDE * GRID_SIDE, SAMPLES = 4 /* along each side of a cell */ };

static float length_of(colour_sample sample)
{
    return fabsf(sample[0]) + fabsf(sample[1]) + fabsf(sample[2]);
}

void grid_of_thumbnail(colour_grid *out, const thumbnail *from)
{
    enum { SIDE = GRID_SIDE * SAMPLES };
    *out = (colour_grid){0};
    colour_sample mean = {0};
    for (size_t y = 0; from->planes && y < SIDE; y++)
        for (size_t x = 0; x < SIDE; x++) {
            const colour_sample sample =
                thumbnail_at(from, (2 * x + 1) * from->columns / (2 * SIDE),
                             (2 * y + 1) * from->rows / (2 * SIDE));
            out->cells[y / SAMPLES][x / SAMPLES] += sample / (SAMPLES * SAMPLES);
            mean += sample / (SIDE * SIDE);
        }
    for (size_t at = 0; at < CELLS; at++)
        out->deviation += length_of(out->cells[at / GRID_SIDE][at % GRID_SIDE] - mean) / CELLS;
}

status grid_of_picture(colour_grid *out, const image *picture, rectangle part)
{
    thumbnail small = {NULL, GRID_SIDE * SAMPLES, GRID_SIDE * SAMPLES};
    buffer planes = {0};
    status result = thumbnail_put(&planes, small, picture, part);
    if (result == STATUS_OK)
        result = buffer_status(&planes);
    small.planes = result == STATUS_OK ? planes.data : NULL;
    grid_of_thumbnail(out, &small);
    buffer_free(&planes);
    return result;
}

float grid_difference(const colour_grid *first, const colour_grid *second, uint32_t orientation)
{
    float total = 0;
    for (size_t y = 0; y < GRID_SIDE; y++)
        for (size_t x = 0; x < GRID_SIDE; x++) {
            const size_t across = orientation & 1 ? GRID_SIDE - 1 - x : x;
            const size_t down = orientation & 2 ? GRID_SIDE - 1 - y : y;
            total +=
                length_of(first->cells[y][x] - (orientation & 4 ? second->cells[across][down]
                                                                : second->cells[down][across]));
        }
    return total / CELLS / (MAX(first->deviation, second->deviation) + 2);
}

float grid_least_difference(const colour_grid *first, const colour_grid *second)
{
    float least = INFINITY;
    for (uint32_t orientation = 0; orientation < ORIENTATIONS; orientation++)
        least = fminf(least, grid_difference(first, second, orientation));
    return least;
}
