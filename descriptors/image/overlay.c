/* Aligns two pictures by Gauss-Newton steps on their brightness, and compares them cell by cell. */
#include "descriptors/image/overlay.h"

#include <math.h>
#include <stdlib.h>

enum { BLUR = 2, CELL = 6, STEPS = 6, TERMS = 4 };

/* Lengths of colour differences, in levels of a picture that has the full range of brightness. */
#define PLAIN_CONTRAST 4.0F
#define BOLD_CONTRAST 10.0F
#define BRIGHTNESS_NOISE 2.5F
#define COLOUR_NOISE 6.0F
/* The share of a cell's contrast by which resampling and compression may change it. */
#define CONTRAST_NOISE 0.3F

typedef struct {
    float x, y;
} position;

typedef struct {
    float luma, blue, red; /* brightness, and the two differences from it, as in JPEG */
} pixel;

typedef struct {
    pixel *pixels;
    uint32_t width, height;
    float scale_x, scale_y; /* from the picture's pixels to these */
} layer;

/* The two pictures at one resolution, and the map between them there. */
typedef struct {
    layer under, over;
    affine map;
} layer_pair;

static position apply(affine map, float x, float y)
{
    return (position){map.xx * x + map.xy * y + map.x0, map.yx * x + map.yy * y + map.y0};
}

/* First `inner`, then `outer`. */
static affine compose(affine outer, affine inner)
{
    const position origin = apply(outer, inner.x0, inner.y0);
    outer.x0 = outer.y0 = 0;
    const position x = apply(outer, inner.xx, inner.yx), y = apply(outer, inner.xy, inner.yy);
    return (affine){x.x, y.x, origin.x, x.y, y.y, origin.y};
}

affine affine_inverse(affine map)
{
    const float area = map.xx * map.yy - map.xy * map.yx;
    const affine linear = {map.yy / area, -map.xy / area, 0, -map.yx / area, map.xx / area, 0};
    return compose(linear, (affine){1, 0, -map.x0, 0, 1, -map.y0});
}

float affine_share_inside(affine map, rectangle part, rectangle target)
{
    enum { GRID = 24 };
    uint32_t inside = 0;
    for (uint32_t row = 0; row < GRID; row++)
        for (uint32_t column = 0; column < GRID; column++) {
            const position to =
                apply(map, (float)part.left + ((float)column + 0.5F) * (float)part.width / GRID,
                      (float)part.top + ((float)row + 0.5F) * (float)part.height / GRID);
            inside += to.x >= (float)target.left && to.x <= (float)(target.left + target.width) &&
                      to.y >= (float)target.top && to.y <= (float)(target.top + target.height);
        }
    return (float)inside / (GRID * GRID);
}

static pixel mix(pixel a, pixel b, float share)
{
    return (pixel){a.luma + (b.luma - a.luma) * share, a.blue + (b.blue - a.blue) * share,
                   a.red + (b.red - a.red) * share};
}

/* The filter 1 2 1 along a row or a column. */
static void smooth(pixel *line, size_t count, size_t step)
{
    pixel before = line[0];
    for (size_t at = 0; at < count; at++) {
        const pixel own = line[at * step], after = line[MIN(at + 1, count - 1) * step];
        line[at * step] = mix(own, mix(before, after, 0.5F), 0.5F);
        before = own;
    }
}

/* A pixel of the layer covers `unit_x` by `unit_y` of the picture's. The blur is wide enough to
 * drown the differences between one way of resampling and another. */
