/* Finds an object by its edges, so that the gradient of a studio backdrop counts as empty. */
#include "descriptors/model/framing.h"

#include "descriptors/model/squeeze.h"

#include <math.h>
#include <stdlib.h>

enum {
    GRID = 160,         /* edges are looked for at this size, where noise and dithering are gone */
    EDGE_CONTRAST = 15, /* of 255, in any channel */
    MOST_OBLONG = 4,    /* a square around part of a longer strip would be mostly padding */
    PALE = 235,         /* an object that is lighter than this would vanish on white */
    UNDER_PALE = 160
};

static bool differ(const uint8_t *a, const uint8_t *b)
{
    return MAX(abs(a[0] - b[0]), MAX(abs(a[1] - b[1]), abs(a[2] - b[2]))) > EDGE_CONTRAST;
}

/* The square around the edges of `small`, in the pixels of the `whole` picture. That is returned
 * instead if there are no edges, or any on the border. */
static region find_object(const image *small, region whole)
{
    uint32_t left = GRID, right = 0, top = GRID, bottom = 0;
    for (uint32_t y = 0; y + 1 < GRID; y++) {
        const uint8_t *at = image_row(small, y), *below = image_row(small, y + 1);
        for (uint32_t x = 0; x + 1 < GRID; x++, at += 3, below += 3) {
            if (!differ(at, at + 3) && !differ(at, below))
                continue;
            left = MIN(left, x + 1);
            right = MAX(right, x + 1);
            top = MIN(top, y + 1);
            bottom = y + 1;
        }
    }
    if (left >= right || MIN(left, top) == 1 || MAX(right, bottom) == GRID - 1)
        return whole;
    const double across = (double)whole.width / GRID, down = (double)whole.height / GRID;
    const double side = ceil(MAX((right - left) * across, (bottom - top) * down) / OBJECT_FILL);
    return (region){lround(((left + right) * across - side) / 2),
                    lround(((top + bottom) * down - side) / 2), (uint32_t)side, (uint32_t)side};
}

/* The grey level to put under what is transparent. */
static uint8_t background_of(const image *picture)
{
    const size_t pixels = picture->channels == 4 ? (size_t)picture->width * picture->height : 0;
    uint64_t lightness = 0, cover = 0;
    for (const uint8_t *at = picture->pixels; at < picture->pixels + 4 * pixels; at += 4) {
        lightness += (uint64_t)at[3] * MIN(at[0], MIN(at[1], at[2]));
        cover += at[3];
    }
    return lightness > PALE * cover ? UNDER_PALE : UINT8_MAX;
}

status picture_frame(image *out, uint32_t side, const image *picture, framing frame)
{
    const uint8_t under = background_of(picture);
    region part = region_of(picture);
    if (frame == FRAMING_OBJECT &&
        MAX(part.width, part.height) <= MOST_OBLONG * MIN(part.width, part.height)) {
        image small;
        TRY(picture_squeeze(&small, GRID, picture, part, under));
        part = find_object(&small, part);
        image_free(&small);
    }
    return picture_squeeze(out, side, picture, part, under);
}
