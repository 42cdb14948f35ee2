/* Framing, resampling, outlines and the descriptor `gradient`, on drawn shapes. */
#include "descriptors/gradient/gradient.h"
#include "descriptors/image/gradient.h"
#include "descriptors/image/light.h"
#include "descriptors/image/outline.h"
#include "descriptors/image/resample.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

enum { VIEW_BYTES = 3 * IMAGE_FRAME_SIDE * IMAGE_FRAME_SIDE };

/* A flower with `petals` lobes, or a disc if it has none, on a plain background. */
typedef struct {
    uint32_t width, height;
    double x, y, radius;
    uint8_t ink[4], paper[4];
    uint32_t petals;
    double turn, twist; /* a twist makes it differ from its mirror image */
    bool has_alpha;
} scene;

static const scene FLOWER = {160,        160, 80, 80, 70, {200, 40, 30, 255}, {255, 255, 255, 0},
                             .petals = 5};

static image draw(scene what)
{
    image picture;
    assert_ok(image_create(&picture, what.width, what.height, what.has_alpha ? 4 : 3));
    for (uint32_t y = 0; y < what.height; y++) {
        for (uint32_t x = 0; x < what.width; x++) {
            const double dx = x + 0.5 - what.x, dy = y + 0.5 - what.y;
            const double angle = atan2(dy, dx) + what.turn;
            const double reach =
                0.75 + 0.25 * cos(what.petals * angle + what.twist * (1 + cos(angle)));
            memcpy(image_row(&picture, y) + x * picture.channels,
                   hypot(dx, dy) < what.radius * reach ? what.ink : what.paper, picture.channels);
        }
    }
    return picture;
}

/* Frees the picture. */
static image view_of(image picture, framing frame)
{
    image view;
    const raster source = {picture.pixels, picture.width, picture.height, picture.channels, 0};
    assert_ok(image_view_of_raster(&view, &source, frame));
    image_free(&picture);
    return view;
}

static image framed(scene what)
{
    return view_of(draw(what), FRAMING_OBJECT);
}

/* The mean difference of two framed views' bytes. Frees them. */
static double difference(image a, image b)
{
    assert_int_equal(3 * a.width * a.height, VIEW_BYTES);
    assert_int_equal(3 * b.width * b.height, VIEW_BYTES);
    double total = 0;
    for (size_t at = 0; at < VIEW_BYTES; at++)
        total += abs(a.pixels[at] - b.pixels[at]);
    image_free(&a);
    image_free(&b);
    return total / VIEW_BYTES;
}

static image noise(uint64_t *seed, uint32_t width, uint32_t height, uint32_t channels)
{
    image picture;
    assert_ok(image_create(&picture, width, height, channels));
    for (size_t at = 0; at < (size_t)width * height * channels; at++)
        picture.pixels[at] = random_below(seed, 256);
    return picture;
}

static void margins_and_the_background_do_not_matter(void **state)
{
    static const uint8_t papers[][3] = {{0, 0, 0}, {128, 128, 128}, {0, 200, 0}, {240, 230, 205}};
    for (size_t at = 0; at < COUNT_OF(papers); at++) {
        scene moved = FLOWER;
        moved.width = 500, moved.height = 211, moved.x = 401, moved.y = 75;
        memcpy(moved.paper, papers[at], 3);
        assert_true(difference(framed(FLOWER), framed(moved)) == 0);
    }
}

static void resolution_hardly_matters(void **state)
{
    scene large = FLOWER, other = FLOWER;
    large.width = 2300, large.height = 700, large.x = large.y = 350, large.radius = 330;
    other.petals = 6;
    assert_true(difference(framed(FLOWER), framed(large)) < 2);
    assert_true(difference(framed(FLOWER), framed(other)) > 10);
}

