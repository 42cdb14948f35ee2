/* Drawing the catalogue's objects: from a seed and an index to pixels. */
#include "tests/bench/catalogue/catalogue.h"

#include "base/parallel.h"
#include "base/random.h"
#include "descriptors/image/image.h"
#include "tests/bench/catalogue/recolour.h"

#include <math.h>

enum {
    SIDE = PHOTO_SIDE,
    HALF = SIDE / 2,
    BACKDROP_MOST = 40,    /* a pixel with no channel above this is backdrop, and is not pasted */
    CANVAS_ROW = SIDE + 16 /* not a power of two, so that a column does not crowd one cache set */
};

static const uint32_t opaque = 0xff000000U;

static struct photo {
    uint32_t whole[SIDE][SIDE], half[HALF][HALF];
} * photos;

static void reduce(struct photo *photo)
{
    for (uint32_t y = 0; y < HALF; y++) {
        for (uint32_t x = 0; x < HALF; x++) {
            for (uint32_t shift = 0; shift < 24; shift += 8) {
                uint32_t sum = 2;
                for (uint32_t i = 0; i < 4; i++)
                    sum += photo->whole[2 * y + i / 2][2 * x + i % 2] >> shift & 0xff;
                photo->half[y][x] |= sum / 4 << shift | (sum / 4 > BACKDROP_MOST ? opaque : 0);
            }
        }
    }
}

static status load_photo(void *context, size_t index, uint32_t worker)
{
    (void)context, (void)worker;
    const file_path path = photo_path(index / PHOTO_VIEWS, index % PHOTO_VIEWS);
    buffer file = {0};
    image picture;
    if (buffer_read_file(&file, path.text, PVDB_MAX_FILE) != STATUS_OK ||
        image_decode(&picture, buffer_span(&file), 0) != STATUS_OK)
        errx(1, "%s: %s", path.text, error_message());
    if (picture.width != SIDE || picture.height != SIDE)
        errx(1, "%s: expected %d by %d pixels", path.text, SIDE, SIDE);
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
        photos[index].whole[i / SIDE][i % SIDE] =
            load_u32(picture.pixels + i * picture.channels) | opaque;
    reduce(&photos[index]);
    image_free(&picture);
    buffer_free(&file);
    return STATUS_OK;
}

void catalogue_load_photos(void)
{
    if (photos)
        return;
    photos_folder();
    photos = allocate((size_t)PHOTO_OBJECTS * PHOTO_VIEWS, sizeof *photos);
    MUST(parallel_for((size_t)PHOTO_OBJECTS * PHOTO_VIEWS, parallel_threads(0), load_photo, NULL));
}

/* One photographed thing, from some starting angle and in new colours. */
typedef struct {
    uint32_t object, start;
    colour_matrix colours;
} layer;

/* Hue turns about the grey axis, and saturation scales the distance from it. */
static layer pick_layer(uint64_t *random)
{
    layer picked;
    picked.object = random_below(random, PHOTO_OBJECTS);
    picked.start = random_below(random, PHOTO_VIEWS);
    const double hue = random_between(random, 0, 2 * M_PI);
    const double saturation = random_between(random, 0.5, 1.3);
    const double gain = random_between(random, 0.7, 1.3);
    for (int32_t row = 0; row < 3; row++) {
        for (int32_t column = 0; column < 3; column++) {
            const double chroma = 2 * cos(hue + 2 * M_PI / 3 * (column - row));
            picked.colours.of[row][column] =
                (int32_t)lround(MATRIX_ONE * gain * (1 + saturation * chroma) / 3);
        }
    }
    return picked;
}

static const struct photo *layer_photo(const layer *from, uint32_t step)
{
    return &photos[from->object * PHOTO_VIEWS + (from->start + step) % PHOTO_VIEWS];
}

/* Each store's fourth byte is overwritten by the next. */
static void pack_turned(uint8_t *out, const uint32_t *canvas, uint32_t quarters)
{
    enum { LAST = SIDE - 1, ROW = CANVAS_ROW };
    static const struct {
        ptrdiff_t origin, across, down;
    } turns[4] = {
        {0, 1, ROW}, {LAST, ROW, -1}, {LAST * ROW + LAST, -1, -ROW}, {LAST * ROW, -ROW, 1}};
    const ptrdiff_t across = turns[quarters].across;
    for (ptrdiff_t y = 0; y < SIDE; y++) {
        const uint32_t *line = canvas + turns[quarters].origin + y * turns[quarters].down;
#pragma GCC unroll 8
        for (ptrdiff_t x = 0; x < SIDE; x++, out += 3)
            memcpy(out, &line[x * across], sizeof *line);
    }
}

void catalogue_draw(uint8_t *out, catalogue from, uint64_t index)
{
    uint64_t key = (uint64_t)from.seed << 40 | index;
    uint64_t random = random_next(&key);
    const layer base = pick_layer(&random), pasted = pick_layer(&random);
    const uint32_t left = random_below(&random, HALF + 1), top = random_below(&random, HALF + 1);
    const uint32_t quarters = random_below(&random, 4);

    uint32_t canvas[SIDE * CANVAS_ROW] = {0};
    for (uint32_t view = 0; view < from.views; view++) {
        const uint32_t step = view * PHOTO_VIEWS / from.views;
        for (uint32_t y = 0; y < SIDE; y++)
            recolour_kernels()->paint(&canvas[y * CANVAS_ROW], layer_photo(&base, step)->whole[y],
                                      SIDE, &base.colours);
        for (uint32_t y = 0; y < HALF; y++)
            recolour_kernels()->paint(&canvas[(top + y) * CANVAS_ROW + left],
                                      layer_photo(&pasted, step)->half[y], HALF, &pasted.colours);
        pack_turned(out + (size_t)view * VIEW_BYTES, canvas, quarters);
    }
}
