/* JPEG files, through libjpeg-turbo. Where it would warn and fill in what is missing, this fails.
 */
#include "descriptors/formats/image/codec.h"

#include <setjmp.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

enum {
    MAX_SCANS = 500, /* each is a pass over the whole picture; encoders write about 10 */
    EXIF_MARKER = JPEG_APP0 + 1,
    QUALITY = 88,
    OUTPUT_STEP = 4096
};

typedef struct {
    struct jpeg_error_mgr errors; /* first, so that the library's pointer leads back here */
    jmp_buf escape;
    status failure;
} jpeg_guard;

static _Noreturn void escape(j_common_ptr codec, status failure)
{
    jpeg_guard *const guard = (jpeg_guard *)codec->err;
    guard->failure = failure;
    longjmp(guard->escape, 1);
}

static _Noreturn void on_error(j_common_ptr codec)
{
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    switch (codec->err->msg_code) {
    case JERR_OUT_OF_MEMORY:
        escape(codec, FAIL_MEMORY());
    case JWRN_JPEG_EOF:
        escape(codec, FAIL(STATUS_BAD_INPUT, "the JPEG file is cut short (truncated)"));
    case JERR_IMAGE_TOO_BIG:
        escape(codec, FAIL(STATUS_LIMIT, "the image is past JPEG's limit: %s", message));
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
    case JERR_CONVERSION_NOTIMPL:
    case JERR_FRACT_SAMPLE_NOTIMPL:
        escape(codec, FAIL(STATUS_UNSUPPORTED, "this kind of JPEG is not supported: %s", message));
    default:
        escape(codec, FAIL(STATUS_BAD_INPUT, "the JPEG file is damaged: %s", message));
    }
}

/* Warnings have a negative level. Those listed are habits of real encoders that lose no pixel. */
static void on_message(j_common_ptr codec, int level)
{
    const int code = codec->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        on_error(codec);
}

static void on_progress(j_common_ptr codec)
{
    if (((j_decompress_ptr)codec)->input_scan_number > MAX_SCANS)
        escape(codec, FAIL(STATUS_LIMIT, "the JPEG file is past the limit of %u scans", MAX_SCANS));
}

static struct jpeg_error_mgr *guard_errors(jpeg_guard *guard)
{
    jpeg_std_error(&guard->errors);
    guard->errors.error_exit = on_error;
    guard->errors.emit_message = on_message;
    return &guard->errors;
}

static span find_exif(const struct jpeg_decompress_struct *codec)
{
    static const char tag[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next)
        if (marker->data_length > sizeof tag && memcmp(marker->data, tag, sizeof tag) == 0)
            return (span){marker->data + sizeof tag, marker->data_length - sizeof tag};
    return (span){0};
}

/* By Adobe's convention, a CMYK file stores the light that each ink leaves. */
static void inks_to_rgb(image *picture)
{
    uint8_t *const pixels = picture->pixels;
    for (size_t at = 0; at < (size_t)picture->width * picture->height; at++) {
        const uint32_t light = pixels[4 * at + 3];
        for (size_t channel = 0; channel < 3; channel++)
            pixels[3 * at + channel] = (uint8_t)((pixels[4 * at + channel] * light + 127) / 255);
    }
    picture->channels = 3;
}

static status read_picture(image *out, struct jpeg_decompress_struct *codec, uint32_t least_side)
{
    jpeg_save_markers(codec, EXIF_MARKER, 0xffff);
    jpeg_read_header(codec, TRUE);
    TRY(image_check_size(codec->image_width, codec->image_height));

    const uint32_t side = MIN(codec->image_width, codec->image_height);
    while (least_side && codec->scale_denom < 8 && side / (2 * codec->scale_denom) >= least_side)
        codec->scale_denom *= 2;
    const bool has_inks = codec->out_color_space == JCS_CMYK;
    if (!has_inks)
        codec->out_color_space = JCS_RGB;

    jpeg_start_decompress(codec);
    TRY(image_create(out, codec->output_width, codec->output_height, has_inks ? 4 : 3));
    while (codec->output_scanline < out->height)
        jpeg_read_scanlines(codec, &(JSAMPROW){image_row(out, codec->output_scanline)}, 1);
    if (has_inks)
        inks_to_rgb(out);
    TRY(image_turn_upright(out, find_exif(codec)));
    jpeg_finish_decompress(codec);
    return STATUS_OK;
}