static status layer_create(layer *out, const image *picture, float unit_x, float unit_y)
{
    image reduced;
    TRY(image_create(&reduced, (uint32_t)fmaxf((float)picture->width / unit_x + 0.5F, 2),
                     (uint32_t)fmaxf((float)picture->height / unit_y + 0.5F, 2), 3));
    const size_t count = (size_t)reduced.width * reduced.height;
    *out = (layer){malloc(count * sizeof(pixel)), reduced.width, reduced.height,
                   (float)reduced.width / (float)picture->width,
                   (float)reduced.height / (float)picture->height};
    const status result = out->pixels ? image_draw_blurred(&reduced, image_bounds(&reduced),
                                                           picture, image_bounds(picture), BLUR)
                                      : FAIL_MEMORY();
    for (size_t at = 0; result == STATUS_OK && at < count; at++) {
        const float red = reduced.pixels[3 * at], green = reduced.pixels[3 * at + 1];
        const float blue = reduced.pixels[3 * at + 2];
        const float luma = 0.299F * red + 0.587F * green + 0.114F * blue;
        out->pixels[at] = (pixel){luma, 0.564F * (blue - luma), 0.713F * (red - luma)};
    }
    for (size_t row = 0; result == STATUS_OK && row < out->height; row++)
        smooth(out->pixels + row * out->width, out->width, 1);
    for (size_t column = 0; result == STATUS_OK && column < out->width; column++)
        smooth(out->pixels + column, out->height, out->width);
    image_free(&reduced);
    return result;
}

static affine scaling_of(const layer *self)
{
    return (affine){self->scale_x, 0, 0, 0, self->scale_y, 0};
}

/* Neither picture is enlarged. If one has been resized, its finest detail is not to be trusted. */
static status layers_create(layer_pair *out, const overlay *self, uint32_t side)
{
    const float across = hypotf(self->map.xx, self->map.xy),
                down = hypotf(self->map.yx, self->map.yy);
    const float extent =
        fminf((float)MAX(self->under->width, self->under->height),
              fmaxf((float)self->over->width / across, (float)self->over->height / down));
    const float finest = fabsf(across - 1) + fabsf(down - 1) < 0.04F ? 1 : 1.4F;
    const float unit = fmaxf(extent / (float)side, finest / fminf(1, fminf(across, down)));
    TRY(layer_create(&out->under, self->under, unit, unit));
    TRY(layer_create(&out->over, self->over, unit * across, unit * down));
    out->map = compose(scaling_of(&out->over),
                       compose(self->map, affine_inverse(scaling_of(&out->under))));
    return STATUS_OK;
}

static void layers_free(layer_pair *self)
{
    free(self->under.pixels);
    free(self->over.pixels);
}

/* What lies over a pixel of `under`. The outermost pixels have none, as their blur is one-sided. */
static inline bool pixel_over(pixel *out, const layer_pair *pair, uint32_t column, uint32_t row)
{
    const layer *const over = &pair->over;
    const position to = apply(pair->map, (float)column + 0.5F, (float)row + 0.5F);
    const float x = to.x - 0.5F, y = to.y - 0.5F;
    if (!(x > 1 && y > 1 && x < (float)over->width - 2 && y < (float)over->height - 2))
        return false;
    const uint32_t left = (uint32_t)x, top = (uint32_t)y;
    const pixel *const above = over->pixels + (size_t)top * over->width + left;
    const pixel *const below = above + over->width;
    *out = mix(mix(above[0], above[1], x - (float)left), mix(below[0], below[1], x - (float)left),
               y - (float)top);
    return true;
}

/* ---- Aligning ---- */

/* By Gauss-Jordan elimination, which needs no pivoting on normal equations. The last column becomes
 * the solution. */
static void solve(double rows[TERMS][TERMS + 1])
{
    for (size_t pivot = 0; pivot < TERMS; pivot++)
        for (size_t row = 0; row < TERMS; row++) {
            const double factor = rows[row][pivot] / rows[pivot][pivot];
            for (size_t column = 0; row != pivot && column <= TERMS; column++)
                rows[row][column] -= factor * rows[pivot][column];
        }
    for (size_t row = 0; row < TERMS; row++)
        rows[row][TERMS] /= rows[row][row];
}

/* Large differences weigh little, so that a watermark does not pull. Returns how far the map moved,
 * in pixels. `typical` is the mean difference, before and after. */
