/* Making pictures: blank, from the caller's pixels, or from a file by its first bytes. */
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

/* In a signature, '?' stands for any byte. The first row that matches counts. */
#define FORMAT(name, signature)                                                                    \
    {                                                                                              \
        name, signature, sizeof(signature) - 1                                                     \
    }
#define ANY_4 "?\?\?\?" /* escaped, or they would start trigraphs */
static const struct {
    const char *name, *signature;
    size_t size;
} formats[] = {
    FORMAT("PNG", "\x89PNG"),
    FORMAT("JPEG", "\xff\xd8\xff"),
    FORMAT("WebP", "RIFF" ANY_4 "WEBP"),
    FORMAT("GIF", "GIF8?a"),
    FORMAT("TIFF", "II*\0"),
    FORMAT("TIFF", "MM\0*"),
    FORMAT("TIFF", "II+\0"),
    FORMAT("TIFF", "MM\0+"),
    FORMAT("BMP", "BM" ANY_4 ANY_4 ANY_4 "?\0\0\0"),
    FORMAT("AVIF", ANY_4 "ftypavi"),
    FORMAT("HEIC", ANY_4 "ftyphei"),
    FORMAT("HEIC", ANY_4 "ftyphev"),
    FORMAT("HEIF", ANY_4 "ftypm?f1"),
    FORMAT("Canon raw", ANY_4 "ftypcrx "),
    FORMAT("Fujifilm raw", "FUJIFILMCCD-RAW"),
    FORMAT("JPEG XL", "\xff\x0a"),
    FORMAT("JPEG XL", "\0\0\0\x0cJXL "),
    FORMAT("JPEG 2000", "\0\0\0\x0cjP  "),
    FORMAT("JPEG 2000", "\xff\x4f\xff\x51"),
    FORMAT("Photoshop", "8BPS\0"),
    FORMAT("OpenEXR", "v/1\x01"),
    FORMAT("Radiance HDR", "#?RADIANCE"),
    FORMAT("DDS", "DDS |\0\0\0"),
    FORMAT("QOI", "qoif"),
    FORMAT("Netpbm", "P5\n"),
    FORMAT("Netpbm", "P6\n"),
};

const char *image_format(span head)
{
    for (size_t row = 0; row < COUNT_OF(formats); row++) {
        const uint8_t *const signature = (const uint8_t *)formats[row].signature;
        const size_t comparable = MIN(formats[row].size, head.size);
        size_t same = 0;
        while (same < comparable && (signature[same] == '?' || signature[same] == head.data[same]))
            same++;
        if (same == formats[row].size)
            return formats[row].name;
    }
    return NULL;
}

status image_decode(image *out, span file, uint32_t least_side)
{
    *out = (image){0};
    const char *const format = image_format(file);
    if (!format)
        return FAIL(STATUS_BAD_INPUT, file.size ? "not a PNG or JPEG image" : "the file is empty");
    const bool is_png = strcmp(format, "PNG") == 0;
    if (!is_png && strcmp(format, "JPEG") != 0)
        return FAIL(STATUS_UNSUPPORTED, "%s images are not supported; convert it to PNG or JPEG",
                    format);
    const status result =
        is_png ? codec_decode_png(out, file) : codec_decode_jpeg(out, file, least_side);
    if (result != STATUS_OK)
        image_free(out);
    return result;
}