static void specks_shade_and_a_corner_off_the_cloth_are_left_out(void **state)
{
    image photo = draw(FLOWER);
    uint64_t seed = 5;
    for (size_t at = 0; at < (size_t)photo.width * photo.height; at++) {
        uint8_t *const rgb = photo.pixels + 3 * at;
        const uint32_t light = at / photo.width / 2 + random_below(&seed, 6);
        if (rgb[2] == 255)
            memcpy(rgb, (uint8_t[]){30 + light, 40 + light, 120 + light}, 3);
    }
    memset(image_row(&photo, 4) + 300, 255, 18);
    for (size_t y = 0; y < 28; y++)
        memset(image_row(&photo, y), 0, 3 * 28);
    assert_true(difference(framed(FLOWER), view_of(photo, FRAMING_OBJECT)) == 0);
}

static void a_slope_of_light_is_a_plain_background(void **state)
{
    image photo = draw(FLOWER);
    for (size_t at = 0; at < (size_t)photo.width * photo.height; at++)
        if (photo.pixels[3 * at + 2] == 255)
            memset(photo.pixels + 3 * at, (int)(240 - at / photo.width / 4), 3);
    assert_true(difference(framed(FLOWER), view_of(photo, FRAMING_OBJECT)) == 0);
}

/* Takes away these shares of the light at the right and at the bottom; below 0, opposite them. */
static image faded(scene what, double across, double down)
{
    image photo = draw(what);
    for (size_t y = 0; y < photo.height; y++) {
        for (size_t x = 0; x < photo.width; x++) {
            const double light = 1 - across * ((double)x / photo.width - (across < 0)) -
                                 down * ((double)y / photo.height - (down < 0));
            uint8_t *const rgb = image_row(&photo, y) + 3 * x;
            for (size_t channel = 0; channel < 3; channel++)
                rgb[channel] = (uint8_t)lrint(rgb[channel] * light);
        }
    }
    return photo;
}

static void light_that_fades_across_paper_is_levelled(void **state)
{
    static const double fades[][2] = {{0.35, 0}, {0, -0.35}, {-0.2, 0.15}, {0.3, 0.3}};
    scene grey = FLOWER;
    grey.width = 240;
    memset(grey.ink, 170, 3);
    scene touching = grey;
    touching.x = 20;
    for (size_t at = 0; at < COUNT_OF(fades); at++) {
        const image clear = view_of(faded(grey, fades[at][0], fades[at][1]), FRAMING_OBJECT);
        const image cut = view_of(faded(touching, fades[at][0], fades[at][1]), FRAMING_OBJECT);
        assert_true(difference(framed(grey), clear) < 1);
        assert_true(difference(framed(touching), cut) < 1);
    }
}

/* Frees the picture. */
static bool is_levelled(image picture)
{
    const size_t size = 3 * (size_t)picture.width * picture.height;
    image before;
    assert_ok(image_create(&before, picture.width, picture.height, 3));
    memcpy(before.pixels, picture.pixels, size);
    light_level(&picture);
    const bool changed = memcmp(before.pixels, picture.pixels, size) != 0;
    image_free(&before);
    image_free(&picture);
    return changed;
}

static void only_a_steady_slope_on_paper_is_levelled(void **state)
{
    scene dark = FLOWER, blue = FLOWER;
    memset(dark.paper, 60, 3);
    memcpy(blue.paper, (uint8_t[]){90, 120, 230}, 3);
    image wall_and_table = draw(FLOWER);
    memset(wall_and_table.pixels, 170, 3 * (size_t)FLOWER.width * FLOWER.height / 2);
    uint64_t seed = 3;
    assert_true(is_levelled(faded(FLOWER, 0.35, 0)));
    assert_false(is_levelled(faded(FLOWER, 0.1, 0)));
    assert_false(is_levelled(faded(FLOWER, 0.9, 0)));
    assert_false(is_levelled(faded(dark, 0.35, 0)));
    assert_false(is_levelled(faded(blue, 0.35, 0)));
    assert_false(is_levelled(wall_and_table));
    assert_false(is_levelled(noise(&seed, 90, 70, 3)));
}

