/* Draws silhouettes. Triangles are set up a vector at a time. Then a vector holds one triangle's
 * spans on many rows, so that a typical triangle is filled in a single pass. */
#include "descriptors/shape/silhouette.h"

#include "descriptors/mesh/triangles.h"
#include "descriptors/shape/lanes.h"

/* The cube ends two pixels short of each border, which leaves room for rounding. */
static const float middle = SILHOUETTE_SIDE * 0.5F, zoom = SILHOUETTE_SIDE * 0.5F - 2;

/* A triangle in each lane, its corners from the top down. */
typedef struct {
    vf32 x[3], y[3];
    vf32 upper_slope, lower_slope, long_slope; /* of the edges 0-1, 1-2 and 0-2 */
    vi32 first_row, last_row, first_strip, last_strip;
} batch;

ALWAYS_INLINE void order_corners(batch *of, size_t a, size_t b)
{
    const vi32 swap = of->y[b] < of->y[a];
    const vf32 x = of->x[a], y = of->y[a];
    of->x[a] = lanes_choose(swap, of->x[b], x);
    of->y[a] = lanes_choose(swap, of->y[b], y);
    of->x[b] = lanes_choose(swap, x, of->x[b]);
    of->y[b] = lanes_choose(swap, y, of->y[b]);
}

ALWAYS_INLINE vf32 slope(const batch *of, size_t from, size_t to)
{
    return (of->x[to] - of->x[from]) / (of->y[to] - of->y[from] + 1e-20F);
}

ALWAYS_INLINE vf32 clamp(vf32 value, float low, float high)
{
    return vector_min_f32(vector_max_f32(value, lanes_of(low)), lanes_of(high));
}

ALWAYS_INLINE void set_up(batch *out, const triangle_lanes *in)
{
    for (size_t corner = 0; corner < 3; corner++) {
        out->x[corner] = clamp(in->at[corner][0], -1, 1) * zoom + middle;
        out->y[corner] = clamp(in->at[corner][1], -1, 1) * zoom + middle;
    }
    order_corners(out, 0, 1);
    order_corners(out, 1, 2);
    order_corners(out, 0, 1);
    out->upper_slope = slope(out, 0, 1);
    out->lower_slope = slope(out, 1, 2);
    out->long_slope = slope(out, 0, 2);
    const vf32 left = vector_min_f32(vector_min_f32(out->x[0], out->x[1]), out->x[2]);
    const vf32 right = vector_max_f32(vector_max_f32(out->x[0], out->x[1]), out->x[2]);
    out->first_row = lanes_truncate(out->y[0]);
    out->last_row = lanes_truncate(out->y[2]);
    out->first_strip = lanes_truncate(left) >> 5;
    out->last_strip = lanes_truncate(right) >> 5;
}

/* The bits from `bit` upwards: all of them if it is negative, none if it is above 31. */
ALWAYS_INLINE vu32 bits_from(vi32 bit)
{
    return (vu32)(bit < 32) & ((vu32){0} + UINT32_MAX) << (vu32)(bit & (bit > 0) & 31);
}

/* Within a row, a triangle reaches furthest where an edge enters or leaves the row or ends. The
 * long edge is measured from both of its ends, which keeps a level triangle whole. */
ALWAYS_INLINE void fill_rows(silhouette *out, const batch *in, size_t lane, int32_t first_row)
{
    const vi32 rows = lanes_count() + first_row;
    const float top = in->y[0][lane], turn = in->y[1][lane], bottom = in->y[2][lane];
    const vf32 above = __builtin_convertvector(rows, vf32), below = above + 1;
    const vf32 enter = clamp(above, top, bottom), leave = clamp(below, top, bottom);
    const vf32 upper = lanes_of(in->upper_slope[lane]), lower = lanes_of(in->lower_slope[lane]);
    const vf32 reaches[] = {
        in->x[0][lane] + (enter - top) * in->long_slope[lane],
        in->x[2][lane] + (leave - bottom) * in->long_slope[lane],
        in->x[1][lane] + (enter - turn) * lanes_choose(enter < turn, upper, lower),
        in->x[1][lane] + (leave - turn) * lanes_choose(leave < turn, upper, lower),
    };
    vf32 left = lanes_choose(rows == (int32_t)turn, lanes_of(in->x[1][lane]), reaches[0]);
    vf32 right = left;
    for (size_t index = 0; index < COUNT_OF(reaches); index++) {
        left = vector_min_f32(left, reaches[index]);
        right = vector_max_f32(right, reaches[index]);
    }
    const vi32 touched = (rows >= in->first_row[lane]) & (rows <= in->last_row[lane]);
    const vi32 start = lanes_truncate(left), end = (lanes_truncate(right) + 1) & touched;
    for (int32_t strip = in->first_strip[lane]; strip <= in->last_strip[lane]; strip++) {
        uint32_t *const words = &out->strips[strip][first_row];
        const vu32 spans = bits_from(start - 32 * strip) & ~bits_from(end - 32 * strip);
        vector_store(words, vector_load(words) | (vu8)spans);
    }
}

static void draw(silhouette *out, const surface *skin, const affine *map)
{
    memset(out, 0, sizeof *out);
    for (size_t first = 0; first < skin->block_count * BLOCK_TRIANGLES; first += LANES_32) {
        const triangle_lanes corners =
            triangles_load(&skin->blocks[first / BLOCK_TRIANGLES], first % BLOCK_TRIANGLES, map);
        batch triangles;
        set_up(&triangles, &corners);
        for (size_t lane = 0; lane < LANES_32; lane++)
            for (int32_t row = triangles.first_row[lane] & -LANES_32;
                 row <= triangles.last_row[lane]; row += LANES_32)
                fill_rows(out, &triangles, lane, row);
    }
}

const struct silhouette_kernels SIMD_NAME(silhouette_kernels) = {.draw = draw};
