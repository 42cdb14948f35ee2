/* Resampling as Pillow's BILINEAR does it: a triangle filter that widens when reducing, first along
 * the rows and then down the columns, with rounding in between. The model notices even a change in
 * that rounding, so the box filter of image/resample.c will not do. */
#include "descriptors/model/squeeze.h"

#include <math.h>
#include <stdlib.h>

enum { WEIGHT_BITS = 22, HALF = 1 << (WEIGHT_BITS - 1) };

/* Output pixel i is the weighted sum of the source pixels from first[i] to before end[i]. */
typedef struct {
    uint32_t first[MODEL_MAX_SIDE], end[MODEL_MAX_SIDE];
    int32_t *weights; /* `taps` for each output pixel */
    size_t taps;
} triangle_filter;

/* From `length` pixels, starting at `start` in a line of `size`, to `count`. */
static status filter_create(triangle_filter *out, int64_t start, uint32_t length, uint32_t size,
                            uint32_t count)
{
    const double step = (double)length / count, radius = MAX(step, 1);
    out->taps = 2 * (size_t)ceil(radius) + 1;
    out->weights = calloc(out->taps * count, sizeof *out->weights);
    if (!out->weights)
        return FAIL_MEMORY();
    for (size_t index = 0; index < count; index++) {
        const double centre = ((double)index + 0.5) * step;
        const int64_t first = (int64_t)MAX(centre - radius + 0.5, 0);
        const int64_t end = MIN((int64_t)(centre + radius + 0.5), length), last = (int64_t)size - 1;
        out->first[index] = (uint32_t)MIN(MAX(start + first, 0), last);
        out->end[index] = (uint32_t)MIN(MAX(start + end - 1, 0), last) + 1;
        double total = 0;
        for (int64_t at = first; at < end; at++)
            total += radius - fabs((double)at + 0.5 - centre);
        for (int64_t at = first; at < end; at++) {
            const double share = (radius - fabs((double)at + 0.5 - centre)) / total;
            const size_t tap = (size_t)MIN(MAX(start + at, 0), last) - out->first[index];
            out->weights[index * out->taps + tap] += (int32_t)lround(share * (1 << WEIGHT_BITS));
        }
    }
    return STATUS_OK;
}

static uint8_t rounded(int32_t sum)
{
    return (uint8_t)MIN((sum + HALF) >> WEIGHT_BITS, UINT8_MAX);
}

static void mix_columns(uint8_t *out, uint32_t side, const uint8_t *row,
                        const triangle_filter *across)
{
    for (size_t x = 0; x < side; x++) {
        const int32_t *weight = across->weights + x * across->taps;
        const uint8_t *const end = row + 3 * (size_t)across->end[x];
        int32_t red = 0, green = 0, blue = 0;
        for (const uint8_t *at = row + 3 * (size_t)across->first[x]; at < end; at += 3, weight++) {
            red += *weight * at[0];
            green += *weight * at[1];
            blue += *weight * at[2];
        }
        out[3 * x] = rounded(red);
        out[3 * x + 1] = rounded(green);
        out[3 * x + 2] = rounded(blue);
    }
}

/* Rows of the source, made `side` pixels wide as they are needed. The last `count` are kept. */
typedef struct {
    const image *source;
    const triangle_filter *across;
    uint32_t side, next; /* the rows before `next` have been made or passed over */
    uint8_t under, *rows, *flat;
    size_t count;
} narrow_rows;

static const uint8_t *narrow_row(narrow_rows *self, uint32_t y)
{
    uint8_t *const out = self->rows + y % self->count * 3 * self->side;
    if (y < self->next)
        return out;
    self->next = y + 1;
    const uint8_t *const row = image_row(self->source, y);
    const bool opaque = self->source->channels == 3;
    for (size_t at = 0; !opaque && at < 3 * (size_t)self->source->width; at++) {
        const int32_t alpha = row[at / 3 * 4 + 3], value = row[at + at / 3];
        self->flat[at] = (uint8_t)((value * alpha + self->under * (255 - alpha) + 127) / 255);
    }
    mix_columns(out, self->side, opaque ? row : self->flat, self->across);
    return out;
}

static void mix_rows(image *out, narrow_rows *from, const triangle_filter *down)
{
    const size_t size = 3 * (size_t)out->width;
    for (size_t y = 0; y < out->height; y++) {
        int32_t sums[3 * MODEL_MAX_SIDE];
        memset(sums, 0, size * sizeof *sums);
        for (uint32_t at = down->first[y]; at < down->end[y]; at++) {
            const uint8_t *const row = narrow_row(from, at);
            const int32_t weight = down->weights[y * down->taps + at - down->first[y]];
            for (size_t i = 0; i < size; i++)
                sums[i] += weight * row[i];
        }
        uint8_t *const row = image_row(out, y);
        for (size_t i = 0; i < size; i++)
            row[i] = rounded(sums[i]);
    }
}

status picture_squeeze(image *out, uint32_t side, const image *picture, region part, uint8_t under)
{
    if (picture->width == side && picture->height == side && picture->channels == 3 &&
        part.width == side && part.height == side && !part.left && !part.top)
        return image_from_raster(out, &(raster){picture->pixels, side, side, 3, 0});
    triangle_filter across = {0}, down = {0};
    status result = filter_create(&across, part.left, part.width, picture->width, side);
    if (result == STATUS_OK)
        result = filter_create(&down, part.top, part.height, picture->height, side);
    narrow_rows rows = {picture, &across, side, 0, under, NULL, NULL, down.taps};
    if (result == STATUS_OK) {
        rows.flat = malloc(3 * (picture->width + rows.count * side));
        result = rows.flat ? image_create(out, side, side, 3) : FAIL_MEMORY();
    }
    if (result == STATUS_OK) {
        rows.rows = rows.flat + 3 * (size_t)picture->width;
        mix_rows(out, &rows, &down);
    }
    free(rows.flat);
    free(across.weights);
    free(down.weights);
    return result;
}