static float align_step(layer_pair *pair, float *typical)
{
    const layer *const under = &pair->under;
    const float middle_x = (float)under->width / 2, middle_y = (float)under->height / 2;
    const float radius = fmaxf(middle_x, middle_y), outlier = 4 * *typical + 2;
    double rows[TERMS][TERMS + 1] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};
    float total = 0, count = 0;
    /* The blur makes neighbouring pixels tell the same, so a large layer is only sampled. */
    const uint32_t stride = MIN(1 + MIN(under->width, under->height) / 48, 3);
    for (uint32_t row = 1; row + 1 < under->height; row += stride)
        for (uint32_t column = 1; column + 1 < under->width; column += stride) {
            pixel seen;
            if (!pixel_over(&seen, pair, column, row))
                continue;
            const pixel *const own = under->pixels + (size_t)row * under->width + column;
            const float slope_x = (own[1].luma - own[-1].luma) / 2;
            const float slope_y = (own[under->width].luma - (own - under->width)->luma) / 2;
            const float x = ((float)column + 0.5F - middle_x) / radius;
            const float y = ((float)row + 0.5F - middle_y) / radius;
            const float error = own->luma - seen.luma;
            const float terms[TERMS + 1] = {slope_x, slope_y, slope_x * x + slope_y * y,
                                            slope_y * x - slope_x * y, error};
            const float weight = 1 / (1 + error * error / (outlier * outlier));
            for (size_t term = 0; term < TERMS; term++)
                for (size_t other = 0; other <= TERMS; other++)
                    rows[term][other] += weight * terms[term] * terms[other];
            total += fabsf(error);
            count++;
        }
    *typical = count > 0 ? total / count : UINT8_MAX;
    solve(rows);
    const float shift_x = (float)rows[0][TERMS], shift_y = (float)rows[1][TERMS];
    const float growth = (float)rows[2][TERMS] / radius, turn = (float)rows[3][TERMS] / radius;
    const float moved = hypotf(shift_x, shift_y) + hypotf(growth, turn) * radius;
    if (!(moved < radius / 4)) /* far beyond where slopes tell anything */
        return 0;
    const affine step = {1 + growth, -turn,      middle_x + shift_x,
                         turn,       1 + growth, middle_y + shift_y};
    pair->map = compose(pair->map, compose(step, (affine){1, 0, -middle_x, 0, 1, -middle_y}));
    return moved;
}

static float mean_deviation(const layer *self)
{
    const size_t count = (size_t)self->width * self->height;
    float mean = 0, deviation = 0;
    for (size_t at = 0; at < count; at++)
        mean += self->pixels[at].luma / (float)count;
    for (size_t at = 0; at < count; at++)
        deviation += fabsf(self->pixels[at].luma - mean) / (float)count;
    return deviation;
}

status overlay_align(overlay *self, float *misfit, uint32_t side)
{
    layer_pair pair = {0};
    const status result = layers_create(&pair, self, side);
    if (result == STATUS_OK) {
        float typical = 4;
        for (size_t step = 0; step < STEPS && align_step(&pair, &typical) > 0.02F; step++)
            continue;
        *misfit = typical / (mean_deviation(&pair.under) + 1);
        self->map = compose(affine_inverse(scaling_of(&pair.over)),
                            compose(pair.map, scaling_of(&pair.under)));
    }
    layers_free(&pair);
    return result;
}

/* ---- Comparing ---- */

typedef struct {
    float contrast[2]; /* the standard deviation of brightness in `under` and `over` */
    float difference;  /* of brightness: the root of its mean square */
    float lift;        /* how much brighter `under` is */
    float tint;        /* the distance between the mean colours, brightness apart */
    float colour_contrast;
} cell;

