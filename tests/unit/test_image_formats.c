/* HEIC, AVIF, WebP, TIFF and BMP, and colour profiles in every format. Each file is written here by
 * its format's own library, or byte by byte. */
#include "tests/support/pictures.h"

#include <lcms2.h>
#include <libheif/heif.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <tiffio.h>
#include <webp/encode.h>
#include <webp/mux.h>

enum { WIDTH = 74, HEIGHT = 66 };

/* What a file is to hold, besides the pixels. */
typedef struct {
    span profile;
    uint8_t orientation, primaries, transfer;
    uint32_t bits;
} extras;

static void check_and_free(buffer file, const image *expected, double tolerance)
{
    assert_decodes_to(buffer_span(&file), expected, tolerance);
    buffer_free(&file);
}

static void refuse_and_free(buffer file, status code, const char *words)
{
    assert_picture_refused(buffer_span(&file), code, words);
    buffer_free(&file);
}

static void put_big_endian(uint8_t *at, uint32_t value)
{
    memcpy(at, &(uint32_t){__builtin_bswap32(value)}, 4);
}

/* ---- Writers ---- */

static void append_png(png_structp png, png_bytep data, size_t size)
{
    buffer_put(png_get_io_ptr(png), data, size);
}

static buffer make_png(const image *picture, extras with)
{
    buffer file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append_png, NULL);
    static const int types[] = {0, PNG_COLOR_TYPE_GRAY, 0, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    png_set_IHDR(png, info, picture->width, picture->height, 8, types[picture->channels], 0, 0, 0);
    if (with.profile.size)
        png_set_iCCP(png, info, "profile", 0, with.profile.data, with.profile.size);
    png_write_info(png, info);
    if (with.primaries)
        png_write_chunk(png, (png_const_bytep) "cICP",
                        (uint8_t[]){with.primaries, with.transfer, 0, 1}, 4);
    for (size_t y = 0; y < picture->height; y++)
        png_write_row(png, image_row(picture, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return file;
}

/* The profile is split over two segments, as large ones are. */
static buffer make_jpeg(const image *picture, extras with)
{
    buffer plain = {0}, file = {0};
    assert_ok(image_encode_jpeg(&plain, picture));
    buffer_put(&file, plain.data, 2);
    for (size_t part = 0, half = with.profile.size / 2; part < 2; part++) {
        const size_t size = part ? with.profile.size - half : half;
        buffer_put(&file, (uint8_t[]){0xff, 0xe2, (size + 16) >> 8, size + 16}, 4);
        buffer_put_text(&file, "ICC_PROFILE");
        buffer_put(&file, (uint8_t[]){part + 1, 2}, 2);
        buffer_put(&file, with.profile.data + part * half, size);
    }
    buffer_put(&file, plain.data + 2, plain.size - 2);
    buffer_free(&plain);
    return file;
}

static WebPData encode_webp(const image *picture)
{
    uint8_t *bytes;
    const size_t size = (picture->channels == 4 ? WebPEncodeLosslessRGBA : WebPEncodeLosslessRGB)(
        picture->pixels, (int)picture->width, (int)picture->height,
        (int)(picture->width * picture->channels), &bytes);
    return (WebPData){bytes, size};
}

static buffer assemble_webp(WebPMux *mux, WebPData coded)
{
    WebPData whole;
    assert_int_equal(WebPMuxAssemble(mux, &whole), WEBP_MUX_OK);
    buffer file = {0};
    buffer_put(&file, whole.bytes, whole.size);
    WebPMuxDelete(mux);
    WebPDataClear(&whole);
    WebPDataClear(&coded);
    return file;
}

static buffer make_webp(const image *picture, extras with)
{
    const WebPData coded = encode_webp(picture);
    WebPMux *const mux = WebPMuxCreate(&coded, 0);
    const span exif = exif_with_orientation(with.orientation);
    const size_t prefix = with.orientation % 2 ? 6 : 0; /* files come with and without it */
    if (with.orientation)
        WebPMuxSetChunk(mux, "EXIF", &(WebPData){exif.data + prefix, exif.size - prefix}, 0);
    if (with.profile.size)
        WebPMuxSetChunk(mux, "ICCP", &(WebPData){with.profile.data, with.profile.size}, 0);
    return assemble_webp(mux, coded);
}

typedef struct {
    const char *mode; /* as for TIFFOpen: byte order, and BigTIFF */
    uint16_t photometric, compression, alpha;
    bool tiled, planar;
} tiff_kind;

static TIFF *start_tiff(const image *picture, extras with, tiff_kind kind)
{
    TIFF *const tiff = TIFFOpen(scratch_path("picture.tif"), kind.mode);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, picture->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, picture->height);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, with.bits ? with.bits : 8);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, picture->channels);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, kind.photometric);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, kind.compression);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, 1 + kind.planar);
    if (kind.alpha)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &kind.alpha);
    if (with.orientation)
        TIFFSetField(tiff, TIFFTAG_ORIENTATION, with.orientation);
    if (with.profile.size)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)with.profile.size, with.profile.data);
    if (kind.photometric == PHOTOMETRIC_YCBCR)
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    if (kind.tiled)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 32);
    TIFFSetField(tiff, kind.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 16);
    return tiff;
}

