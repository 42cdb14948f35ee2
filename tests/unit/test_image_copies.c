/* Confirming on pixels that two pictures are copies of one, and refusing what only looks alike. */
#include "descriptors/image/resample.h"
#include "index/copies/copies.h"
#include "tests/support/pictures.h"

#include <math.h>

enum { WIDTH = 240, HEIGHT = 180, DISCS = 90 };

/* How a scene of coloured discs on white is shown. */
typedef struct {
    uint32_t width, height;
    double zoom, degrees, shift;
    double parallax;   /* how far the nearest discs move against the farthest */
    uint32_t replaced; /* discs that are others */
    bool mirrored;
} camera;

static void paint_scene(uint8_t *rgb, const double discs[DISCS][6], double x, double y)
{
    double mixed[3] = {255, 255, 255};
    for (size_t at = 0; at < DISCS; at++) {
        const double dx = x - discs[at][0], dy = y - discs[at][1], reach = discs[at][2];
        if (fabs(dx) > reach || fabs(dy) > reach)
            continue;
        const double cover = fmin(fmax((reach - sqrt(dx * dx + dy * dy)) / 1.5, 0), 1);
        for (size_t channel = 0; channel < 3; channel++)
            mixed[channel] += cover * (discs[at][3 + channel] - mixed[channel]);
    }
    for (size_t channel = 0; channel < 3; channel++)
        rgb[channel] = (uint8_t)mixed[channel];
}

static image photograph(camera how)
{
    double discs[DISCS][6];
    for (uint32_t at = 0; at < DISCS; at++) {
        uint64_t seed = at + (at + how.replaced >= DISCS ? 1000 : 0);
        discs[at][0] = random_below(&seed, 200) - 100.0 + how.parallax * at / DISCS;
        discs[at][1] = random_below(&seed, 140) - 70.0;
        discs[at][2] = 4 + random_below(&seed, 12);
        for (size_t channel = 3; channel < 6; channel++)
            discs[at][channel] = random_below(&seed, 230);
    }
    image picture;
    assert_ok(
        image_create(&picture, how.width ? how.width : WIDTH, how.height ? how.height : HEIGHT, 3));
    const double zoom = how.zoom ? how.zoom : 1, angle = how.degrees * M_PI / 180;
    for (uint32_t row = 0; row < picture.height; row++)
        for (uint32_t column = 0; column < picture.width; column++) {
            const double x = (column + 0.5 - picture.width / 2.0) / zoom * (how.mirrored ? -1 : 1);
            const double y = (row + 0.5 - picture.height / 2.0) / zoom;
            paint_scene(image_row(&picture, row) + 3 * column, (const double(*)[6])discs,
                        x * cos(angle) - y * sin(angle) + how.shift,
                        x * sin(angle) + y * cos(angle));
        }
    return picture;
}

/* Saves the picture as JPEG on the way, and frees it. */
static copy_picture *prepared(image picture)
{
    buffer file = {0};
    assert_ok(image_encode_jpeg(&file, &picture));
    image_free(&picture);
    copy_picture *self;
    assert_ok(copy_picture_create(&self, buffer_span(&file)));
    buffer_free(&file);
    return self;
}

/* The answer must be the same either way round. */
static copy_verdict compared(image first, image second)
{
    copy_picture *const a = prepared(first), *const b = prepared(second);
    copy_verdict forth, back;
    assert_ok(copies_compare(&forth, a, b));
    assert_ok(copies_compare(&back, b, a));
    assert_int_equal(forth.same, back.same);
    copy_picture_free(a);
    copy_picture_free(b);
    return forth;
}

static copy_verdict against_original(image edited)
{
    return compared(photograph((camera){0}), edited);
}

