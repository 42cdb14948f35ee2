/* PNG and JPEG: every way of storing a picture, and files that are cut, corrupt or too large. Other
 * formats must be named. */
#include "tests/support/pictures.h"

#include <glob.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

enum { WIDTH = 37, HEIGHT = 23, GREYS = 16 };

static image decode_path(const char *path)
{
    buffer file = {0};
    image picture;
    assert_ok(buffer_read_file(&file, path, SIZE_MAX));
    /* The PNG twins of the JPEGs were made without regard to profiles. */
    for (uint8_t *tag; (tag = memmem(file.data, file.size, "ICC_PROFILE", 11));)
        *tag = 0;
    if (image_decode(&picture, buffer_span(&file), 0) != STATUS_OK)
        FAIL_TEST("%s: %s", path, error_message());
    buffer_free(&file);
    return picture;
}

/* ---- PNG ---- */

typedef struct {
    int type, depth, interlace;
} png_kind;

/* A patch of the 16 greys that fit in 4 bits, on white. */
static uint8_t grey_at(size_t x, size_t y)
{
    return x > 4 && x < 30 && y > 2 && y < 19 ? (x / 3 + y) % 12 : GREYS - 1;
}

static void append(png_structp png, png_bytep data, size_t size)
{
    buffer_put(png_get_io_ptr(png), data, size);
}

static png_structp start_png(buffer *out, png_infop *info, png_kind kind, uint32_t width,
                             uint32_t height)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    *info = png_create_info_struct(png);
    png_set_write_fn(png, out, append, NULL);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, *info, width, height, kind.depth, kind.type, kind.interlace, 0, 0);
    png_color palette[GREYS];
    for (size_t at = 0; at < GREYS; at++)
        palette[at] = (png_color){17 * at, 17 * at, 17 * at};
    if (kind.type == PNG_COLOR_TYPE_PALETTE)
        png_set_PLTE(png, *info, palette, GREYS);
    png_write_info(png, *info);
    return png;
}

static buffer make_png(png_kind kind)
{
    buffer file = {0};
    png_infop info;
    png_structp png = start_png(&file, &info, kind, WIDTH, HEIGHT);
    const size_t bytes = kind.depth == 16 ? 2 : 1, pixel = bytes * png_get_channels(png, info);
    const size_t step = kind.type == PNG_COLOR_TYPE_PALETTE || kind.depth == 4 ? 1 : 17;
    uint8_t rows[HEIGHT][WIDTH * 8], *starts[HEIGHT];
    for (size_t y = 0; y < HEIGHT; y++) {
        starts[y] = memset(rows[y], 255, sizeof rows[y]);
        for (size_t x = 0; x < WIDTH; x++)
            memset(rows[y] + x * pixel, (int)(step * grey_at(x, y)),
                   kind.type & PNG_COLOR_MASK_ALPHA ? pixel - bytes : pixel);
    }
    png_set_packing(png);
    png_write_image(png, starts);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return file;
}

static void assert_same_views(span file, const raster *pixels)
{
    for (framing frame = FRAMING_OBJECT; frame <= FRAMING_NONE; frame++) {
        image found, expected;
        assert_ok(image_view_of_file(&found, file, frame));
        assert_ok(image_view_of_raster(&expected, pixels, frame));
        assert_true(span_equal(pixels_of(&found), pixels_of(&expected)));
        image_free(&found);
        image_free(&expected);
    }
}