static buffer finish_tiff(TIFF *tiff)
{
    TIFFClose(tiff);
    buffer file = {0};
    assert_ok(buffer_read_file(&file, scratch_path("picture.tif"), SIZE_MAX));
    return file;
}

static buffer make_tiff_of_kind(const image *picture, extras with, tiff_kind kind)
{
    TIFF *const tiff = start_tiff(picture, with, kind);
    const size_t bytes = with.bits == 16 ? 2 : 1, width = kind.tiled ? 32 : picture->width;
    const size_t planes = kind.planar ? picture->channels : 1, step = picture->channels / planes;
    uint32_t number = 0;
    for (size_t plane = 0; plane < planes; plane++)
        for (size_t top = 0; top < picture->height; top += 16)
            for (size_t left = 0; left < picture->width; left += width) {
                uint8_t piece[16 * WIDTH * 8] = {0};
                const size_t rows = MIN(16, picture->height - top);
                for (size_t y = 0; y < rows; y++)
                    for (size_t at = 0; at < MIN(width, picture->width - left) * step; at++)
                        memset(piece + (y * width * step + at) * bytes,
                               image_row(picture, top + y)[(left * step + at) * planes + plane],
                               bytes);
                (kind.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
                    tiff, number++, piece,
                    (tmsize_t)((kind.tiled ? 16 : rows) * width * step * bytes));
            }
    return finish_tiff(tiff);
}

static buffer make_tiff(const image *picture, extras with)
{
    const uint16_t alpha = picture->channels == 4 ? EXTRASAMPLE_UNASSALPHA : 0;
    return make_tiff_of_kind(picture, with,
                             (tiff_kind){"w", PHOTOMETRIC_RGB, COMPRESSION_LZW, alpha, 0, 0});
}

/* `tables` follow a header of 40 bytes, or fill a longer one. */
static buffer start_bmp(uint32_t header_size, int32_t width, int32_t height, uint16_t bits,
                        uint32_t compression, span tables)
{
    const uint32_t fields[] = {
        0, 0, 54 + tables.size, header_size, width, height, bits << 16 | 1, compression, 0, 0, 0,
        0, 0};
    buffer file = {0};
    buffer_put(&file, "BM", 2);
    buffer_put(&file, fields, sizeof fields);
    buffer_put(&file, tables.data, tables.size);
    return file;
}

/* Bottom up without alpha, and top down with it. */
static buffer make_bmp(const image *picture, extras with)
{
    const bool alpha = picture->channels == 4;
    const size_t stride = ROUND_UP(picture->width * picture->channels, 4);
    const uint32_t rest[21] = {0xff0000,
                               0xff00,
                               0xff,
                               0xff000000,
                               with.profile.size ? 0x4d424544 : 0,
                               [18] = 124 + stride * picture->height,
                               with.profile.size};
    buffer file =
        start_bmp(124, (int32_t)picture->width, (alpha ? -1 : 1) * (int32_t)picture->height,
                  8 * picture->channels, alpha ? 3 : 0, (span){(uint8_t *)rest, sizeof rest});
    for (size_t y = 0; y < picture->height; y++) {
        const uint8_t *const from = image_row(picture, alpha ? y : picture->height - 1 - y);
        uint8_t *const to = memset(buffer_extend(&file, stride), 0, stride);
        for (size_t at = 0; at < (size_t)picture->width * picture->channels; at++) {
            const size_t channel = at % picture->channels;
            to[at] = from[channel == 3 ? at : at + 2 - 2 * channel];
        }
    }
    buffer_put(&file, with.profile.data, with.profile.size);
    return file;
}

