/* Reading the orientation from an EXIF block, with libexif, and turning a picture upright. */
#include "descriptors/formats/image/codec.h"

#include <libexif/exif-data.h>
#include <stdlib.h>

enum { UPRIGHT = 1, LAST_ORIENTATION = 8, EXIF_MAX_SIZE = 0xfff0 };

/* libexif reports a failed allocation only through its log. */
static void note_shortage(ExifLog *log, ExifLogCode code, const char *domain, const char *format,
                          va_list arguments, void *short_of_memory)
{
    (void)log, (void)domain, (void)format, (void)arguments;
    *(bool *)short_of_memory |= code == EXIF_LOG_CODE_NO_MEMORY;
}

status exif_read_orientation(uint8_t *out, span contents)
{
    static const char prefix[] = "Exif\0";
    if (contents.size < sizeof prefix)
        return STATUS_OK;
    buffer block = {0};
    if (memcmp(contents.data, prefix, sizeof prefix) != 0)
        buffer_put(&block, prefix, sizeof prefix);
    buffer_put(&block, contents.data, MIN(contents.size, EXIF_MAX_SIZE));
    ExifData *const exif = exif_data_new();
    ExifLog *const log = exif_log_new();
    bool short_of_memory = block.failed || !exif || !log;
    if (!short_of_memory) {
        exif_log_set_func(log, note_shortage, &short_of_memory);
        exif_data_log(exif, log);
        exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
        exif_data_load_data(exif, block.data, (unsigned)block.size);
        const ExifEntry *const entry =
            exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
        const ExifByteOrder order = exif_data_get_byte_order(exif);
        if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
            *out = (uint8_t)MIN(exif_get_short(entry->data, order), UINT8_MAX);
        else if (entry && entry->format == EXIF_FORMAT_LONG && entry->size >= 4)
            *out = (uint8_t)MIN(exif_get_long(entry->data, order), UINT8_MAX);
    }
    exif_data_unref(exif);
    exif_log_unref(log);
    buffer_free(&block);
    return short_of_memory ? FAIL_MEMORY() : STATUS_OK;
}

status image_turn_upright(image *picture, uint8_t orientation)
{
    if (orientation <= UPRIGHT || orientation > LAST_ORIENTATION)
        return STATUS_OK;

    /* Whether the stored rows are columns, and whether the stored x and y run backwards. */
    static const struct {
        bool transposed, reverse_x, reverse_y;
    } turns[LAST_ORIENTATION + 1] = {
        [2] = {0, 1, 0}, [3] = {0, 1, 1}, [4] = {0, 0, 1}, [5] = {1, 0, 0},
        [6] = {1, 0, 1}, [7] = {1, 1, 1}, [8] = {1, 1, 0},
    };
    const bool transposed = turns[orientation].transposed;
    const size_t width = picture->width, height = picture->height, channels = picture->channels;
    image upright;
    TRY(image_create(&upright, transposed ? picture->height : picture->width,
                     transposed ? picture->width : picture->height, picture->channels));
    for (size_t y = 0; y < height; y++) {
        const uint8_t *from = image_row(picture, turns[orientation].reverse_y ? height - 1 - y : y);
        for (size_t step = 0; step < width; step++, from += channels) {
            const size_t x = turns[orientation].reverse_x ? width - 1 - step : step;
            uint8_t *const to =
                upright.pixels + (transposed ? x * height + y : y * width + x) * channels;
            memcpy(to, from, 3);
            to[channels - 1] = from[channels - 1];
        }
    }
    image_free(picture);
    *picture = upright;
    return STATUS_OK;
}
