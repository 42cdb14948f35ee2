/* From a picture file to upright sRGB pixels, through the codec of its format. */
#include "descriptors/formats/image/codec.h"

#include "descriptors/formats/mesh/read.h"

static status refuse(const file_format *format, span file)
{
    if (format)
        return FAIL(STATUS_UNSUPPORTED, "%s files are not supported; %s", format->name,
                    format->remedy);
    if (file.size == 0)
        return FAIL(STATUS_BAD_INPUT, "the file is empty");
    const unread_kind *const kind = mesh_unread_kind("", file);
    if (kind)
        return FAIL(STATUS_UNSUPPORTED, "it is %s, which is not read: %s", kind->what,
                    kind->advice);
    return FAIL(STATUS_BAD_INPUT, "not a PNG, JPEG, HEIC, AVIF, WebP, TIFF or BMP image");
}

status image_decode_reduced(image *out, uint32_t *reduction, span file, uint32_t least_side)
{
    *out = (image){0};
    const file_format *const format = file_format_detect(file);
    if (!format || !format->decode)
        return refuse(format, file);
    stored_picture stored = {0};
    status result = format->decode(&stored, file, least_side);
    if (result == STATUS_OK)
        result = colour_convert_to_srgb(&stored);
    if (result == STATUS_OK)
        result = image_turn_upright(&stored.picture, stored.tags.orientation);
    if (result != STATUS_OK)
        image_free(&stored.picture);
    buffer_free(&stored.profile);
    *out = stored.picture;
    *reduction = MAX(stored.tags.reduction, 1U);
    return result;
}

status image_decode(image *out, span file, uint32_t least_side)
{
    return image_decode_reduced(out, &(uint32_t){0}, file, least_side);
}
