/* Resampling with a triangle filter that widens when reducing, which is Pillow's BILINEAR. The box
 * filter of image/resample.c leaves enough aliasing to move the model's vectors. */
#include "descriptors/model/squeeze.h"

#include <math.h>
#include <stdlib.h>

/* The source pixels that one output pixel takes in. */
typedef struct {
    float centre, radius;
    size_t first, end;
} window;

static window window_of(size_t index, uint32_t length, uint32_t count)
{
    const float step = (float)length / (float)count, radius = MAX(step, 1);
    const float centre = ((float)index + 0.5F) * step;
    return (window){centre, radius, (size_t)MAX(centre - radius + 0.5F, 0),
                    MIN((size_t)(centre + radius + 0.5F), length)};
}

static float weight_at(window around, size_t at)
{
    return MAX(around.radius - fabsf((float)at + 0.5F - around.centre), 1e-6F);
}

static void add_row(float *restrict out, const uint8_t *restrict row, size_t count, float weight)
{
    enum { RUN = 16 }; /* a fixed length, which the compiler vectorises */
    for (size_t first = 0; first < count; first += RUN)
        for (size_t i = 0; i < RUN; i++)
            out[first + i] += weight * (float)row[first + i];
}

static void add_transparent_row(float *out, const uint8_t *row, size_t pixels, float weight,
                                float under)
{
    for (size_t x = 0; x < pixels; x++) {
        const float alpha = (float)row[4 * x + 3] / 255;
        for (size_t channel = 0; channel < 3; channel++)
            out[3 * x + channel] +=
                weight * (under + alpha * ((float)row[4 * x + channel] - under));
    }
}

static size_t clamp(int64_t at, uint32_t count)
{
    return (size_t)MIN(MAX(at, 0), (int64_t)count - 1);
}

/* `row` is a sum of the picture's rows, whose weights add up to `row_weight`. */
static void mix_columns(uint8_t *out, uint32_t side, const float *row, uint32_t width, region part,
                        float row_weight)
{
    for (size_t x = 0; x < side; x++) {
        const window across = window_of(x, part.width, side);
        float sums[3] = {0}, total = 0;
        for (size_t at = across.first; at < across.end; at++) {
            const float weight = weight_at(across, at);
            const float *const pixel = row + 3 * clamp(part.left + (int64_t)at, width);
            total += weight;
            for (size_t channel = 0; channel < 3; channel++)
                sums[channel] += weight * pixel[channel];
        }
        const float factor = 1 / (total * row_weight);
        for (size_t channel = 0; channel < 3; channel++)
            out[3 * x + channel] = (uint8_t)MIN(sums[channel] * factor + 0.5F, 255);
    }
}

status picture_squeeze(image *out, uint32_t side, const image *picture, region part, uint8_t under)
{
    const size_t size = (3 * (size_t)picture->width + IMAGE_SLACK) * sizeof(float);
    float *const mixed = malloc(size);
    const status result = mixed ? image_create(out, side, side, 3) : FAIL_MEMORY();
    for (size_t y = 0; result == STATUS_OK && y < side; y++) {
        const window down = window_of(y, part.height, side);
        float total = 0;
        memset(mixed, 0, size);
        for (size_t at = down.first; at < down.end; at++) {
            const uint8_t *const row =
                image_row(picture, clamp(part.top + (int64_t)at, picture->height));
            const float weight = weight_at(down, at);
            total += weight;
            if (picture->channels == 3)
                add_row(mixed, row, 3 * (size_t)picture->width, weight);
            else
                add_transparent_row(mixed, row, picture->width, weight, under);
        }
        mix_columns(image_row(out, y), side, mixed, picture->width, part, total);
    }
    free(mixed);
    return result;
}