static struct heif_error append_heif(struct heif_context *context, const void *data, size_t size,
                                     void *file)
{
    buffer_put(file, data, size);
    return (struct heif_error){.message = ""};
}

static buffer make_heif(enum heif_compression_format codec, const image *picture, extras with)
{
    struct heif_context *const context = heif_context_alloc();
    struct heif_encoder *encoder;
    if (heif_context_get_encoder_for_format(context, codec, &encoder).code) {
        print_message("Skipped: this libheif has no encoder to write the file with\n");
        skip();
    }
    heif_encoder_set_lossy_quality(encoder, 90);
    heif_encoder_set_parameter_string(encoder, "preset", "ultrafast");
    heif_encoder_set_parameter_integer(encoder, "speed", 8);
    const bool deep = with.bits > 8, alpha = picture->channels == 4;
    struct heif_image *source;
    heif_image_create(
        (int)picture->width, (int)picture->height, heif_colorspace_RGB,
        (deep ? heif_chroma_interleaved_RRGGBB_BE : heif_chroma_interleaved_RGB) + alpha, &source);
    heif_image_add_plane(source, heif_channel_interleaved, (int)picture->width,
                         (int)picture->height, deep ? (int)with.bits : 8);
    int stride;
    uint8_t *row = heif_image_get_plane(source, heif_channel_interleaved, &stride);
    for (size_t y = 0; y < picture->height; y++, row += stride)
        for (size_t at = 0; at < (size_t)picture->width * picture->channels; at++) {
            const uint32_t value = image_row(picture, y)[at] * 257 >> (16 - (deep ? with.bits : 8));
            memcpy(row + (at << deep), (uint8_t[]){deep ? value >> 8 : value, value}, 1 + deep);
        }
    if (with.profile.size)
        heif_image_set_raw_color_profile(source, "prof", with.profile.data, with.profile.size);
    struct heif_color_profile_nclx *const points = heif_nclx_color_profile_alloc();
    points->color_primaries = with.primaries ? with.primaries : 1;
    points->transfer_characteristics = with.transfer ? with.transfer : 13;
    points->matrix_coefficients = heif_matrix_coefficients_ITU_R_BT_601_6;
    heif_image_set_nclx_color_profile(source, points);
    struct heif_encoding_options *const options = heif_encoding_options_alloc();
    options->output_nclx_profile = points;
    options->macOS_compatibility_workaround_no_nclx_profile = false;
    options->image_orientation = with.orientation ? with.orientation : 1;
    assert_int_equal(heif_context_encode_image(context, source, encoder, options, NULL).code, 0);
    buffer file = {0};
    heif_context_write(context, &(struct heif_writer){1, append_heif}, &file);
    heif_encoding_options_free(options);
    heif_nclx_color_profile_free(points);
    heif_image_release(source);
    heif_encoder_release(encoder);
    heif_context_free(context);
    return file;
}

static buffer make_heic(const image *picture, extras with)
{
    return make_heif(heif_compression_HEVC, picture, with);
}

static buffer make_avif(const image *picture, extras with)
{
    return make_heif(heif_compression_AV1, picture, with);
}

typedef struct {
    buffer (*make)(const image *picture, extras with);
    double tolerance;
    uint32_t deep_bits;
    bool has_alpha, has_code_points;
} format;

static format PNG = {make_png, 0, 0, true, true}, JPEG = {make_jpeg, 2, 0, false, false},
              WEBP = {make_webp, 0, 0, true, false}, BMP = {make_bmp, 0, 0, true, false},
              TIF = {make_tiff, 0, 16, true, false}, HEIC = {make_heic, 2.5, 10, true, true},
              AVIF = {make_avif, 2.5, 12, true, true};