static void every_kind_of_png_gives_the_same_view(void **state)
{
    static const png_kind kinds[] = {
        {PNG_COLOR_TYPE_GRAY, 4, 0},    {PNG_COLOR_TYPE_GRAY, 8, 0}, {PNG_COLOR_TYPE_GRAY, 16, 0},
        {PNG_COLOR_TYPE_GA, 8, 0},      {PNG_COLOR_TYPE_GA, 16, 0},  {PNG_COLOR_TYPE_PALETTE, 4, 0},
        {PNG_COLOR_TYPE_PALETTE, 8, 0}, {PNG_COLOR_TYPE_RGB, 8, 0},  {PNG_COLOR_TYPE_RGB, 16, 0},
        {PNG_COLOR_TYPE_RGBA, 8, 0},    {PNG_COLOR_TYPE_RGBA, 16, 0}};
    uint8_t greys[HEIGHT][WIDTH + 5];
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            greys[y][x] = 17 * grey_at(x, y);
    for (size_t at = 0; at < 2 * COUNT_OF(kinds); at++) {
        png_kind kind = kinds[at / 2];
        kind.interlace = at % 2 ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE;
        buffer file = make_png(kind);
        assert_same_views(buffer_span(&file),
                          &(raster){greys[0], WIDTH, HEIGHT, 1, sizeof greys[0]});
        buffer_free(&file);
    }
}

static void png_encoding_is_lossless_and_appends(void **state)
{
    uint64_t seed = 1;
    for (uint32_t channels = 3; channels <= 4; channels++) {
        image picture, decoded;
        assert_ok(image_create(&picture, WIDTH, HEIGHT, channels));
        for (size_t at = 0; at < pixels_of(&picture).size; at++)
            picture.pixels[at] = random_below(&seed, 256);
        buffer file = {0};
        buffer_put_u8(&file, 7);
        assert_ok(image_encode_png(&file, &picture));
        assert_ok(image_decode(&decoded, (span){file.data + 1, file.size - 1}, 0));
        assert_true(span_equal(pixels_of(&picture), pixels_of(&decoded)));
        buffer_free(&file);
        image_free(&decoded);
        image_free(&picture);
    }
}

/* ---- JPEG ---- */

static buffer make_jpeg(uint32_t width, uint32_t height)
{
    image picture = make_ramps(width, height);
    buffer file = {0};
    assert_ok(image_encode_jpeg(&file, &picture));
    image_free(&picture);
    return file;
}

static void all_exif_orientations_come_out_upright(void **state)
{
    buffer plain = make_jpeg(WIDTH, HEIGHT);
    for (uint8_t orientation = 0; orientation <= 8; orientation++) {
        const span exif = exif_with_orientation(orientation);
        buffer file = {0};
        buffer_put(&file, (uint8_t[]){0xff, 0xd8, 0xff, 0xe1, 0, exif.size + 2}, 6);
        buffer_put(&file, exif.data, exif.size);
        buffer_put(&file, plain.data + 2, plain.size - 2);
        assert_oriented(buffer_span(&file), WIDTH, HEIGHT, orientation);
        buffer_free(&file);
    }
    buffer_free(&plain);
}

static void a_large_jpeg_is_decoded_at_reduced_scale(void **state)
{
    static const uint32_t cases[][2] = {{0, 480}, {241, 480}, {240, 240}, {100, 120}, {1, 60}};
    buffer file = make_jpeg(640, 480);
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        image picture, expected = make_ramps(cases[at][1] * 4 / 3, cases[at][1]);
        assert_ok(image_decode(&picture, buffer_span(&file), cases[at][0]));
        assert_true(mean_difference(&picture, &expected) < 2);
        image_free(&expected);
        image_free(&picture);
    }
    buffer_free(&file);
}

static void a_thumbnail_fits_and_is_never_enlarged(void **state)
{
    static const uint32_t cases[][3] = {{100, 100, 25}, {1, 1, 1}, {999, 400, 100}};
    buffer file = make_jpeg(400, 100);
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        buffer small = {0};
        image picture;
        assert_ok(image_thumbnail(&small, buffer_span(&file), cases[at][0]));
        assert_ok(image_decode(&picture, buffer_span(&small), 0));
        assert_int_equal(picture.width, cases[at][1]);
        assert_int_equal(picture.height, cases[at][2]);
        image_free(&picture);
        buffer_free(&small);
    }
    buffer_free(&file);
}

/* ---- Bad input ---- */

typedef enum { BASELINE, RESTARTS, PROGRESSIVE, SCAN_EACH, ARITHMETIC, JPEG_KINDS } jpeg_kind;