typedef struct {
    jpeg_guard guard;
    struct jpeg_progress_mgr progress;
    struct jpeg_decompress_struct codec;
} jpeg_reader;

static status read_guarded(image *out, jpeg_reader *job, span file, uint32_t least_side)
{
    job->codec.err = guard_errors(&job->guard);
    if (setjmp(job->guard.escape))
        return job->guard.failure;
    jpeg_create_decompress(&job->codec);
    job->codec.progress = &job->progress;
    jpeg_mem_src(&job->codec, file.data, file.size);
    return read_picture(out, &job->codec, least_side);
}

status codec_decode_jpeg(image *out, span file, uint32_t least_side)
{
    jpeg_reader job = {.progress.progress_monitor = on_progress};
    const status result = read_guarded(out, &job, file, least_side);
    jpeg_destroy_decompress(&job.codec);
    return result;
}

/* Writes straight into a buffer, as jpeg_mem_dest loses track of its memory after a failure. */
typedef struct {
    jpeg_guard guard;
    struct jpeg_destination_mgr destination;
    struct jpeg_compress_struct codec;
} jpeg_writer;

static void grow_output(j_compress_ptr codec)
{
    codec->dest->next_output_byte = buffer_extend(codec->client_data, OUTPUT_STEP);
    codec->dest->free_in_buffer = OUTPUT_STEP;
    if (!codec->dest->next_output_byte)
        escape((j_common_ptr)codec, FAIL_MEMORY());
}

static boolean on_output_full(j_compress_ptr codec)
{
    grow_output(codec);
    return TRUE;
}

static void trim_output(j_compress_ptr codec)
{
    ((buffer *)codec->client_data)->size -= codec->dest->free_in_buffer;
}

static status write_guarded(jpeg_writer *job, const image *picture, int32_t quality, bool grey)
{
    job->codec.err = guard_errors(&job->guard);
    if (setjmp(job->guard.escape))
        return job->guard.failure;
    struct jpeg_compress_struct *const codec = &job->codec;
    jpeg_create_compress(codec);
    codec->dest = &job->destination;
    codec->image_width = picture->width;
    codec->image_height = picture->height;
    codec->input_components = (int)picture->channels;
    codec->in_color_space = picture->channels == 4 ? JCS_EXT_RGBX : JCS_RGB;
    jpeg_set_defaults(codec);
    if (grey)
        jpeg_set_colorspace(codec, JCS_GRAYSCALE);
    jpeg_set_quality(codec, quality, TRUE);
    jpeg_start_compress(codec, TRUE);
    while (codec->next_scanline < picture->height)
        jpeg_write_scanlines(codec, &(JSAMPROW){image_row(picture, codec->next_scanline)}, 1);
    jpeg_finish_compress(codec);
    return STATUS_OK;
}

status codec_encode_jpeg(buffer *out, const image *picture, int32_t quality, bool grey)
{
    jpeg_writer job = {.destination = {.init_destination = grow_output,
                                       .empty_output_buffer = on_output_full,
                                       .term_destination = trim_output},
                       .codec.client_data = out};
    const size_t start = out->size;
    const status result = write_guarded(&job, picture, quality, grey);
    jpeg_destroy_compress(&job.codec);
    if (result != STATUS_OK)
        out->size = start;
    return result;
}

status image_encode_jpeg(buffer *out, const image *picture)
{
    return codec_encode_jpeg(out, picture, QUALITY, false);
}

status image_encode_grey_jpeg(buffer *out, const image *picture)
{
    return codec_encode_jpeg(out, picture, QUALITY, true);
}