static void a_white_label_stays_on_a_white_background(void **state)
{
    image photo = draw(FLOWER);
    for (size_t y = 70; y < 90; y++)
        memset(image_row(&photo, y) + 3 * 70, 255, 60);
    image view = view_of(photo, FRAMING_OBJECT);
    assert_int_equal(image_row(&view, 64)[3 * 60 + 2], 255);
    image_free(&view);
}

static void black_and_white_objects_do_not_vanish(void **state)
{
    static const uint8_t cases[][3] = {{0, 255, false}, {255, 0, false}, {249, 255, false},
                                       {8, 0, false},   {0, 0, true},    {255, 255, true}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        scene what = FLOWER;
        what.width = 400;
        memset(what.ink, cases[at][0], 3);
        memset(what.paper, cases[at][1], 3);
        what.has_alpha = cases[at][2];
        image view = framed(what);
        const uint8_t *const middle = image_row(&view, 64) + 3 * 64;
        assert_memory_equal(middle, what.ink, 3);
        assert_true(abs(middle[1] - view.pixels[1]) >= 40);
        image_free(&view);
    }
}

static void colour_under_alpha_never_counts(void **state)
{
    for (framing frame = FRAMING_OBJECT; frame <= FRAMING_NONE; frame++) {
        for (uint32_t radius = 0; radius <= 105; radius += 35) {
            scene what = {128, 128, 64, 64, radius, {9, 99, 199, 200}, {0}, .has_alpha = true};
            const image over_black = view_of(draw(what), frame);
            memset(what.paper, 255, 3);
            assert_true(difference(over_black, view_of(draw(what), frame)) == 0);
        }
    }
}

static void a_busy_picture_is_scaled_whole_or_kept_as_it_is(void **state)
{
    for (framing frame = FRAMING_OBJECT; frame <= FRAMING_NONE; frame++) {
        const image view = view_of(noise(&(uint64_t){1}, 128, 128, 3), frame);
        assert_true(difference(view, noise(&(uint64_t){1}, 128, 128, 3)) == 0);
    }
}

static void tiny_and_thin_pictures_are_enlarged(void **state)
{
    static const uint32_t sizes[][2] = {{1, 1}, {2, 3}, {5000, 1}, {1, 5000}};
    for (size_t at = 0; at < 2 * COUNT_OF(sizes); at++) {
        const scene blank = {sizes[at / 2][0], sizes[at / 2][1], .paper = {1, 2, 250}};
        image view = view_of(draw(blank), at % 2 ? FRAMING_NONE : FRAMING_OBJECT);
        assert_int_equal(view.width, at % 2 ? MAX(blank.width, 8) : IMAGE_FRAME_SIDE);
        assert_int_equal(view.height, at % 2 ? MAX(blank.height, 8) : IMAGE_FRAME_SIDE);
        for (size_t pixel = 0; pixel < (size_t)view.width * view.height; pixel++)
            assert_memory_equal(view.pixels + 3 * pixel, blank.paper, 3);
        image_free(&view);
    }
}

/* The share of source pixel `from` in output pixel `to`, with the ends of the source repeated. */
static double overlap(uint32_t from, uint32_t length, uint32_t to, uint32_t count)
{
    const double scale = (double)length / count, window = fmax(scale, 1);
    const double start = (to + 0.5) * scale - window / 2;
    const double low = from ? from : -HUGE_VAL, high = from + 1 < length ? from + 1 : HUGE_VAL;
    return fmax(0, fmin(start + window, high) - fmax(start, low)) / window;
}

