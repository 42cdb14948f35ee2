/* Making and comparing pictures, for the tests of the picture formats. */
#include "tests/support/pictures.h"

#include <stdlib.h>

span pixels_of(const image *picture)
{
    return (span){picture->pixels, (size_t)picture->width * picture->height * picture->channels};
}

static image ramps(uint32_t width, uint32_t height, uint32_t channels)
{
    image picture;
    assert_ok(image_create(&picture, width, height, channels));
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            memcpy(image_row(&picture, y) + channels * x,
                   (uint8_t[]){255 * x / width, 255 * y / height, 90,
                               255 - 191 * (x + y) / (width + height)},
                   channels);
    return picture;
}

image make_ramps(uint32_t width, uint32_t height)
{
    return ramps(width, height, 3);
}

image make_translucent_ramps(uint32_t width, uint32_t height)
{
    return ramps(width, height, 4);
}

double mean_difference(const image *a, const image *b)
{
    assert_int_equal(a->width, b->width);
    assert_int_equal(a->height, b->height);
    const size_t count = (size_t)a->width * a->height, channels = MIN(a->channels, b->channels);
    double total = 0;
    for (size_t at = 0; at < count; at++)
        for (size_t channel = 0; channel < channels; channel++)
            total +=
                abs(a->pixels[at * a->channels + channel] - b->pixels[at * b->channels + channel]);
    return total / (double)(channels * count);
}

void assert_decodes_to(span file, const image *expected, double tolerance)
{
    image found;
    assert_ok(image_decode(&found, file, 0));
    assert_int_equal(found.channels, expected->channels);
    const double difference = mean_difference(&found, expected);
    if (difference > tolerance)
        FAIL_TEST("the pixels are off by %.2f levels", difference);
    image_free(&found);
}

void assert_oriented(span file, uint32_t width, uint32_t height, uint8_t orientation)
{
    /* The stored corner that is shown at the top left and at the top right: bit 0 is set for the
     * right side, and bit 1 for the bottom. */
    static const uint8_t corners[9][2] = {{0, 1}, {0, 1}, {1, 0}, {3, 2}, {2, 3},
                                          {0, 2}, {2, 0}, {3, 1}, {1, 3}};
    image shown;
    assert_ok(image_decode(&shown, file, 0));
    assert_int_equal(shown.width, orientation >= 5 ? height : width);
    for (size_t side = 0; side < 2; side++) {
        const uint8_t *const rgb = shown.pixels + side * shown.channels * (shown.width - 1);
        assert_int_equal((rgb[0] > 128) + 2 * (rgb[1] > 128), corners[orientation][side]);
    }
    image_free(&shown);
}

void assert_picture_refused(span file, status code, const char *words)
{
    image picture;
    assert_fails(image_decode(&picture, file, 0), code, words);
    assert_null(picture.pixels);
}

span exif_with_orientation(uint8_t orientation)
{
    static uint8_t block[] = "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0?\0\0\0\0\0\0";
    block[25] = orientation;
    return (span){block, sizeof block - 1};
}
