/* JPEG files, through libjpeg-turbo.
 *
 * libjpeg warns about damage and carries on with invented pixels. Here a file is read if all of its
 * pixels were decoded in step with the data, whatever comes after them, and is refused otherwise.
 */
#include "descriptors/formats/image/codec.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>
/* After jpeglib.h, whose version number decides which error codes exist. */
#include <jerror.h>

enum {
    MAX_SCANS = 500, /* each is a pass over the whole picture; encoders write about 10 */
    EXIF_MARKER = JPEG_APP0 + 1,
    ICC_MARKER = JPEG_APP0 + 2,
    STRAY_BYTES = 4, /* some cameras leave up to this many after coded data */
    QUALITY = 88,
    OUTPUT_STEP = 4096
};

typedef struct {
    struct jpeg_error_mgr errors; /* first, so that the library's pointer leads back here */
    jmp_buf escape;
    status failure;
    span file;
    bool past_end; /* the data ran out, and libjpeg was given an end marker in its place */
} jpeg_guard;

static _Noreturn void escape(j_common_ptr codec, status failure)
{
    jpeg_guard *const guard = (jpeg_guard *)codec->err;
    guard->failure = failure;
    longjmp(guard->escape, 1);
}

static _Noreturn void on_error(j_common_ptr codec)
{
    const jpeg_guard *const guard = (jpeg_guard *)codec->err;
    if (guard->past_end && codec->err->msg_code != JERR_OUT_OF_MEMORY)
        escape(codec, codec_cut_short("JPEG"));
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    switch (codec->err->msg_code) {
    case JERR_OUT_OF_MEMORY:
        escape(codec, FAIL_MEMORY());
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

/* The bytes that lie between the last one that was decoded and the next marker may be padding.
 * Anything else is coded data: damage made the decoder lose its place, and run out of picture too
 * soon. */
static void check_left_over(j_common_ptr codec, const uint8_t *start, size_t count)
{
    if (count > STRAY_BYTES && memcmp(start, start + 1, count - 1) != 0)
        escape(codec, FAIL(STATUS_BAD_INPUT, "the JPEG file is damaged: its scan is corrupt"));
}

/* Among the headers, skipped bytes are harmless. */
static void check_skipped(j_decompress_ptr codec, size_t count)
{
    const jpeg_guard *const guard = (jpeg_guard *)codec->err;
    const uint8_t *const end = codec->src->next_input_byte;
    if (codec->input_scan_number > 0 && !guard->past_end) {
        count = MIN(count, (size_t)(end - guard->file.data));
        check_left_over((j_common_ptr)codec, end - count, count);
    }
}

/* Warnings have a negative level. */
static void on_message(j_common_ptr codec, int level)
{
    if (level >= 0)
        return;
    switch (codec->err->msg_code) {
    case JWRN_JPEG_EOF:
        ((jpeg_guard *)codec->err)->past_end = true;
        break;
    case JWRN_EXTRANEOUS_DATA:
        check_skipped((j_decompress_ptr)codec, (size_t)codec->err->msg_parm.i[0]);
        break;
    case JWRN_JFIF_MAJOR: /* habits of real encoders that lose no pixel */
    case JWRN_ADOBE_XFORM:
    case JWRN_NOT_SEQUENTIAL:
    case JWRN_BOGUS_ICC:
        break;
    default:
        on_error(codec);
    }
}

/* Whether every component has had its scans, down to the last bit. */
static bool has_all_scans(const struct jpeg_decompress_struct *codec)
{
    if (codec->input_iMCU_row < codec->total_iMCU_rows)
        return false;
    for (int component = 0; component < codec->num_components; component++) {
        if (!codec->comp_info[component].quant_table)
            return false;
        for (size_t term = 0; codec->progressive_mode && term < DCTSIZE2; term++)
            if (codec->coef_bits[component][term] != 0)
                return false;
    }
    return true;
}

/* Once all pixels are in, keeps libjpeg from parsing what follows them. If that does not lead up to
 * an end marker or a restart marker, it is a trailer that has taken the end marker's place. */
static void stop_after_last_scan(j_decompress_ptr codec)
{
    if (!has_all_scans(codec))
        return;
    const uint8_t *const rest = codec->src->next_input_byte;
    for (size_t at = 0; !codec->unread_marker && at + 1 < codec->src->bytes_in_buffer; at++) {
        const uint8_t marker = rest[at] == 0xff && rest[at + 1] != 0xff ? rest[at + 1] : 0;
        if (marker == JPEG_EOI || (marker & ~7) == JPEG_RST0)
            check_left_over((j_common_ptr)codec, rest, at);
        codec->unread_marker = marker;
    }
    codec->unread_marker = JPEG_EOI;
}

/* A file of several scans is read whole before its first row comes out. */
static void on_progress(j_common_ptr common)
{
    struct jpeg_decompress_struct *const codec = (j_decompress_ptr)common;
    if (codec->input_scan_number > MAX_SCANS)
        escape(common,
               FAIL(STATUS_LIMIT, "the JPEG file is past the limit of %u scans", MAX_SCANS));
    if (!jpeg_input_complete(codec))
        stop_after_last_scan(codec);
}

static struct jpeg_error_mgr *guard_errors(jpeg_guard *guard)
{
    jpeg_std_error(&guard->errors);
    guard->errors.error_exit = on_error;
    guard->errors.emit_message = on_message;
    return &guard->errors;
}

static status read_tags(stored_picture *out, struct jpeg_decompress_struct *codec)
{
    out->tags.model = codec->out_color_space == JCS_CMYK        ? SAMPLES_CMYK
                      : codec->out_color_space == JCS_GRAYSCALE ? SAMPLES_GREY
                                                                : SAMPLES_RGB;
    unsigned size = 0;
    if (jpeg_read_icc_profile(codec, &out->profile.data, &size))
        out->profile.size = out->profile.capacity = size;
    static const char prefix[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next)
        if (marker->marker == EXIF_MARKER && marker->data_length > sizeof prefix &&
            memcmp(marker->data, prefix, sizeof prefix) == 0)
            return exif_read_orientation(&out->tags.orientation,
                                         (span){marker->data, marker->data_length});
    return STATUS_OK;
}

static status read_picture(stored_picture *out, struct jpeg_decompress_struct *codec,
                           uint32_t least_side)
{
    const jpeg_guard *const guard = (jpeg_guard *)codec->err;
    jpeg_save_markers(codec, EXIF_MARKER, 0xffff);
    jpeg_save_markers(codec, ICC_MARKER, 0xffff);
    jpeg_read_header(codec, TRUE);
    TRY(image_check_size(codec->image_width, codec->image_height));
    TRY(read_tags(out, codec));
    codec->scale_denom = codec_reduction(codec->image_width, codec->image_height, least_side);
    out->tags.reduction = (uint8_t)codec->scale_denom;
    if (out->tags.model != SAMPLES_CMYK)
        codec->out_color_space = JCS_RGB;

    jpeg_start_decompress(codec);
    image *const picture = &out->picture;
    TRY(image_create(picture, codec->output_width, codec->output_height,
                     (uint32_t)codec->output_components));
    while (codec->output_scanline < picture->height)
        jpeg_read_scanlines(codec, &(JSAMPROW){image_row(picture, codec->output_scanline)}, 1);
    /* Arithmetic coding cannot tell when its data ends too soon. */
    if (guard->past_end && (codec->arith_code || !has_all_scans(codec)))
        return codec_cut_short("JPEG");
    if (!jpeg_input_complete(codec))
        stop_after_last_scan(codec);
    return STATUS_OK;
}

typedef struct {
    jpeg_guard guard;
    struct jpeg_progress_mgr progress;
    struct jpeg_decompress_struct codec;
} jpeg_reader;

static status read_guarded(stored_picture *out, jpeg_reader *job, span file, uint32_t least_side)
{
    job->codec.err = guard_errors(&job->guard);
    if (setjmp(job->guard.escape))
        return job->guard.failure;
    jpeg_create_decompress(&job->codec);
    job->codec.progress = &job->progress;
    jpeg_mem_src(&job->codec, file.data, file.size);
    return read_picture(out, &job->codec, least_side);
}

status codec_decode_jpeg(stored_picture *out, span file, uint32_t least_side)
{
    jpeg_reader job = {.guard.file = file, .progress.progress_monitor = on_progress};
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