/* Returns false unless the whole cell is in the overlap. */
static bool measure_cell(cell *out, const layer_pair *pair, uint32_t left, uint32_t top)
{
    const float share = 1.0F / (CELL * CELL);
    double sums[2] = {0}, squares[2] = {0};
    float errors = 0, blue = 0, red = 0, colour_squares = 0;
    pixel mean = {0};
    for (uint32_t row = top; row < top + CELL; row++)
        for (uint32_t column = left; column < left + CELL; column++) {
            pixel both[2] = {pair->under.pixels[(size_t)row * pair->under.width + column]};
            if (!pixel_over(&both[1], pair, column, row))
                return false;
            for (size_t side = 0; side < 2; side++) {
                sums[side] += both[side].luma;
                squares[side] += (double)both[side].luma * both[side].luma;
            }
            errors += share * (both[0].luma - both[1].luma) * (both[0].luma - both[1].luma);
            blue += share * (both[0].blue - both[1].blue);
            red += share * (both[0].red - both[1].red);
            mean.blue += share * both[0].blue;
            mean.red += share * both[0].red;
            colour_squares += share * (both[0].blue * both[0].blue + both[0].red * both[0].red);
        }
    *out = (cell){.difference = sqrtf(errors),
                  .lift = share * (float)(sums[0] - sums[1]),
                  .tint = hypotf(blue, red),
                  .colour_contrast = sqrtf(
                      fmaxf(colour_squares - mean.blue * mean.blue - mean.red * mean.red, 0))};
    for (size_t side = 0; side < 2; side++)
        out->contrast[side] =
            (float)sqrt(fmax(squares[side] - sums[side] * sums[side] / (CELL * CELL), 0)) / CELL;
    return true;
}

/* Allowances shrink with the range of brightness, or all dark pictures would be alike. */
static float allowance_factor(const layer *self)
{
    float darkest = UINT8_MAX, brightest = 0;
    for (size_t at = 0; at < (size_t)self->width * self->height; at++) {
        darkest = MIN(darkest, self->pixels[at].luma);
        brightest = MAX(brightest, self->pixels[at].luma);
    }
    return fminf(0.25F + (brightest - darkest) / 128, 1);
}

static void compare_layers(overlay_comparison *out, const layer_pair *pair)
{
    enum { BINS = 100 };
    const float factor = allowance_factor(&pair->under);
    uint32_t ratios[BINS + 1] = {0}, rated = 0;
    for (uint32_t top = 2; top + CELL + 1 < pair->under.height; top += CELL)
        for (uint32_t left = 2; left + CELL + 1 < pair->under.width; left += CELL) {
            cell own;
            if (!measure_cell(&own, pair, left, top))
                continue;
            const float least = fminf(own.contrast[0], own.contrast[1]);
            const float gain = own.contrast[0] - own.contrast[1];
            const float allowed = factor * BRIGHTNESS_NOISE + CONTRAST_NOISE * least;
            const bool changed =
                own.difference > allowed ||
                own.tint > factor * COLOUR_NOISE + CONTRAST_NOISE * own.colour_contrast;
            const bool detailed = least > factor * PLAIN_CONTRAST;
            out->cells++;
            out->changed += changed;
            out->detailed += detailed && !changed;
            out->bold += least > BOLD_CONTRAST && !changed;
            if (detailed) {
                ratios[(size_t)(fminf(own.difference / least, 1) * BINS)]++;
                rated++;
            }
            if (changed) {
                out->gained[gain < 0] += fabsf(gain);
                out->lifted[own.lift < 0] += fabsf(own.lift);
                out->recoloured +=
                    fabsf(gain) < factor && least < own.difference / 2 + own.tint / 2;
            }
        }
    size_t median = 0;
    for (uint32_t below = ratios[0]; 2 * below < rated;)
        below += ratios[++median];
    out->noise = (float)median / BINS;
}

status overlay_compare(overlay_comparison *out, const overlay *self, uint32_t side)
{
    *out = (overlay_comparison){0};
    layer_pair pair = {0};
    const status result = layers_create(&pair, self, side);
    if (result == STATUS_OK)
        compare_layers(out, &pair);
    layers_free(&pair);
    return result;
}
