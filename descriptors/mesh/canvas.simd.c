/* Draws triangles by their edge functions (Pineda 1988).
 *
 * Set-up has one triangle in each lane, and drops those whose box holds no pixel's centre. Filling
 * has one pixel of a tile in each lane. Corners are snapped to a fine grid, so coverage is exact
 * integer arithmetic and leaves no cracks. A pixel keeps its greatest key, so an edge that is drawn
 * twice does no harm and needs no fill rule. */
#include "descriptors/mesh/canvas.h"
#include "descriptors/mesh/triangles.h"

#include <float.h>

enum {
    GRID_BITS = 15, /* of a snapped coordinate; edge functions are then at most 2^30 */
    TILE = CANVAS_TILE_SIDE,
    TILE_PIXELS = TILE * TILE,
    /* Nearness has the depth in its highest of three bytes. The middle falls midway between two
     * depths, so that rounding cannot speckle a flat shape that lies there. */
    FARTHEST = 32 << 16,
    NEAREST = 255 << 16
};

/* The shares of the light that come from all around and from the eye, and a plain mesh's tone. */
static const float ambient = 0.25F, headlight = 0.75F, plain_tone = 230;

/* Edge function i at pixel (x, y) is origin + x * across + y * down. It is 0 on the edge opposite
 * corner i, and the three sum to `whole`, so divided by that they weigh the corners. */
typedef struct {
    vi32 origin[3], across[3], down[3];
    vi32 left, right, top, bottom; /* the tiles of the box, inclusive */
    vf32 nearness[3];              /* at corner 0, and its growth with edge functions 1 and 2 */
    vf32 inverse_whole, light;
} setup;

ALWAYS_INLINE vi32 snap(vf32 coordinate, int32_t width)
{
    const float half = (float)width / 2;
    const vf32 inside = vector_min_f32(vector_max_f32(coordinate, (vf32){0} - 1), (vf32){0} + 1);
    return __builtin_convertvector(inside * half + (half + 0.5F), vi32);
}

/* The tiles that hold the pixel centres among three coordinates; all ones where there are some. */
ALWAYS_INLINE vi32 tile_range(vi32 *first, vi32 *last, const vi32 at[3], int32_t bits)
{
    const int32_t half = 1 << (bits - 1);
    const vu32 a = (vu32)at[0], b = (vu32)at[1], c = (vu32)at[2];
    const vi32 low = ((vi32)vector_min_u32(a, vector_min_u32(b, c)) + (half - 1)) >> bits;
    const vi32 high = ((vi32)vector_max_u32(a, vector_max_u32(b, c)) - half) >> bits;
    *first = low >> 2;
    *last = high >> 2;
    return low <= high;
}

/* Returns a bit for each triangle that may cover a pixel. */
ALWAYS_INLINE uint32_t set_up(setup *out, const triangle_lanes *in, uint32_t side, bool lit)
{
    const int32_t fine = GRID_BITS - (32 - __builtin_clz(side - 1)), pixel = 1 << fine;
    vi32 x[3], y[3];
    for (size_t corner = 0; corner < 3; corner++) {
        x[corner] = snap(in->at[corner][0], (int32_t)side * pixel);
        y[corner] = snap(in->at[corner][1], (int32_t)side * pixel);
    }
    const vi32 whole = (x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0]);
    const vi32 live = tile_range(&out->left, &out->right, x, fine) &
                      tile_range(&out->top, &out->bottom, y, fine) & (whole != 0);
    const uint32_t bits = vector_at_most_u32((vu32)~live, 0);
    if (!bits)
        return 0;

    const vi32 reversed = whole < 0;
    for (size_t edge = 0; edge < 3; edge++) {
        const size_t from = (edge + 1) % 3, to = (edge + 2) % 3;
        const vi32 across = ((y[from] - y[to]) ^ reversed) - reversed;
        const vi32 down = ((x[to] - x[from]) ^ reversed) - reversed;
        out->origin[edge] = across * (pixel / 2 - x[from]) + down * (pixel / 2 - y[from]);
        out->across[edge] = across * pixel;
        out->down[edge] = down * pixel;
    }
    out->inverse_whole = 1 / __builtin_convertvector(((whole ^ reversed) - reversed) - ~live, vf32);

    const float half = (float)(NEAREST - FARTHEST) / 2;
    out->nearness[0] = in->at[0][2] * half + (FARTHEST + half);
    for (size_t corner = 1; corner < 3; corner++)
        out->nearness[corner] = (in->at[corner][2] - in->at[0][2]) * half * out->inverse_whole;
    if (lit) {
        vf32 normal[3];
        const vf32 length = triangles_normal(normal, in) + FLT_MIN;
        const vf32 facing = vector_max_f32(normal[2], -normal[2]) / length;
        out->light = ambient + headlight * vector_min_f32(facing, (vf32){0} + 1);
    }
    return bits;
}

