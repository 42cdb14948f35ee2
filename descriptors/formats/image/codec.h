/* What the picture codecs offer and share.
 *
 * A codec gives the pixels as they are stored, with what the file says about their colours and
 * orientation. image_decode chooses the codec, converts to sRGB and turns the picture upright. */
#ifndef PIVOTDB_CODEC_H
#define PIVOTDB_CODEC_H

#include "descriptors/image/image.h"

typedef enum {
    SAMPLES_RGB,
    SAMPLES_GREY, /* repeated in the three colour channels */
    SAMPLES_CMYK  /* 4 channels, each the light that an ink leaves: 255 is no ink */
} sample_model;

/* All zero means upright sRGB. */
typedef struct {
    uint8_t model;       /* a sample_model */
    uint8_t orientation; /* as in EXIF */
    /* Code points of ITU-T H.273, from a PNG's cICP chunk or a HEIF's nclx box. They count only
     * without an ICC profile. */
    uint8_t primaries, transfer;
    uint8_t reduction; /* by which the decoder has divided the sides, if it has */
} picture_tags;

typedef struct {
    image picture;
    picture_tags tags;
    buffer profile; /* ICC */
} stored_picture;

/* `out` starts zeroed, and is the caller's to free even after a failure. `least_side` is as for
 * image_decode. Only the lossy camera formats use it, so that every lossless copy of a picture
 * gives the same pixels. */
typedef status picture_decoder(stored_picture *out, span file, uint32_t least_side);
picture_decoder codec_decode_png, codec_decode_jpeg, codec_decode_webp, codec_decode_bmp,
    codec_decode_tiff, codec_decode_heif;

typedef struct {
    const char *name;
    picture_decoder *decode; /* NULL if the format is not read */
    bool is_picture;
    const char *remedy; /* for a format that is not read */
} file_format;

/* The format of a file that starts with these bytes, or NULL. */
const file_format *file_format_detect(span head);

/* As image_encode_jpeg, at a quality from 1 to 100. With `grey`, colours are left out. */
status codec_encode_jpeg(buffer *out, const image *picture, int32_t quality, bool grey);

static inline status codec_cut_short(const char *format)
{
    return FAIL(STATUS_BAD_INPUT, "the %s file is cut short (truncated)", format);
}

/* The greatest of 1, 2, 4 and 8 that leaves the shorter side at least `least_side`; 1 for 0. */
static inline uint32_t codec_reduction(uint32_t width, uint32_t height, uint32_t least_side)
{
    uint32_t factor = 1;
    while (least_side && factor < 8 && MIN(width, height) / (2 * factor) >= least_side)
        factor *= 2;
    return factor;
}

/* Refuses a picture that is empty or has more than IMAGE_MAX_PIXELS. */
status image_check_size(uint32_t width, uint32_t height);

/* Reads the orientation from an EXIF block, with or without its "Exif" prefix. A block that is
 * empty or unreadable, or has no orientation, leaves `out` as it is. */
status exif_read_orientation(uint8_t *out, span contents);
status image_turn_upright(image *picture, uint8_t orientation);

/* Leaves RGB, with its alpha if it had one. A profile that is malformed or does not fit the samples
 * is ignored, as browsers do. */
status colour_convert_to_srgb(stored_picture *stored);

#endif