static void resizing_equals_the_mean_over_each_window(void **state)
{
    uint64_t seed = 3;
    for (size_t round = 0; round < 30; round++) {
        image source = noise(&seed, 1 + random_below(&seed, 50), 1 + random_below(&seed, 12), 3),
              target;
        assert_ok(
            image_create(&target, 1 + random_below(&seed, 40), 1 + random_below(&seed, 12), 3));
        assert_ok(image_draw(&target, image_bounds(&target), &source, image_bounds(&source)));
        for (uint32_t to = 0; to < target.width * target.height; to++) {
            double expected = 0;
            for (uint32_t y = 0; y < source.height; y++)
                for (uint32_t x = 0; x < source.width; x++)
                    expected += image_row(&source, y)[3 * x + round % 3] *
                                overlap(x, source.width, to % target.width, target.width) *
                                overlap(y, source.height, to / target.width, target.height);
            assert_true(fabs(target.pixels[3 * to + round % 3] - expected) < 3);
        }
        image_free(&source);
        image_free(&target);
    }
}

/* Noise in a random part of a blank picture, with holes and stray pixels all over it. */
static image ragged(uint64_t seed)
{
    const uint32_t width = 1 + random_below(&seed, 300), height = 1 + random_below(&seed, 200);
    image picture = noise(&seed, width, height, 3 + random_below(&seed, 2));
    const uint32_t left = random_below(&seed, width), top = random_below(&seed, height),
                   density = random_below(&seed, 100);
    for (uint32_t at = 0; at < width * height; at++)
        if (random_below(&seed, 100) >= (at % width >= left && at / width >= top ? density : 2))
            memset(picture.pixels + at * picture.channels, 0, picture.channels);
    return picture;
}

static void every_kernel_level_gives_the_same_view_and_gradient(void **state)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        uint8_t pixels[SIMD_LEVEL_COUNT][VIEW_BYTES], stored[SIMD_LEVEL_COUNT][GRADIENT_VALUES];
        FOR_EACH_SIMD_LEVEL (level) {
            image view = view_of(ragged(seed), FRAMING_OBJECT);
            memcpy(pixels[level], view.pixels, VIEW_BYTES);
            assert_ok(gradient_descriptor.view->extract(stored[level], &view));
            assert_memory_equal(pixels[level], pixels[0], VIEW_BYTES);
            assert_memory_equal(stored[level], stored[0], GRADIENT_VALUES);
            image_free(&view);
        }
    }
}

/* Frees the view. */
static outline outline_of(image view)
{
    outline traced;
    assert_ok(outline_trace(&traced, &view));
    image_free(&view);
    return traced;
}

static void an_outline_has_a_maximum_for_each_hollow(void **state)
{
    static const uint32_t petals[] = {0, 3, 4, 5, 8};
    for (size_t at = 0; at < COUNT_OF(petals); at++) {
        scene what = FLOWER;
        what.petals = petals[at];
        assert_int_equal(outline_of(framed(what)).count, petals[at]);
    }
}

static void outlines_match_when_turned_or_mirrored(void **state)
{
    scene what = FLOWER;
    what.petals = 4, what.twist = 1.5;
    const outline original = outline_of(framed(what));
    what.turn = 2;
    const outline turned = outline_of(framed(what));
    what.twist = -what.twist;
    const outline mirrored = outline_of(framed(what)), other = outline_of(framed(FLOWER));
    const uint32_t far = outline_distance(&original, &other);
    assert_true(4 * outline_distance(&original, &turned) < far);
    assert_true(4 * outline_distance(&original, &mirrored) < far);
}

static void the_outline_distance_is_symmetric(void **state)
{
    outline previous = {0};
    for (uint64_t seed = 0; seed < 40; seed++) {
        const outline next =
            outline_of(view_of(ragged(seed), seed % 2 ? FRAMING_NONE : FRAMING_OBJECT));
        assert_int_equal(outline_distance(&next, &next), 0);
        assert_int_equal(outline_distance(&previous, &next), outline_distance(&next, &previous));
        previous = next;
    }
}

typedef struct {
    _Alignas(PROBE_ALIGNMENT) uint8_t bytes[GRADIENT_VALUES];
} histograms;