ALWAYS_INLINE vu32 blend(const float plane[3], const vi32 edges[3])
{
    const vf32 value = plane[0] + __builtin_convertvector(edges[1], vf32) * plane[1] +
                       __builtin_convertvector(edges[2], vf32) * plane[2];
    return (vu32) __builtin_convertvector(value, vi32);
}

ALWAYS_INLINE void keep_greater(uint32_t *keys, vu32 key)
{
    vector_store(keys, (vu8)vector_max_u32((vu32)vector_load(keys), key));
}

/* `tone` is a plane like that of the nearness, and is level unless `coloured`. */
ALWAYS_INLINE void fill(const canvas *sheet, const setup *in, size_t lane, const float tone[3],
                        bool coloured)
{
    static const int32_t places[TILE_PIXELS] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                8, 9, 10, 11, 12, 13, 14, 15};
    const float nearness[3] = {in->nearness[0][lane], in->nearness[1][lane], in->nearness[2][lane]};
    const int32_t left = in->left[lane], right = in->right[lane], bottom = in->bottom[lane];
    canvas_tile *const tiles = sheet->tiles;
    const size_t stride = sheet->side / TILE;

    for (size_t first = 0; first < TILE_PIXELS; first += LANES_32) {
        const vi32 place = (vi32)vector_load(places + first);
        vi32 start[3];
        int32_t across[3], down[3];
        for (size_t i = 0; i < 3; i++) {
            start[i] = in->origin[i][lane] + (place & 3) * in->across[i][lane] +
                       (place >> 2) * in->down[i][lane];
            across[i] = in->across[i][lane] * TILE;
            down[i] = in->down[i][lane] * TILE;
        }
        for (int32_t y = in->top[lane]; y <= bottom; y++) {
            vi32 edges[3];
            for (size_t i = 0; i < 3; i++)
                edges[i] = start[i] + (left * across[i] + y * down[i]);
            for (int32_t x = left; x <= right; x++) {
                const vu32 inside = (vu32)((edges[0] | edges[1] | edges[2]) >= 0);
                const vu32 near = blend(nearness, edges);
                const vu32 shade =
                    coloured ? blend(tone, edges) & 255 : (vu32){0} + (uint32_t)tone[0];
                canvas_tile *const tile = &tiles[(size_t)y * stride + (size_t)x];
                keep_greater(tile->keys[CANVAS_FRONT] + first, (near << 8 | shade) & inside);
                keep_greater(tile->keys[CANVAS_BACK] + first,
                             ((NEAREST + FARTHEST - near) << 8 | shade) & inside);
                for (size_t i = 0; i < 3; i++)
                    edges[i] += across[i];
            }
        }
    }
}

/* The plane of one colour channel over a triangle, with a half added for rounding. */
static void colour_plane(float out[3], const mesh *shape, size_t triangle, canvas_paint channel,
                         float light, float inverse_whole)
{
    float at[3];
    for (size_t corner = 0; corner < 3; corner++)
        at[corner] =
            light *
            (float)shape->colours[3 * (size_t)shape->triangles[3 * triangle + corner] + channel];
    out[0] = at[0] + 0.5F;
    out[1] = (at[1] - at[0]) * inverse_whole;
    out[2] = (at[2] - at[0]) * inverse_whole;
}

