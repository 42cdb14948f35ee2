/* What the PNG and JPEG codecs offer and share. image_decode chooses between them. */
#ifndef PIVOTDB_CODEC_H
#define PIVOTDB_CODEC_H

#include "descriptors/image/image.h"

/* As image_decode. On failure `out` may hold pixels to free. */
status codec_decode_png(image *out, span file);
status codec_decode_jpeg(image *out, span file, uint32_t least_side);

/* As image_encode_jpeg, at a quality from 1 to 100. With `grey`, colours are left out. */
status codec_encode_jpeg(buffer *out, const image *picture, int32_t quality, bool grey);

/* Refuses a picture that is empty or has more than IMAGE_MAX_PIXELS. */
status image_check_size(uint32_t width, uint32_t height);

/* Turns a picture as an EXIF block says. `tiff` is the block from its byte-order mark on. One that
 * is empty or unreadable, or has no orientation, leaves the picture as it is. */
status image_turn_upright(image *picture, span tiff);

#endif