static uint32_t gradient_distance(histograms a, histograms b)
{
    histograms probe;
    uint32_t distance;
    gradient_descriptor.prepare(probe.bytes, b.bytes);
    gradient_descriptor.view->distances(&distance, a.bytes, probe.bytes, sizeof probe, 1);
    return distance;
}

static histograms gradient_of(scene what)
{
    histograms found;
    image picture = draw(what);
    assert_ok(gradient_descriptor.view->extract(found.bytes, &picture));
    image_free(&picture);
    return found;
}

static void gradient_follows_shape_and_not_colour(void **state)
{
    scene green = FLOWER, other = FLOWER;
    memcpy(green.ink, (uint8_t[]){0, 220, 90}, 3);
    other.petals = 4;
    const histograms red = gradient_of(FLOWER);
    assert_true(10 * gradient_distance(red, gradient_of(green)) <
                gradient_distance(red, gradient_of(other)));
}

static void check_gradient_sketch(sketch_tier tier)
{
    const view_methods *const methods = gradient_descriptor.view;
    const sketch_form *const form = methods->sketch_forms[tier];
    uint64_t seed = 9;
    int64_t closest = INT64_MAX;
    for (size_t round = 0; round < 400; round++) {
        /* In odd rounds all differences have one sign, so the slack alone keeps the bound safe. */
        histograms a, b, sketch_a, sketch_b;
        int64_t expected = 0, bound = -(int64_t)form->slack;
        for (size_t at = 0; at < GRADIENT_VALUES; at++) {
            a.bytes[at] = random_below(&seed, 256);
            b.bytes[at] = random_below(&seed, round % 2 ? a.bytes[at] + 1 : 256);
            expected += abs(a.bytes[at] - b.bytes[at]);
        }
        methods->sketch(sketch_a.bytes, a.bytes, tier);
        methods->sketch(sketch_b.bytes, b.bytes, tier);
        for (size_t at = 0; at < form->words * WORD_BYTES; at++)
            bound += form->gains[at / WORD_BYTES] * abs(sketch_a.bytes[at] - sketch_b.bytes[at]);
        FOR_EACH_SIMD_LEVEL (level)
            assert_int_equal(gradient_distance(a, b), expected);
        closest = MIN(closest, expected - bound);
    }
    assert_in_range(closest, 0, form->slack);
}

static void the_gradient_sketch_is_a_tight_lower_bound(void **state)
{
    check_gradient_sketch(COARSE);
    check_gradient_sketch(FINE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(margins_and_the_background_do_not_matter),
        cmocka_unit_test(resolution_hardly_matters),
        cmocka_unit_test(specks_shade_and_a_corner_off_the_cloth_are_left_out),
        cmocka_unit_test(a_slope_of_light_is_a_plain_background),
        cmocka_unit_test(light_that_fades_across_paper_is_levelled),
        cmocka_unit_test(only_a_steady_slope_on_paper_is_levelled),
        cmocka_unit_test(a_white_label_stays_on_a_white_background),
        cmocka_unit_test(black_and_white_objects_do_not_vanish),
        cmocka_unit_test(colour_under_alpha_never_counts),
        cmocka_unit_test(a_busy_picture_is_scaled_whole_or_kept_as_it_is),
        cmocka_unit_test(tiny_and_thin_pictures_are_enlarged),
        cmocka_unit_test(resizing_equals_the_mean_over_each_window),
        cmocka_unit_test(every_kernel_level_gives_the_same_view_and_gradient),
        cmocka_unit_test(an_outline_has_a_maximum_for_each_hollow),
        cmocka_unit_test(outlines_match_when_turned_or_mirrored),
        cmocka_unit_test(the_outline_distance_is_symmetric),
        cmocka_unit_test(gradient_follows_shape_and_not_colour),
        cmocka_unit_test(the_gradient_sketch_is_a_tight_lower_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
