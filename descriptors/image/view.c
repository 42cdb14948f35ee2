/* From a decoded picture to the view that the descriptors see, or to a thumbnail.
 *
 * Framing finds the object, paints all else in one colour, and draws the object at one size in the
 * middle of a square. A change to its result needs a new version of each view descriptor. */
#include "descriptors/image/light.h"
#include "descriptors/image/mask.h"
#include "descriptors/image/pixels.h"

enum {
    LEAST_VIEW_SIDE = 8,
    DECODED_SIDE = 512,  /* the least shorter side of a reduced photo: allows for wide margins */
    WORKING_SIDE = 2048, /* the longer side of the largest mask */
    OBJECT_SIDE = 120,   /* leaves a margin, so that the whole outline makes an edge */
    OBJECT_BLUR = 2      /* gives small and large pictures of an object nearly the same edges */
};

/* A slate blue, which black, white and every grey stand out from. */
static const colour VIEW_BACKGROUND = {{32, 48, 80}};
static const colour THUMBNAIL_BACKGROUND = {{160, 160, 160}};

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

static status centre_object(image *picture, rectangle bounds)
{
    image view;
    TRY(image_create(&view, IMAGE_FRAME_SIDE, IMAGE_FRAME_SIDE, 3));
    for (size_t x = 0; x < view.width; x++)
        memcpy(view.pixels + 3 * x, VIEW_BACKGROUND.rgb, 3);
    for (size_t y = 1; y < view.height; y++)
        memcpy(image_row(&view, y), view.pixels, 3 * (size_t)view.width);
    rectangle place = rectangle_fit(bounds, OBJECT_SIDE);
    place.left = (view.width - place.width) / 2;
    place.top = (view.height - place.height) / 2;
    const status result = image_draw_blurred(&view, place, picture, bounds, OBJECT_BLUR);
    image_free(picture);
    *picture = view;
    return result;
}

/* Leaves the picture as RGB, at the size of the mask. */
static status find_object(mask *out, image *picture)
{
    const rectangle size = rectangle_shrink(image_bounds(picture), WORKING_SIDE);
    if (picture->channels == 4)
        TRY(mask_from_alpha(out, picture, size.width, size.height));
    TRY(flatten(picture, VIEW_BACKGROUND));
    TRY(image_resize(picture, size.width, size.height));
    if (out->area > 0)
        return STATUS_OK;
    mask_free(out);
    light_level(picture);
    TRY(mask_from_colours(out, picture));
    const uint32_t side = MAX(out->bounds.width, out->bounds.height);
    return mask_trim(out, (side + IMAGE_FRAME_SIDE - 1) / IMAGE_FRAME_SIDE);
}

static status frame_object(image *picture)
{
    mask object = {0};
    status result = find_object(&object, picture);
    if (result == STATUS_OK && object.area > 0) {
        const uint32_t top = object.bounds.top;
        pixel_kernels()->paint_unmarked(image_row(picture, top), mask_row(&object, top),
                                        (size_t)object.width * object.bounds.height,
                                        VIEW_BACKGROUND);
        result = centre_object(picture, object.bounds);
    } else if (result == STATUS_OK) {
        result = image_resize(picture, IMAGE_FRAME_SIDE, IMAGE_FRAME_SIDE);
    }
    mask_free(&object);
    return result;
}

static status keep_as_is(image *picture)
{
    TRY(flatten(picture, VIEW_BACKGROUND));
    return image_resize(picture, MAX(picture->width, LEAST_VIEW_SIDE),
                        MAX(picture->height, LEAST_VIEW_SIDE));
}

status image_make_view(image *picture, framing frame)
{
    const status result = frame == FRAMING_NONE ? keep_as_is(picture) : frame_object(picture);
    if (result != STATUS_OK)
        image_free(picture);
    return result;
}

/* An object that was cut out has a margin, and an uncut picture has none. */
bool image_view_is_cut_out(const image *view)
{
    for (size_t x = 0; x < view->width; x++)
        if (memcmp(view->pixels + 3 * x, VIEW_BACKGROUND.rgb, 3) != 0)
            return false;
    return true;
}

status image_decode_for_view(image *out, span file, framing frame)
{
    return image_decode(out, file, frame == FRAMING_NONE ? 0 : DECODED_SIDE);
}

status image_view_of_file(image *out, span file, framing frame)
{
    TRY(image_decode_for_view(out, file, frame));
    return image_make_view(out, frame);
}

status image_view_of_raster(image *out, const raster *source, framing frame)
{
    TRY(image_from_raster(out, source));
    return image_make_view(out, frame);
}

status image_thumbnail(buffer *out, span file, uint32_t side)
{
    if (side == 0)
        return FAIL(STATUS_INVALID, "a thumbnail is at least 1 pixel wide");
    image picture;
    TRY(image_decode(&picture, file, side));
    status result = flatten(&picture, THUMBNAIL_BACKGROUND);
    const rectangle size = rectangle_shrink(image_bounds(&picture), side);
    if (result == STATUS_OK)
        result = image_resize(&picture, size.width, size.height);
    if (result == STATUS_OK)
        result = image_encode_jpeg(out, &picture);
    image_free(&picture);
    return result;
}