/* ---- What holds for every format ---- */

static void pixels_alpha_and_depth_are_kept(void **state)
{
    const format *const kind = *state;
    image pictures[] = {make_ramps(WIDTH, HEIGHT), make_translucent_ramps(WIDTH, HEIGHT)};
    for (size_t at = 0; at < COUNT_OF(pictures); at++) {
        check_and_free(kind->make(&pictures[at], (extras){0}), &pictures[at], kind->tolerance);
        if (kind->deep_bits)
            check_and_free(kind->make(&pictures[at], (extras){.bits = kind->deep_bits}),
                           &pictures[at], kind->tolerance);
        image_free(&pictures[at]);
    }
}

static void it_comes_out_upright(void **state)
{
    const format *const kind = *state;
    image picture = make_ramps(WIDTH, HEIGHT);
    for (uint8_t orientation = 1; orientation <= 8; orientation++) {
        buffer file = kind->make(&picture, (extras){.orientation = orientation});
        assert_oriented(buffer_span(&file), WIDTH, HEIGHT, orientation);
        buffer_free(&file);
    }
    image_free(&picture);
}

static void a_cut_file_is_refused(void **state)
{
    const format *const kind = *state;
    image picture = make_ramps(WIDTH, HEIGHT);
    buffer file = kind->make(&picture, (extras){0});
    assert_picture_refused((span){file.data, file.size / 2}, STATUS_BAD_INPUT, "cut short");
    assert_picture_refused((span){file.data, file.size - 20}, STATUS_BAD_INPUT, "cut short");
    buffer_free(&file);
    image_free(&picture);
}

/* ---- Colours ---- */

typedef struct {
    cmsCIExyY white;
    cmsCIExyYTRIPLE corners;
    double gamma;           /* 0 for the curve of sRGB */
    double from_srgb[3][3]; /* between linear values */
} colour_space;

