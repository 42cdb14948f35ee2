/* Making pictures in memory, blank or from the caller's pixels, within the limit on their size. */
#include "descriptors/formats/image/codec.h"

#include <stdlib.h>

status image_check_size(uint32_t width, uint32_t height)
{
    if (width == 0 || height == 0)
        return FAIL(STATUS_INVALID, "the image has no pixels (%u x %u)", width, height);
    if ((uint64_t)width * height > IMAGE_MAX_PIXELS)
        return FAIL(STATUS_LIMIT, "the image is %u x %u pixels; the limit is %u pixels in all",
                    width, height, IMAGE_MAX_PIXELS);
    return STATUS_OK;
}

status image_create(image *out, uint32_t width, uint32_t height, uint32_t channels)
{
    *out = (image){0};
    TRY(image_check_size(width, height));
    const size_t size = (size_t)width * height * channels;
    uint8_t *const pixels = malloc(size + IMAGE_SLACK);
    if (!pixels)
        return FAIL_MEMORY();
    memset(pixels + size, 0, IMAGE_SLACK);
    *out = (image){pixels, width, height, channels};
    return STATUS_OK;
}

void image_free(image *picture)
{
    free(picture->pixels);
    *picture = (image){0};
}

static void widen_grey(uint8_t *to, const uint8_t *from, uint32_t count, bool has_alpha)
{
    for (uint32_t x = 0; x < count; x++) {
        memset(to, *from++, 3);
        to += 3;
        if (has_alpha)
            *to++ = *from++;
    }
}

status image_from_raster(image *out, const raster *source)
{
    *out = (image){0};
    const size_t row_size = (size_t)source->width * source->channels;
    const size_t stride = source->stride ? source->stride : row_size;
    if (source->channels < 1 || source->channels > 4)
        return FAIL(STATUS_INVALID, "pixels have 1 to 4 channels, not %u", source->channels);
    if (stride < row_size)
        return FAIL(STATUS_INVALID, "the stride, %zu bytes, is less than a row of %zu", stride,
                    row_size);
    if (!source->pixels)
        return FAIL(STATUS_INVALID, "the image has no pixels");

    const bool has_alpha = source->channels % 2 == 0;
    TRY(image_create(out, source->width, source->height, has_alpha ? 4 : 3));
    for (uint32_t y = 0; y < out->height; y++) {
        const uint8_t *const from = source->pixels + y * stride;
        if (source->channels == out->channels)
            memcpy(image_row(out, y), from, row_size);
        else
            widen_grey(image_row(out, y), from, out->width, has_alpha);
    }
    return STATUS_OK;
}
