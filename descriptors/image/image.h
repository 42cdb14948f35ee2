/* Pictures in memory: decoding them, framing the object in them, and encoding them.
 *
 * A file becomes an `image` by image_decode. A view is the image that descriptors are taken from:
 * with FRAMING_OBJECT, the object cut out and centred in a square. Any thread may call these. */
#ifndef PIVOTDB_IMAGE_H
#define PIVOTDB_IMAGE_H

#include "base/bytes.h"

enum {
    IMAGE_MAX_PIXELS = 1 << 28,
    IMAGE_FRAME_SIDE = 128,
    IMAGE_SLACK = 64 /* readable bytes after the pixels of an owned image, for vector loads */
};

/* Upright 8-bit pixels, row after row without padding. */
typedef struct {
    uint8_t *pixels;
    uint32_t width, height;
    uint32_t channels; /* 3 for RGB, 4 for RGB and alpha */
} image;

/* Pixels that belong to the caller. */
typedef struct {
    const uint8_t *pixels;
    uint32_t width, height;
    uint32_t channels; /* 1 for grey, 2 for grey and alpha, 3 for RGB, 4 for RGB and alpha */
    size_t stride;     /* bytes from one row to the next; 0 if the rows have no padding */
} raster;

typedef enum { FRAMING_OBJECT, FRAMING_NONE } framing;

/* The pixels are not cleared. */
status image_create(image *out, uint32_t width, uint32_t height, uint32_t channels);
void image_free(image *picture);

static inline uint8_t *image_row(const image *picture, size_t y)
{
    return picture->pixels + y * picture->width * picture->channels;
}

/* The name of the picture format that a file with these first bytes has, also of one that is not
 * read ("GIF"), or NULL. */
const char *image_format(span head);
/* The name of its format if that is known and is not read as a picture ("GIF", "raw camera", "MP4
 * video", "PDF"), or NULL. */
const char *image_unread_format(span head);

/* Decodes a picture file to upright sRGB. With `least_side` > 0, a large picture may come out
 * reduced, though never to a shorter side below that. */
status image_decode(image *out, span file, uint32_t least_side);
/* The same, and tells by how much the sides were divided. */
status image_decode_reduced(image *out, uint32_t *reduction, span file, uint32_t least_side);
status image_from_raster(image *out, const raster *source);

/* The RGB picture that the descriptors see, from a file or from raw pixels. */
status image_view_of_file(image *out, span file, framing frame);
status image_view_of_raster(image *out, const raster *source, framing frame);
/* Its two steps, for callers that need the whole picture too. The second replaces the picture by
 * its view, or frees it. */
status image_decode_for_view(image *out, span file, framing frame);
status image_make_view(image *picture, framing frame);
/* Whether FRAMING_OBJECT found a plain background to cut away. */
bool image_view_is_cut_out(const image *view);

/* These append to `out`. */
status image_encode_png(buffer *out, const image *picture);
status image_encode_jpeg(buffer *out, const image *picture);
status image_encode_grey_jpeg(buffer *out, const image *picture);
/* A JPEG of the picture in `file` that fits in a square of `side` pixels. */
status image_thumbnail(buffer *out, span file, uint32_t side);

#endif