static const colour_space SRGB = {{0.3127, 0.329, 1},
                                  {{0.64, 0.33, 1}, {0.3, 0.6, 1}, {0.15, 0.06, 1}},
                                  0,
                                  {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
static const colour_space DISPLAY_P3 = {
    {0.3127, 0.329, 1},
    {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}},
    0,
    {{0.8225, 0.1775, 0}, {0.0332, 0.9668, 0}, {0.0171, 0.0724, 0.9105}}};
static const colour_space PROPHOTO = {
    {0.3457, 0.3585, 1},
    {{0.7347, 0.2653, 1}, {0.1596, 0.8404, 1}, {0.0366, 0.0001, 1}},
    1.8,
    {{0.5293, 0.3301, 0.1406}, {0.0984, 0.8735, 0.0281}, {0.0169, 0.1177, 0.8654}}};

static double linear_of(uint8_t level)
{
    return level <= 10 ? level / 255.0 / 12.92 : pow((level / 255.0 + 0.055) / 1.055, 2.4);
}

static uint8_t level_of(double light, double gamma)
{
    return lround(255 * (gamma               ? pow(light, 1 / gamma)
                         : light < 0.0031308 ? 12.92 * light
                                             : 1.055 * pow(light, 1 / 2.4) - 0.055));
}

static image expressed_in(const colour_space *space, const image *srgb)
{
    image out;
    assert_ok(image_from_raster(
        &out, &(raster){srgb->pixels, srgb->width, srgb->height, srgb->channels, 0}));
    for (size_t at = 0; at < pixels_of(srgb).size; at += srgb->channels)
        for (size_t to = 0; to < 3; to++) {
            double light = 0;
            for (size_t from = 0; from < 3; from++)
                light += space->from_srgb[to][from] * linear_of(srgb->pixels[at + from]);
            out.pixels[at + to] = level_of(light, space->gamma);
        }
    return out;
}

/* Valid until the next call. */
static span saved(cmsHPROFILE profile)
{
    static uint8_t bytes[4096];
    cmsUInt32Number size;
    assert_true(cmsSaveProfileToMem(profile, NULL, &size) && size <= sizeof bytes);
    assert_true(cmsSaveProfileToMem(profile, bytes, &size));
    cmsCloseProfile(profile);
    return (span){bytes, size};
}

static span profile_of(const colour_space *space)
{
    const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    cmsToneCurve *const curve = space->gamma ? cmsBuildGamma(NULL, space->gamma)
                                             : cmsBuildParametricToneCurve(NULL, 4, srgb);
    cmsHPROFILE profile = cmsCreateRGBProfile(&space->white, &space->corners,
                                              (cmsToneCurve *[]){curve, curve, curve});
    cmsFreeToneCurve(curve);
    return saved(profile);
}

static void wide_gamuts_come_out_as_srgb(void **state)
{
    const format *const kind = *state;
    const double tolerance = 1 + 1.5 * kind->tolerance;
    image srgb = (kind->has_alpha ? make_translucent_ramps : make_ramps)(WIDTH, HEIGHT);
    image p3 = expressed_in(&DISPLAY_P3, &srgb), prophoto = expressed_in(&PROPHOTO, &srgb);
    assert_true(mean_difference(&p3, &srgb) > tolerance + 2);
    check_and_free(kind->make(&p3, (extras){.profile = profile_of(&DISPLAY_P3)}), &srgb, tolerance);
    check_and_free(kind->make(&prophoto, (extras){.profile = profile_of(&PROPHOTO)}), &srgb,
                   tolerance);
    if (kind->has_code_points)
        check_and_free(kind->make(&p3, (extras){.primaries = 12, .transfer = 13}), &srgb,
                       tolerance);
    image_free(&prophoto);
    image_free(&p3);
    image_free(&srgb);
}

static void srgb_and_unusable_profiles_change_no_pixel(void **state)
{
    image picture = make_ramps(WIDTH, HEIGHT);
    check_and_free(make_png(&picture, (extras){.profile = profile_of(&SRGB)}), &picture, 0);
    check_and_free(make_png(&picture, (extras){profile_of(&PROPHOTO), 0, 1, 13, 0}), &picture, 0);
    check_and_free(make_bmp(&picture, (extras){.profile = {picture.pixels, 300}}), &picture, 0);
    check_and_free(make_bmp(&picture, (extras){.profile = saved(cmsCreateLab4Profile(NULL))}),
                   &picture, 0);
    image_free(&picture);
}

static void assert_grey_becomes(uint8_t level, extras with, uint8_t expected)
{
    image shown = {(uint8_t[]){expected, expected, expected}, 1, 1, 3};
    check_and_free(make_png(&(image){&level, 1, 1, 1}, with), &shown, 1);
}

/* With more profiles than are kept, so that both ways of holding a transform are taken. */
static void grey_profiles_and_hdr_curves_are_applied(void **state)
{
    for (size_t step = 0; step < 70; step++) {
        const double gamma = 1 + (double)step / 100;
        cmsToneCurve *const curve = cmsBuildGamma(NULL, gamma);
        const span profile = saved(cmsCreateGrayProfile(cmsD50_xyY(), curve));
        cmsFreeToneCurve(curve);
        assert_grey_becomes(128, (extras){.profile = profile},
                            level_of(pow(128 / 255.0, gamma), 0));
    }
    /* The 18% grey card of ITU-R BT.2408 is 26 cd/m², and 38% of both signals. */
    const uint8_t card = level_of(26.0 / 203, 0);
    assert_grey_becomes(97, (extras){.primaries = 9, .transfer = 16}, card);
    assert_grey_becomes(97, (extras){.primaries = 9, .transfer = 18}, card + 1);
}

/* ---- One format each ---- */

static void every_layout_of_tiff_gives_its_pixels(void **state)
{
    image rgb = make_ramps(WIDTH, HEIGHT), rgba = make_translucent_ramps(WIDTH, HEIGHT);
    for (uint32_t choice = 0; choice < 8; choice++) {
        const tiff_kind kind = {(const char *[]){"wl", "wb", "w8"}[choice % 3],
                                PHOTOMETRIC_RGB,
                                COMPRESSION_ADOBE_DEFLATE,
                                EXTRASAMPLE_UNASSALPHA,
                                choice & 1,
                                choice & 2};
        check_and_free(make_tiff_of_kind(&rgba, (extras){.bits = choice & 4 ? 16 : 8}, kind), &rgba,
                       0);
    }
    const tiff_kind jpeg = {"w", PHOTOMETRIC_YCBCR, COMPRESSION_JPEG, 0, 0, 0};
    check_and_free(make_tiff_of_kind(&rgb, (extras){0}, jpeg), &rgb, 3);
    for (uint8_t orientation = 1; orientation <= 8; orientation++) {
        buffer file = make_tiff_of_kind(&rgb, (extras){.orientation = orientation}, jpeg);
        assert_oriented(buffer_span(&file), WIDTH, HEIGHT, orientation);
        buffer_free(&file);
    }
    image_free(&rgba);
    image_free(&rgb);

    static struct {
        uint16_t photometric, alpha;
        uint8_t stored[4], samples, shown[4], channels;
    } pixels[] = {
        {PHOTOMETRIC_MINISWHITE, 0, {55}, 1, {200, 200, 200}, 3},
        {PHOTOMETRIC_MINISBLACK, EXTRASAMPLE_UNASSALPHA, {55, 9}, 2, {55, 55, 55, 9}, 4},
        {PHOTOMETRIC_RGB, EXTRASAMPLE_ASSOCALPHA, {51, 10, 0, 51}, 4, {255, 50, 0, 51}, 4},
        {PHOTOMETRIC_SEPARATED, 0, {255, 0, 0, 55}, 4, {0, 200, 200}, 3},
    };
    for (size_t at = 0; at < COUNT_OF(pixels); at++) {
        const tiff_kind kind = {"w", pixels[at].photometric, COMPRESSION_NONE, pixels[at].alpha, 0,
                                0};
        check_and_free(make_tiff_of_kind(&(image){pixels[at].stored, 1, 1, pixels[at].samples},
                                         (extras){0}, kind),
                       &(image){pixels[at].shown, 1, 1, pixels[at].channels}, 0);
    }
}

static void palettes_runs_and_bit_fields_of_bmp(void **state)
{
    /* Two rows, stored bottom up: red, red, blue over blue, red, blue. */
    const image expected = {
        (uint8_t[]){255, 0, 0, 255, 0, 0, 0, 0, 255, 0, 0, 255, 255, 0, 0, 0, 0, 255}, 3, 2, 3};
    const span palette = {(uint8_t[]){0, 0, 255, 0, 255, 0, 0, 0}, 8};
    const span masks = {(uint8_t *)(uint32_t[]){0xf800, 0x7e0, 0x1f}, 12};
    static const struct {
        uint16_t bits, compression;
        uint8_t data[16], size;
    } kinds[] = {
        {1, 0, {0xa0, 0, 0, 0, 0x20}, 8},
        {4, 0, {0x10, 0x10, 0, 0, 0, 0x10}, 8},
        {8, 0, {1, 0, 1, 0, 0, 0, 1}, 8},
        {8, 1, {0, 3, 1, 0, 1, 0, 0, 2, 0, 0, 0, 0, 2, 0, 1, 1}, 16},
        {4, 2, {3, 0x10, 0, 0, 0, 2, 2, 0, 1, 0x10}, 10},
        {16, 3, {0x1f, 0, 0, 0xf8, 0x1f, 0, 0, 0, 0, 0xf8, 0, 0xf8, 0x1f}, 16},
    };
    for (size_t at = 0; at < COUNT_OF(kinds); at++) {
        buffer file = start_bmp(40, 3, 2, kinds[at].bits, kinds[at].compression,
                                kinds[at].bits == 16 ? masks : palette);
        buffer_put(&file, kinds[at].data, kinds[at].size);
        buffer_put(&file, "\0\1", 2);
        assert_decodes_to(buffer_span(&file), &expected, 0);
        for (size_t size = 18; size < file.size - 5; size++)
            assert_picture_refused((span){file.data, size}, STATUS_BAD_INPUT, "cut short");
        buffer_free(&file);
    }
}

static buffer make_animation(const image *frame, int offset, int side)
{
    const WebPData coded = encode_webp(frame);
    WebPMux *const mux = WebPMuxNew();
    for (int at = 0; at < 2; at++)
        WebPMuxPushFrame(
            mux, &(WebPMuxFrameInfo){coded, .x_offset = at ? 0 : offset, .id = WEBP_CHUNK_ANMF}, 0);
    WebPMuxSetAnimationParams(mux, &(WebPMuxAnimParams){0});
    WebPMuxSetCanvasSize(mux, side, side);
    return assemble_webp(mux, coded);
}

static void an_animated_webp_gives_its_first_frame(void **state)
{
    const image expected = {(uint8_t[3 * 3 * 4]){[8] = 1, 2, 3, 255}, 3, 3, 4};
    check_and_free(make_animation(&(image){(uint8_t[]){1, 2, 3}, 1, 1, 3}, 2, 3), &expected, 0);
}

static void a_large_heic_comes_out_reduced(void **state)
{
    image picture = make_ramps(160, 128), expected = make_ramps(40, 32), found;
    buffer file = make_heic(&picture, (extras){0});
    assert_ok(image_decode(&found, buffer_span(&file), 30));
    assert_true(mean_difference(&found, &expected) < 4);
    buffer_free(&file);
    image_free(&found);
    image_free(&expected);
    image_free(&picture);
}

static void headers_past_the_pixel_limit_are_refused(void **state)
{
    image small = make_ramps(WIDTH, HEIGHT);
    refuse_and_free(start_bmp(40, 20000, 20000, 24, 0, (span){0}), STATUS_LIMIT, "20000 x 20000");
    refuse_and_free(make_animation(&small, 0, 20000), STATUS_LIMIT, "20000 x 20000");
    TIFF *const tiff = start_tiff(&(image){NULL, 20000, 20000, 3}, (extras){0},
                                  (tiff_kind){"w", PHOTOMETRIC_RGB, COMPRESSION_LZW, 0, 0, 0});
    TIFFWriteRawStrip(tiff, 0, small.pixels, 8);
    refuse_and_free(finish_tiff(tiff), STATUS_LIMIT, "20000 x 20000");
    buffer avif = make_avif(&small, (extras){0});
    uint8_t *const extent = memmem(avif.data, avif.size, "ispe", 4);
    put_big_endian(extent + 8, 20000);
    put_big_endian(extent + 12, 20000);
    refuse_and_free(avif, STATUS_LIMIT, "20000");
    image_free(&small);
}

#define FOR_FORMAT(test, kind)                                                                     \
    {                                                                                              \
#test ": " #kind, test, NULL, NULL, &(kind)                                                \
    }
#define FOR_TURNED_FORMATS(test)                                                                   \
    FOR_FORMAT(test, WEBP), FOR_FORMAT(test, TIF), FOR_FORMAT(test, HEIC), FOR_FORMAT(test, AVIF)
#define FOR_NEWER_FORMATS(test) FOR_TURNED_FORMATS(test), FOR_FORMAT(test, BMP)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FOR_NEWER_FORMATS(pixels_alpha_and_depth_are_kept),
        FOR_TURNED_FORMATS(it_comes_out_upright),
        FOR_NEWER_FORMATS(a_cut_file_is_refused),
        FOR_NEWER_FORMATS(wide_gamuts_come_out_as_srgb),
        FOR_FORMAT(wide_gamuts_come_out_as_srgb, PNG),
        FOR_FORMAT(wide_gamuts_come_out_as_srgb, JPEG),
        cmocka_unit_test(srgb_and_unusable_profiles_change_no_pixel),
        cmocka_unit_test(grey_profiles_and_hdr_curves_are_applied),
        cmocka_unit_test(every_layout_of_tiff_gives_its_pixels),
        cmocka_unit_test(palettes_runs_and_bit_fields_of_bmp),
        cmocka_unit_test(an_animated_webp_gives_its_first_frame),
        cmocka_unit_test(a_large_heic_comes_out_reduced),
        cmocka_unit_test(headers_past_the_pixel_limit_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
