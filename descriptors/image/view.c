/* From a decoded picture to the view that the descriptors see, or to a thumbnail. */
#include "descriptors/image/pixels.h"
#include "descriptors/image/resample.h"

enum { LEAST_VIEW_SIDE = 8 };

static status flatten(image *picture, colour under)
{
    if (picture->channels == 3)
        return STATUS_OK;
    image flat;
    TRY(image_create(&flat, picture->width, picture->height, 3));
    pixel_kernels()->flatten(flat.pixels, picture->pixels, (size_t)flat.width * flat.height, under);
    image_free(picture);
    *picture = flat;
    return STATUS_OK;
}

static status make_view(image *picture, framing frame)
{
    status result = flatten(picture, (colour){{64, 64, 64}});
    if (result == STATUS_OK)
        result = frame == FRAMING_NONE ? image_resize(picture, MAX(picture->width, LEAST_VIEW_SIDE),
                                                      MAX(picture->height, LEAST_VIEW_SIDE))
                                       : image_resize(picture, IMAGE_FRAME_SIDE, IMAGE_FRAME_SIDE);
    if (result != STATUS_OK)
        image_free(picture);
    return result;
}

status image_view_of_file(image *out, span file, framing frame)
{
    TRY(image_decode(out, file, frame == FRAMING_NONE ? 0 : 512));
    return make_view(out, frame);
}

status image_view_of_raster(image *out, const raster *source, framing frame)
{
    TRY(image_from_raster(out, source));
    return make_view(out, frame);
}

status image_thumbnail(buffer *out, span file, uint32_t side)
{
    if (side == 0)
        return FAIL(STATUS_INVALID, "a thumbnail is at least 1 pixel wide");
    image picture;
    TRY(image_decode(&picture, file, side));
    status result = flatten(&picture, (colour){{160, 160, 160}});
    if (result == STATUS_OK)
        result = image_shrink(&picture, side);
    if (result == STATUS_OK)
        result = image_encode_jpeg(out, &picture);
    image_free(&picture);
    return result;
}