/* Ramps with noise, so that every block has detail to lose. */
static buffer make_noisy_jpeg(jpeg_kind kind, uint32_t width, uint32_t height)
{
    static const jpeg_scan_info scans[] = {
        {1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}};
    image picture = make_ramps(width, height);
    uint64_t seed = 3;
    for (size_t at = 0; at < pixels_of(&picture).size; at++)
        picture.pixels[at] = picture.pixels[at] * 3 / 4 + random_below(&seed, 64);
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&(struct jpeg_error_mgr){0})};
    jpeg_create_compress(&codec);
    buffer file = {0};
    jpeg_mem_dest(&codec, &file.data, &file.size);
    codec.image_width = width, codec.image_height = height;
    codec.input_components = 3, codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    codec.restart_in_rows = kind == RESTARTS;
    codec.arith_code = kind == ARITHMETIC;
    if (kind == PROGRESSIVE)
        jpeg_simple_progression(&codec);
    if (kind == SCAN_EACH)
        codec.scan_info = scans, codec.num_scans = COUNT_OF(scans);
    jpeg_start_compress(&codec, TRUE);
    for (size_t y = 0; y < height; y++)
        jpeg_write_scanlines(&codec, &(JSAMPROW){image_row(&picture, y)}, 1);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    image_free(&picture);
    file.capacity = file.size;
    return file;
}

static void a_file_that_lacks_any_of_its_pixels_is_an_error(void **state)
{
    for (jpeg_kind kind = BASELINE; kind <= JPEG_KINDS; kind++) {
        const bool png = kind == JPEG_KINDS;
        buffer file = png ? make_png((png_kind){PNG_COLOR_TYPE_RGB, 8, 0})
                          : make_noisy_jpeg(kind, WIDTH, HEIGHT);
        for (size_t size = 4; size < file.size - (png ? 0 : 2); size++)
            assert_picture_refused((span){file.data, size}, STATUS_BAD_INPUT, "cut short");
        buffer_free(&file);
    }
}

/* The file without its last `dropped` bytes, and then the trailer. */
static void assert_same_with_ending(span file, size_t dropped, span trailer)
{
    image expected;
    assert_ok(image_decode(&expected, file, 0));
    buffer changed = {0};
    buffer_put(&changed, file.data, file.size - dropped);
    buffer_put(&changed, trailer.data, trailer.size);
    assert_decodes_to(buffer_span(&changed), &expected, 0);
    buffer_free(&changed);
    image_free(&expected);
}

static void a_jpeg_with_all_its_pixels_is_read_however_it_ends(void **state)
{
#define BYTES(text) ((span){(const uint8_t *)(text), sizeof(text) - 1})
    const span video = BYTES("\0\0\0\030ftypmp42 of a motion photo \xff\x77\x01\x02\xff\xd9");
    const span facts = BYTES("\0\0\1\x0a\x0e\0\0\0Image_UTC_Data1500000000000SEFH\x18\0\0\0SEFT");
    const span padding = BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xff\xd9");
    buffer gain_map = make_jpeg(16, 16);
    const span trailers[] = {{0}, video, facts, padding, buffer_span(&gain_map)};
    for (jpeg_kind kind = BASELINE; kind < ARITHMETIC; kind++) {
        buffer file = make_noisy_jpeg(kind, WIDTH, HEIGHT);
        assert_same_with_ending(buffer_span(&file), 1, (span){0});
        for (size_t at = 0; at < COUNT_OF(trailers); at++) {
            assert_same_with_ending(buffer_span(&file), 0, trailers[at]);
            assert_same_with_ending(buffer_span(&file), 2, trailers[at]);
        }
        buffer_free(&file);
    }
    buffer_free(&gain_map);
}

