/* PNG files, through libpng. Colours follow the cICP and iCCP chunks. gAMA and cHRM are ignored:
 * programs write them by default, whatever the samples mean. */
#include "descriptors/formats/image/codec.h"

#include <png.h>
#include <stdlib.h>

enum { DEFLATE_MAX_RATIO = 1032 };

/* The first failure is the cause; libpng's own report of it comes second. */
typedef struct {
    reader input;
    status failure;
} png_job;

static void on_error(png_structp png, png_const_charp message)
{
    png_job *const job = png_get_error_ptr(png);
    if (job->failure == STATUS_OK)
        job->failure = FAIL(STATUS_BAD_INPUT, "the PNG file is damaged: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static png_voidp allocate(png_structp png, png_alloc_size_t size)
{
    void *const memory = malloc(size);
    if (!memory)
        ((png_job *)png_get_mem_ptr(png))->failure = FAIL_MEMORY();
    return memory;
}

static void read_bytes(png_structp png, png_bytep to, size_t size)
{
    png_job *const job = png_get_io_ptr(png);
    reader_copy(&job->input, to, size);
    if (job->input.failed) {
        job->failure = codec_cut_short("PNG");
        png_longjmp(png, 1);
    }
}

/* cICP outranks iCCP. It is the one unknown chunk that is kept, as older releases of libpng do not
 * parse it. */
static status read_tags(stored_picture *out, png_structp png, png_infop info)
{
    png_unknown_chunkp chunks = NULL;
    png_charp name;
    png_bytep bytes = NULL;
    png_uint_32 size = 0;
    if (png_get_unknown_chunks(png, info, &chunks) > 0 && chunks->size == 4) {
        out->tags.primaries = chunks->data[0];
        out->tags.transfer = chunks->data[1];
    } else if (png_get_iCCP(png, info, &name, &(int){0}, &bytes, &size)) {
        buffer_put(&out->profile, bytes, size);
    }
    if (png_get_eXIf_1(png, info, &size, &bytes))
        TRY(exif_read_orientation(&out->tags.orientation, (span){bytes, size}));
    return buffer_status(&out->profile);
}

static status read_picture(stored_picture *out, png_structp png, png_infop info,
                           const reader *input)
{
    /* No chunk is parsed but those of the pixels, colours and orientation. The chunks' checksums
     * cover the same bytes as zlib's, which is therefore left out. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf\0iCCP",
                                2);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "cICP", 1);
#ifdef PNG_IGNORE_ADLER32
    png_set_option(png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    const uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    TRY(image_check_size(width, height));
    /* No memory is set aside for more pixels than the rest of the file could hold. */
    if ((uint64_t)png_get_rowbytes(png, info) * height / DEFLATE_MAX_RATIO > input->rest.size)
        return codec_cut_short("PNG");

    out->tags.model =
        png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? SAMPLES_RGB : SAMPLES_GREY;
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    TRY(image_create(&out->picture, width, height, png_get_channels(png, info)));
    for (int pass = 0; pass < passes; pass++)
        for (uint32_t y = 0; y < height; y++)
            png_read_row(png, image_row(&out->picture, y), NULL);
    png_read_end(png, info);
    return read_tags(out, png, info);
}

static status read_guarded(stored_picture *out, png_structp png, png_infop info, png_job *job)
{
    if (setjmp(png_jmpbuf(png)))
        return job->failure;
    png_set_read_fn(png, job, read_bytes);
    TRY(read_picture(out, png, info, &job->input));
    return job->failure;
}

status codec_decode_png(stored_picture *out, span file, uint32_t least_side)
{
    (void)least_side;
    png_job job = {.input = {.rest = file}};
    png_structp png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &job, on_error, on_warning,
                                               &job, allocate, NULL);
    png_infop info = png_create_info_struct(png);
    const status result = info ? read_guarded(out, png, info, &job) : FAIL_MEMORY();
    png_destroy_read_struct(&png, &info, NULL);
    return result;
}

status image_encode_png(buffer *out, const image *picture)
{
    png_image header = {.version = PNG_IMAGE_VERSION,
                        .width = picture->width,
                        .height = picture->height,
                        .format = picture->channels == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB,
                        .flags = PNG_IMAGE_FLAG_FAST};
    const size_t start = out->size;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
    uint8_t *const space = buffer_extend(out, size);
    if (!space)
        return FAIL_MEMORY();
    const bool written =
        png_image_write_to_memory(&header, space, &size, 0, picture->pixels, 0, NULL);
    out->size = start + (written ? size : 0);
    if (written)
        return STATUS_OK;
    return FAIL(strstr(header.message, "memory") ? STATUS_NO_MEMORY : STATUS_LIMIT,
                "cannot make a PNG: %s", header.message);
}
