/* Serves learn.py. Reads pictures from standard input, each as a u32 width and height and its RGB
 * pixels. Answers each with a u32 count, that many times x, y, sigma and angle as floats (in pixels
 * and turns), and as many rows of RootSIFT values. */
#include "descriptors/keypoints/sift.h"

#include <stdio.h>

static status answer(const image *picture)
{
    static int16_t values[KEYPOINTS_OF_QUERY][SIFT_VALUES];
    sift_features *found;
    TRY(sift_extract(&found, picture, KEYPOINTS_OF_QUERY));
    sift_kernels()->describe(found->codes, values, &found->space, found->blobs, found->count);
    const float scale = (float)picture->width / (float)found->picture.width;
    fwrite(&found->count, sizeof found->count, 1, stdout);
    for (const blob *self = found->blobs; self < found->blobs + found->count; self++) {
        const float pixel = (float)(1 << self->octave);
        const float sigma = FIRST_SIGMA * power_of_two(self->level / OCTAVE_STEPS) * pixel;
        const float place[4] = {(self->x * pixel + 0.5F) * scale, (self->y * pixel + 0.5F) * scale,
                                sigma * scale, self->angle};
        fwrite(place, sizeof place, 1, stdout);
    }
    fwrite(values, sizeof *values, found->count, stdout);
    fflush(stdout);
    sift_free(found);
    return STATUS_OK;
}

int main(void)
{
    for (uint32_t sides[2]; fread(sides, sizeof sides, 1, stdin) == 1;) {
        image picture;
        if (image_create(&picture, sides[0], sides[1], 3) != STATUS_OK ||
            fread(picture.pixels, 3 * sides[0], sides[1], stdin) != sides[1] ||
            answer(&picture) != STATUS_OK)
            return 1;
        image_free(&picture);
    }
    return 0;
}