/* JPEG has no checksum, so damage after which the count of blocks comes out right stays unseen. */
static void a_jpeg_that_decodes_out_of_step_is_refused(void **state)
{
    for (jpeg_kind kind = BASELINE; kind < ARITHMETIC; kind++) {
        buffer file = make_noisy_jpeg(kind, 256, 256);
        uint8_t saved[512];
        uint64_t seed = 5;
        size_t accepted = 0;
        for (size_t trial = 0; trial < 50; trial++) {
            uint8_t *const place = file.data + 700 + random_below(&seed, file.size - 1300);
            memcpy(saved, place, sizeof saved);
            for (size_t at = 0; at < sizeof saved; at++)
                place[at] = trial % 2 ? random_below(&seed, 255) : 0;
            image picture;
            accepted += image_decode(&picture, buffer_span(&file), 0) == STATUS_OK;
            image_free(&picture);
            memcpy(place, saved, sizeof saved);
        }
        assert_in_range(accepted, 0, kind == PROGRESSIVE ? 8 : 1);
        buffer_free(&file);
    }
}

static void missing_or_changed_pixel_data_is_an_error(void **state)
{
    buffer png = make_png((png_kind){PNG_COLOR_TYPE_RGB, 8, 0}), jpeg = make_jpeg(200, 200);
    png.data[png.size / 2] ^= 1;
    assert_picture_refused(buffer_span(&png), STATUS_BAD_INPUT, "damaged");
    jpeg.size -= 200;
    buffer_put(&jpeg, "\xff\xd9", 2);
    assert_picture_refused(buffer_span(&jpeg), STATUS_BAD_INPUT, "damaged");
    buffer_free(&png);
    buffer_free(&jpeg);
}

static void assert_png_claim_refused(uint32_t width, uint32_t height, status code,
                                     const char *words)
{
    buffer file = {0};
    png_infop info;
    png_structp png =
        start_png(&file, &info, (png_kind){PNG_COLOR_TYPE_RGBA, 16, 1}, width, height);
    png_write_chunk(png, (png_const_bytep) "IDAT", (png_const_bytep) "nonsense", 8);
    png_destroy_write_struct(&png, &info);
    assert_picture_refused(buffer_span(&file), code, words);
    buffer_free(&file);
}

static void a_small_file_that_claims_a_huge_picture_is_refused(void **state)
{
    assert_png_claim_refused(100000, 100000, STATUS_LIMIT, "100000 x 100000");
    assert_png_claim_refused(IMAGE_MAX_PIXELS / 2, 1, STATUS_BAD_INPUT, "cut short");

    buffer jpeg = make_jpeg(WIDTH, HEIGHT);
    uint8_t *const frame_header = memmem(jpeg.data, jpeg.size, "\xff\xc0", 2);
    assert_non_null(frame_header);
    memset(frame_header + 5, 0xea, 4);
    assert_picture_refused(buffer_span(&jpeg), STATUS_LIMIT, "60138 x 60138");
    buffer_free(&jpeg);
}

static void other_formats_are_named(void **state)
{
    static const char cases[][2][64] = {
        {"GIF89a", "GIF"},
        {"\xff\x0a", "JPEG XL"},
        {"%PDF-1.7", "PDF"},
        {"<?xml version='1.0'?><svg>", "SVG"},
        {"<!DOCTYPE html><html>", "web page"},
        {"PK\3\4", "ZIP archive"},
        {"LASF", "point cloud"},
        {"\0\0\0\030ftypmp42", "MP4 video"},
        {"\0\0\0\024ftypqt  ", "QuickTime video"},
        {"\0\0\0\030ftypcrx ", "raw camera"},
        {"II*\0\x10\0\0\0CR\2", "raw camera"},
        /* A DNG, and a preview that points to further directories, as in NEF and ARW. */
        {"II*\0\x08\0\0\0\1\0\x12\xc6\1\0\4\0\0\0\1\4", "raw camera"},
        {"MM\0*\0\0\0\x08\0\2\0\xfe\0\4\0\0\0\1\0\0\0\1\1\x4a\0\4\0\0\0\1", "raw camera"}};
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        assert_picture_refused((span){(const uint8_t *)cases[at][0], 64}, STATUS_UNSUPPORTED,
                               cases[at][1]);
    assert_picture_refused((span){(const uint8_t *)"BMW parts, a list in text", 25},
                           STATUS_BAD_INPUT, "not a PNG, JPEG");
    assert_picture_refused((span){0}, STATUS_BAD_INPUT, "empty");
}

