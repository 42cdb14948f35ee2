/* From a picture to its described blobs. */
#include "descriptors/keypoints/sift.h"

#include "descriptors/image/pixels.h"

#include <stdlib.h>

enum {
    WORKING_SIDE = 640, /* the longer side of the picture in which blobs are looked for */
    MAX_ENLARGEMENT = 3 /* beyond which a small picture shows no more of them */
};

/* Catalogues show objects on white, so a cut-out matches its copy there. */
static const colour BACKGROUND = {{255, 255, 255}};

static status draw_working_picture(image *out, const image *picture)
{
    const uint64_t enlarged = (uint64_t)MAX(picture->width, picture->height) * MAX_ENLARGEMENT;
    const rectangle size =
        rectangle_fit(image_bounds(picture), (uint32_t)MIN(enlarged, WORKING_SIDE));
    TRY(image_create(out, size.width, size.height, 3));
    if (picture->channels == 3)
        return image_draw(out, size, picture, image_bounds(picture));
    image flat;
    TRY(image_create(&flat, picture->width, picture->height, 3));
    pixel_kernels()->flatten(flat.pixels, picture->pixels, (size_t)flat.width * flat.height,
                             BACKGROUND);
    const status result = image_draw(out, size, &flat, image_bounds(&flat));
    image_free(&flat);
    return result;
}

static status extract(sift_features *self, const image *picture, uint32_t most)
{
    TRY(draw_working_picture(&self->picture, picture));
    TRY(scale_space_create(&self->space, &self->picture));
    uint32_t found = most;
    TRY(scale_space_find_blobs(self->unoriented, &found, &self->space));
    self->count = sift_kernels()->orient(self->blobs, most, &self->space, self->unoriented, found);
    sift_kernels()->describe(self->codes, NULL, &self->space, self->blobs, self->count);
    return STATUS_OK;
}

status sift_extract(sift_features **out, const image *picture, uint32_t most)
{
    *out = calloc(1, sizeof **out);
    const status result = *out ? extract(*out, picture, most) : FAIL_MEMORY();
    if (result != STATUS_OK) {
        sift_free(*out);
        *out = NULL;
    }
    return result;
}

void sift_free(sift_features *self)
{
    if (!self)
        return;
    scale_space_free(&self->space);
    image_free(&self->picture);
    free(self);
}
