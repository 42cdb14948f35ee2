/* Separable resampling in integers, so that the result is the same on every machine. */
#include "descriptors/image/resample.h"

#include "descriptors/image/pixels.h"

#include <stdlib.h>

/* An output pixel is the mean of a window of the source that is `spread` output pixels wide, and at
 * least one source pixel. Lengths are in units that make both whole: a source pixel is 2 * count
 * long, and an output pixel 2 * length. */
static status filter_create(filter *out, uint32_t length, uint32_t count, uint32_t spread)
{
    const int64_t pixel = 2 * (int64_t)count, window = MAX(2 * (int64_t)length * spread, pixel);
    const uint32_t taps = (uint32_t)MIN(length, (window + pixel - 1) / pixel + 1);
    const uint32_t padded = ROUND_UP(count, PIXEL_BLOCK);
    uint32_t *const table = calloc((size_t)padded * (taps + 1), sizeof *table);
    if (!table)
        return FAIL_MEMORY();
    *out = (filter){table, table + padded, taps, count, padded};

    for (size_t at = 0; at < count; at++) {
        const int64_t start = (2 * (int64_t)at + 1) * length - window / 2;
        const int64_t first = MIN(MAX(start, 0) / pixel, length - taps);
        out->first[at] = (uint32_t)first;
        /* Rounding the running total makes the weights add up exactly. */
        int64_t given = 0;
        for (uint32_t tap = 0; tap < taps; tap++) {
            const int64_t reach = (first + tap + 1) * pixel - start;
            const int64_t total = tap + 1 == taps || reach >= window
                                      ? WEIGHT_ONE
                                      : (MAX(reach, 0) * WEIGHT_ONE + window / 2) / window;
            out->weights[(size_t)tap * padded + at] = (uint32_t)(total - given) * 0x10001;
            given = total;
        }
    }
    for (size_t at = count; at < padded; at++)
        out->first[at] = out->first[count - 1];
    return STATUS_OK;
}

rectangle rectangle_fit(rectangle shape, uint32_t side)
{
    const uint64_t longer = MAX(shape.width, shape.height);
    const uint32_t width = (uint32_t)(((uint64_t)shape.width * side + longer / 2) / longer);
    const uint32_t height = (uint32_t)(((uint64_t)shape.height * side + longer / 2) / longer);
    return (rectangle){0, 0, MAX(width, 1), MAX(height, 1)};
}

rectangle rectangle_shrink(rectangle shape, uint32_t side)
{
    return rectangle_fit(shape, MIN(side, MAX(shape.width, shape.height)));
}

status image_draw_blurred(image *target, rectangle place, const image *source, rectangle part,
                          uint32_t spread)
{
    const size_t part_size = 3 * (size_t)part.width, place_size = 3 * (size_t)place.width;
    filter across = {0}, down = {0};
    uint8_t *const mixed = calloc(part_size + place_size + 2 * (size_t)IMAGE_SLACK, 1);
    status result = mixed ? filter_create(&across, part.width, place.width, spread) : FAIL_MEMORY();
    if (result == STATUS_OK)
        result = filter_create(&down, part.height, place.height, spread);
    if (result == STATUS_OK) {
        const struct pixel_kernels *const kernels = pixel_kernels();
        const uint8_t *const corner = image_row(source, part.top) + 3 * (size_t)part.left;
        uint8_t *const finished = mixed + part_size + IMAGE_SLACK;
        for (uint32_t y = 0; y < place.height; y++) {
            kernels->mix_rows(mixed, corner, part_size, 3 * (size_t)source->width, &down, y);
            kernels->mix_columns(finished, mixed, &across);
            memcpy(image_row(target, place.top + y) + 3 * (size_t)place.left, finished, place_size);
        }
    }
    free(down.first);
    free(across.first);
    free(mixed);
    return result;
}

status image_draw(image *target, rectangle place, const image *source, rectangle part)
{
    return image_draw_blurred(target, place, source, part, 1);
}

status image_resize(image *picture, uint32_t width, uint32_t height)
{
    if (picture->width == width && picture->height == height)
        return STATUS_OK;
    image resized;
    TRY(image_create(&resized, width, height, 3));
    const status result =
        image_draw(&resized, image_bounds(&resized), picture, image_bounds(picture));
    image_free(result == STATUS_OK ? picture : &resized);
    if (result == STATUS_OK)
        *picture = resized;
    return result;
}