static void impossible_rasters_are_refused(void **state)
{
    image picture;
    const uint8_t pixels[16] = {0};
    assert_fails(image_from_raster(&picture, &(raster){pixels, 0, 1, 3, 0}), STATUS_INVALID,
                 "no pixels");
    assert_fails(image_from_raster(&picture, &(raster){pixels, 1, 1, 5, 0}), STATUS_INVALID,
                 "channels");
    assert_fails(image_from_raster(&picture, &(raster){pixels, 2, 2, 3, 5}), STATUS_INVALID,
                 "stride");
    assert_fails(image_from_raster(&picture, &(raster){pixels, 1 << 15, 1 << 15, 1, 0}),
                 STATUS_LIMIT, "limit");
}

/* ---- Files from other programs ---- */

static void for_each_shared(const char *pattern, void (*check)(const char *path))
{
    char full[4096];
    snprintf(full, sizeof full, "%s/%s", shared_path("data/formats"), pattern);
    glob_t found;
    assert_int_equal(glob(full, GLOB_BRACE, NULL, &found), 0);
    for (size_t at = 0; at < found.gl_pathc; at++)
        check(found.gl_pathv[at]);
    globfree(&found);
}

static void assert_alike(const char *path, const char *other_path, double tolerance)
{
    image picture = decode_path(path), other = decode_path(other_path);
    const double difference = mean_difference(&picture, &other);
    if (difference > tolerance)
        FAIL_TEST("%s differs from %s by %.2f", path, other_path, difference);
    image_free(&picture);
    image_free(&other);
}

static void has_views(const char *path)
{
    image picture = decode_path(path);
    buffer file = {0};
    assert_ok(image_encode_png(&file, &picture));
    assert_same_views(buffer_span(&file), &(raster){picture.pixels, picture.width, picture.height,
                                                    picture.channels, 0});
    buffer_free(&file);
    image_free(&picture);
}

/* In PngSuite the fourth letter of a name tells whether the file is interlaced. */
static void equals_its_plain_twin(const char *path)
{
    char twin[4096];
    snprintf(twin, sizeof twin, "%s", path);
    strrchr(twin, '/')[4] = 'n';
    assert_alike(path, twin, 0);
}

static void looks_like_its_png(const char *path)
{
    char twin[4096];
    snprintf(twin, sizeof twin, "%.*spng", (int)strlen(path) - 3, path);
    assert_alike(path, twin, 1);
}

static void looks_like_the_upright_photo(const char *path)
{
    assert_alike(path, shared_path("data/formats/jpeg-orientation/Landscape_1.jpg"), 5);
}

static void files_from_other_programs_give_the_right_pixels(void **state)
{
    for_each_shared("png/*.png", has_views);
    for_each_shared("png/{bas,s[0-9][0-9]}i*.png", equals_its_plain_twin);
    for_each_shared("jpeg/{,*/}*.jpg", looks_like_its_png);
    for_each_shared("jpeg-orientation/*.jpg", looks_like_the_upright_photo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_png_gives_the_same_view),
        cmocka_unit_test(png_encoding_is_lossless_and_appends),
        cmocka_unit_test(all_exif_orientations_come_out_upright),
        cmocka_unit_test(a_large_jpeg_is_decoded_at_reduced_scale),
        cmocka_unit_test(a_thumbnail_fits_and_is_never_enlarged),
        cmocka_unit_test(a_file_that_lacks_any_of_its_pixels_is_an_error),
        cmocka_unit_test(a_jpeg_with_all_its_pixels_is_read_however_it_ends),
        cmocka_unit_test(a_jpeg_that_decodes_out_of_step_is_refused),
        cmocka_unit_test(missing_or_changed_pixel_data_is_an_error),
        cmocka_unit_test(a_small_file_that_claims_a_huge_picture_is_refused),
        cmocka_unit_test(other_formats_are_named),
        cmocka_unit_test(impossible_rasters_are_refused),
        cmocka_unit_test(files_from_other_programs_give_the_right_pixels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