static void resized_turned_mirrored_and_cropped_copies_are_found(void **state)
{
    static const camera edits[] = {{0},
                                   {.width = 120, .height = 90, .zoom = 0.5},
                                   {.width = 480, .height = 360, .zoom = 2},
                                   {.width = HEIGHT, .height = WIDTH, .degrees = 90},
                                   {.degrees = 180},
                                   {.mirrored = true},
                                   {.width = 140, .height = 110, .shift = 30},
                                   {.width = 150, .height = 110, .degrees = 12, .mirrored = true}};
    for (size_t at = 0; at < COUNT_OF(edits); at++) {
        const copy_verdict verdict = against_original(photograph(edits[at]));
        if (!verdict.same)
            FAIL_TEST("edit %zu is not found", at);
        assert_int_equal(verdict.mirrored, edits[at].mirrored);
        assert_int_equal(verdict.turned, edits[at].degrees != 0);
        assert_int_equal(verdict.shown[0] < 0.7F, edits[at].height == 110);
        assert_false(verdict.marked[0] || verdict.marked[1]);
        assert_float_equal(verdict.scale, edits[at].zoom ? edits[at].zoom : 1, 0.01);
    }
}

static void framed_stretched_and_watermarked_copies_are_found(void **state)
{
    image original = photograph((camera){0}), framed;
    assert_ok(image_create(&framed, 300, 400, 3));
    memset(framed.pixels, 0, pixels_of(&framed).size);
    assert_ok(image_draw(&framed, (rectangle){20, 90, WIDTH, HEIGHT}, &original,
                         image_bounds(&original)));
    assert_true(against_original(framed).framed[1]);
    assert_ok(image_resize(&original, 160, 160));
    assert_true(against_original(original).same);

    image marked = photograph((camera){0});
    for (size_t y = 80; y < 100; y++)
        for (size_t at = 3 * 60; at < 3 * 180; at++)
            if ((at / 3 + y / 2) % 9 < 4)
                image_row(&marked, y)[at] = 128 + image_row(&marked, y)[at] / 2;
    const copy_verdict verdict = against_original(marked);
    assert_true(verdict.same && verdict.marked[1]);
}

static void other_views_and_similar_things_are_no_copies(void **state)
{
    assert_false(against_original(photograph((camera){.parallax = 3})).same);
    assert_false(against_original(photograph((camera){.replaced = 6})).same);
    assert_false(against_original(photograph((camera){.width = 70, .height = 60})).same);
    assert_false(compared(photograph((camera){.width = 150, .shift = -35}),
                          photograph((camera){.width = 150, .shift = 35}))
                     .same);
    image recoloured = photograph((camera){0});
    for (size_t at = 0; at < pixels_of(&recoloured).size; at += 3)
        recoloured.pixels[at + 2] = recoloured.pixels[at];
    assert_false(against_original(recoloured).same);
}

static image dark_ellipse(double across, double down, size_t channel)
{
    image picture;
    assert_ok(image_create(&picture, 128, 128, 3));
    memset(picture.pixels, 8, pixels_of(&picture).size);
    for (uint32_t y = 0; y < 128; y++)
        for (uint32_t x = 0; x < 128; x++)
            if (hypot((x - 63.5) / across, (y - 63.5) / down) < 1)
                image_row(&picture, y)[3 * x + channel] = 32;
    return picture;
}

static void dark_and_empty_pictures_are_not_all_alike(void **state)
{
    assert_true(compared(dark_ellipse(50, 25, 1), dark_ellipse(50, 25, 1)).same);
    assert_false(compared(dark_ellipse(50, 25, 1), dark_ellipse(50, 25, 0)).same);
    assert_false(compared(dark_ellipse(50, 25, 1), dark_ellipse(50, 40, 1)).same);
    assert_false(compared(dark_ellipse(50, 25, 1), dark_ellipse(25, 50, 1)).same);
    assert_false(compared(dark_ellipse(0.1, 0.1, 1), dark_ellipse(3, 3, 1)).same);
    assert_false(compared(make_ramps(1, 1), make_ramps(2000, 1)).same);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resized_turned_mirrored_and_cropped_copies_are_found),
        cmocka_unit_test(framed_stretched_and_watermarked_copies_are_found),
        cmocka_unit_test(other_views_and_similar_things_are_no_copies),
        cmocka_unit_test(dark_and_empty_pictures_are_not_all_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
