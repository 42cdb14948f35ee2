/* Decimating, deforming and joining models. */
#include "tests/bench/meshes/hybrids.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { GRID = 32 };

typedef struct {
    double sum[3];
    uint32_t count, vertex;
} cell;

mesh hybrid_parent(const mesh *original)
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 3 * (size_t)original->vertex_count; i++) {
        low[i % 3] = fmin(low[i % 3], original->positions[i]);
        high[i % 3] = fmax(high[i % 3], original->positions[i]);
    }
    const double longest = fmax(high[0] - low[0], fmax(high[1] - low[1], high[2] - low[2]));
    cell *const cells = calloc((size_t)GRID * GRID * GRID, sizeof *cells);
    cell **const homes = calloc(original->vertex_count, sizeof(cell *));
    if (!cells || !homes)
        abort();
    for (size_t vertex = 0; vertex < original->vertex_count; vertex++) {
        double at[3];
        size_t index = 0;
        for (size_t i = 0; i < 3; i++) {
            at[i] = (2 * original->positions[3 * vertex + i] - low[i] - high[i]) / longest;
            index = index * GRID + (size_t)fmin((at[i] + 1) * GRID / 2, GRID - 1);
        }
        homes[vertex] = &cells[index];
        cells[index].count++;
        for (size_t i = 0; i < 3; i++)
            cells[index].sum[i] += at[i];
    }

    solid out = {0};
    for (cell *one = cells; one < cells + (size_t)GRID * GRID * GRID; one++)
        if (one->count)
            one->vertex = solid_add_vertex(&out, (double[]){one->sum[0] / one->count,
                                                            one->sum[1] / one->count,
                                                            one->sum[2] / one->count});
    for (size_t triangle = 0; triangle < original->triangle_count; triangle++) {
        const uint32_t *const corners = original->triangles + 3 * triangle;
        const cell *const a = homes[corners[0]], *const b = homes[corners[1]],
                          *const c = homes[corners[2]];
        if (a != b && b != c && c != a)
            solid_add_triangle(&out, a->vertex, b->vertex, c->vertex);
    }
    free(cells);
    free(homes);
    return solid_finish(&out);
}

static void add_deformed(solid *out, const mesh *parent, const double turn[3][3], double scale,
                         const double shift[3], uint64_t *state)
{
    double stretch[3], taper[3], bend[3];
    for (size_t i = 0; i < 3; i++) {
        stretch[i] = scale * pow(4.0 / 3, random_between(state, -1, 1));
        taper[i] = random_between(state, -0.2, 0.2);
        bend[i] = random_between(state, -0.15, 0.15);
    }
    const uint32_t first = (uint32_t)(out->positions.size / (3 * sizeof(float)));
    for (size_t vertex = 0; vertex < parent->vertex_count; vertex++) {
        const float *const from = parent->positions + 3 * vertex;
        double at[3] = {shift[0], shift[1], shift[2]};
        for (size_t i = 0; i < 3; i++) {
            const double next = from[(i + 1) % 3], last = from[(i + 2) % 3];
            const double deformed =
                stretch[i] * (from[i] * (1 + taper[i] * next) + bend[i] * last * last);
            for (size_t j = 0; j < 3; j++)
                at[j] += turn[j][i] * deformed;
        }
        solid_add_vertex(out, at);
    }
    for (const uint32_t *corners = parent->triangles;
         corners < parent->triangles + 3 * (size_t)parent->triangle_count; corners += 3)
        solid_add_triangle(out, first + corners[0], first + corners[1], first + corners[2]);
}

mesh hybrid_of(const mesh *parents, size_t parent_count, uint64_t seed)
{
    static const double upright[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    uint64_t state = random_next(&seed);
    const mesh *const first = &parents[random_below(&state, (uint32_t)parent_count)];
    const mesh *const second = &parents[random_below(&state, (uint32_t)parent_count)];
    solid out = {0};
    add_deformed(&out, first, upright, 1, (double[3]){0}, &state);

    const float *const joint =
        first->positions + 3 * (size_t)random_below(&state, first->vertex_count);
    double turn[3][3];
    random_rotation(turn, &state);
    const double scale = random_between(&state, 0.3, 1);
    add_deformed(&out, second, (const double(*)[3])turn, scale,
                 (double[]){joint[0], joint[1], joint[2]}, &state);
    return solid_finish(&out);
}
