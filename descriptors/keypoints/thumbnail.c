/* Making thumbnails: their sides, the part of the picture that they show, and their planes. */
#include "descriptors/keypoints/thumbnail.h"

#include <math.h>
#include <stdlib.h>

enum {
    MARGIN_TOLERANCE = 16, /* of each channel, for the noise of JPEG */
    MARGIN_STEP = 4,       /* one in this many pixels is looked at */
    LEAST_BOX_SHARE = 8    /* a box is at least this fraction of each side */
};

static uint32_t even_side(uint32_t side, uint32_t most)
{
    return MIN(MAX(side, 2), most) & ~1U;
}

thumbnail thumbnail_for_box(uint32_t width, uint32_t height)
{
    const double columns = sqrt((double)THUMBNAIL_PIXELS * width / height);
    thumbnail shape = {.columns = even_side((uint32_t)columns + 1, THUMBNAIL_LONGEST)};
    shape.rows = even_side(THUMBNAIL_PIXELS / shape.columns, THUMBNAIL_LONGEST);
    return shape;
}

thumbnail thumbnail_for_query(uint32_t width, uint32_t height)
{
    const rectangle size = rectangle_fit((rectangle){0, 0, width, height}, THUMBNAIL_QUERY_SIDE);
    return (thumbnail){NULL, even_side(size.width, THUMBNAIL_QUERY_SIDE),
                       even_side(size.height, THUMBNAIL_QUERY_SIDE)};
}

static void split_planes(uint8_t *luma, const image *small)
{
    const size_t pixels = (size_t)small->width * small->height;
    uint8_t *blue = luma + pixels, *red = blue + pixels / 4;
    for (size_t at = 0; at < pixels; at++) {
        const uint8_t *const rgb = small->pixels + 3 * at;
        luma[at] = (uint8_t)((77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2] + 128) >> 8);
    }
    for (size_t y = 0; y < small->height; y += 2) {
        const uint8_t *upper = image_row(small, y), *lower = image_row(small, y + 1);
        for (size_t x = 0; x < small->width; x += 2, upper += 6, lower += 6) {
            const int32_t r = upper[0] + upper[3] + lower[0] + lower[3];
            const int32_t g = upper[1] + upper[4] + lower[1] + lower[4];
            const int32_t b = upper[2] + upper[5] + lower[2] + lower[5];
            *blue++ = (uint8_t)((128 * b - 43 * r - 85 * g + (128 << 10)) >> 10);
            *red++ = (uint8_t)((128 * r - 107 * g - 21 * b + (128 << 10)) >> 10);
        }
    }
}

status thumbnail_put(buffer *out, thumbnail shape, const image *picture, rectangle part)
{
    uint8_t *const planes = buffer_extend(out, thumbnail_size(&shape));
    if (!planes)
        return FAIL_MEMORY();
    image small;
    TRY(image_create(&small, shape.columns, shape.rows, 3));
    const status result = image_draw(&small, image_bounds(&small), picture, part);
    if (result == STATUS_OK)
        split_planes(planes, &small);
    image_free(&small);
    return result;
}

/* Whether `count` pixels, `step` bytes apart, all have the colour of the picture's first. */
static bool is_margin(const image *picture, const uint8_t *pixel, size_t count, size_t step)
{
    for (size_t index = 0; index < count; index += MARGIN_STEP)
        for (size_t channel = 0; channel < 3; channel++)
            if (abs(pixel[index * step + channel] - picture->pixels[channel]) > MARGIN_TOLERANCE)
                return false;
    return true;
}

rectangle thumbnail_trim_margins(const image *picture)
{
    const uint32_t width = picture->width, height = picture->height;
    uint32_t left = 0, top = 0, right = width, bottom = height;
    while (top < bottom && is_margin(picture, image_row(picture, top), width, 3))
        top++;
    while (top < bottom && is_margin(picture, image_row(picture, bottom - 1), width, 3))
        bottom--;
    if ((bottom - top) * LEAST_BOX_SHARE < height)
        return image_bounds(picture);
    const uint8_t *const row = image_row(picture, top);
    const size_t stride = 3 * (size_t)width;
    while (left < right && is_margin(picture, row + 3 * (size_t)left, bottom - top, stride))
        left++;
    while (left < right && is_margin(picture, row + 3 * (size_t)(right - 1), bottom - top, stride))
        right--;
    if ((right - left) * LEAST_BOX_SHARE < width)
        return image_bounds(picture);
    return (rectangle){left, top, right - left, bottom - top};
}