ALWAYS_INLINE void draw_with(canvas *sheet, const surface *skin, const affine *map,
                             canvas_paint paint, bool coloured)
{
    for (size_t block = 0; block < skin->block_count; block++) {
        for (size_t first = 0; first < BLOCK_TRIANGLES; first += LANES_32) {
            const triangle_lanes lanes = triangles_load(&skin->blocks[block], first, map);
            setup ready;
            for (uint32_t rest = set_up(&ready, &lanes, sheet->side, paint != PAINT_NOTHING); rest;
                 rest &= rest - 1) {
                const size_t lane = (size_t)__builtin_ctz(rest);
                float tone[3] = {paint == PAINT_GREY ? ready.light[lane] * plain_tone : 0};
                if (coloured)
                    colour_plane(tone, skin->source, block * BLOCK_TRIANGLES + first + lane, paint,
                                 ready.light[lane], ready.inverse_whole[lane]);
                fill(sheet, &ready, lane, tone, coloured);
            }
        }
    }
}

static void draw(canvas *sheet, const surface *skin, const affine *map, canvas_paint paint)
{
    memset(sheet->tiles, 0, (size_t)sheet->side * sheet->side / TILE_PIXELS * sizeof *sheet->tiles);
    if (paint == PAINT_NOTHING)
        draw_with(sheet, skin, map, PAINT_NOTHING, false);
    else if (paint == PAINT_GREY)
        draw_with(sheet, skin, map, PAINT_GREY, false);
    else
        draw_with(sheet, skin, map, paint, true);
}

ALWAYS_INLINE void read_bytes(uint8_t *out, const canvas *sheet, canvas_face face, uint32_t shift)
{
    typedef uint8_t bytes __attribute__((vector_size(LANES_32)));
    const size_t side = sheet->side;
    const canvas_tile *tile = sheet->tiles;
    for (size_t y = 0; y < side; y += TILE) {
        for (size_t x = 0; x < side; x += TILE, tile++) {
            for (size_t first = 0; first < TILE_PIXELS; first += LANES_32) {
                const vu32 keys = (vu32)vector_load(tile->keys[face] + first);
                const bytes values = __builtin_convertvector(keys >> shift, bytes);
                for (size_t row = 0; row < LANES_32 / TILE; row++)
                    memcpy(out + (y + first / TILE + row) * side + x,
                           (const uint8_t *)&values + row * TILE, TILE);
            }
        }
    }
}

static void depths(uint8_t *out, const canvas *sheet, canvas_face face)
{
    read_bytes(out, sheet, face, 24);
}

static void tones(uint8_t *out, const canvas *sheet, canvas_face face)
{
    read_bytes(out, sheet, face, 0);
}

ALWAYS_INLINE void join_row(uint8_t *restrict out, const uint8_t *const planes[3], size_t start,
                            size_t side, bool reversed)
{
    const uint8_t *const red = planes[0] + start, *const green = planes[1] + start,
                         *const blue = planes[2] + start;
    for (size_t x = 0; x < side; x++) {
        const size_t from = reversed ? side - 1 - x : x;
        out[3 * x] = red[from];
        out[3 * x + 1] = green[from];
        out[3 * x + 2] = blue[from];
    }
}

static void join(uint8_t *out, const uint8_t *const planes[3], size_t side, canvas_face face)
{
    for (size_t start = 0; start < side * side; start += side) {
        if (face == CANVAS_BACK)
            join_row(out + 3 * start, planes, start, side, true);
        else
            join_row(out + 3 * start, planes, start, side, false);
    }
}

const struct canvas_kernels SIMD_NAME(canvas_kernels) = {
    .draw = draw, .depths = depths, .tones = tones, .join = join};
