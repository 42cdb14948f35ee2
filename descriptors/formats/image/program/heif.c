/* pivotdb-heif-worker: decodes the primary picture of a HEIC or AVIF file with libheif.
 *
 * libheif crops, turns and mirrors as the container says. The EXIF orientation only repeats that,
 * and is not looked at. */
#include "descriptors/formats/image/program/job.h"
#include "descriptors/formats/worker/program/serve.h"
#include "descriptors/image/resample.h"

#include <libheif/heif.h>
#include <malloc.h>

static status check(struct heif_error error)
{
    if (error.code == heif_error_Ok)
        return STATUS_OK;
    const int length = (int)strcspn(error.message, "\n");
    if (error.subcode == heif_suberror_End_of_data)
        return codec_cut_short("HEIC or AVIF");
    if (error.subcode == heif_suberror_Security_limit_exceeded)
        return FAIL(STATUS_LIMIT, "the file is past a limit of libheif: %.*s", length,
                    error.message);
    if (error.code == heif_error_Memory_allocation_error)
        return FAIL_MEMORY();
    if (error.subcode == heif_suberror_No_meta_box)
        return FAIL(STATUS_UNSUPPORTED,
                    "it is an animation without a still picture, or is damaged");
    if (error.code == heif_error_Unsupported_feature ||
        error.code == heif_error_Unsupported_filetype || error.code > heif_error_Encoding_error)
        return FAIL(STATUS_UNSUPPORTED, "libheif %s does not read this kind of HEIC or AVIF: %.*s",
                    heif_get_version(), length, error.message);
    return FAIL(STATUS_BAD_INPUT, "the file is damaged, or too new for libheif %s: %.*s",
                heif_get_version(), length, error.message);
}

/* The code points may be in the container, or only in the coded picture. */
static void read_colours(stored_picture *out, const struct heif_image_handle *handle,
                         const struct heif_image *decoded)
{
    const size_t size = heif_image_handle_get_raw_color_profile_size(handle);
    if (size && buffer_extend(&out->profile, size))
        heif_image_handle_get_raw_color_profile(handle, out->profile.data);
    struct heif_color_profile_nclx *points = NULL;
    if (heif_image_handle_get_nclx_color_profile(handle, &points).code == heif_error_Ok ||
        heif_image_get_nclx_color_profile(decoded, &points).code == heif_error_Ok) {
        out->tags.primaries = (uint8_t)points->color_primaries;
        out->tags.transfer = (uint8_t)points->transfer_characteristics;
    }
}

static status copy_pixels(image *out, const struct heif_image *decoded, uint32_t channels)
{
    int stride = 0;
    const uint8_t *const pixels =
        heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
    const raster rows = {pixels, (uint32_t)heif_image_get_width(decoded, heif_channel_interleaved),
                         (uint32_t)heif_image_get_height(decoded, heif_channel_interleaved),
                         channels, (size_t)stride};
    return image_from_raster(out, &rows);
}

static status decode(stored_picture *out, span file, uint32_t least_side)
{
    struct heif_context *const context = heif_context_alloc();
    struct heif_image_handle *handle;
    TRY(check(heif_context_read_from_memory_without_copy(context, file.data, file.size, NULL)));
    TRY(check(heif_context_get_primary_image_handle(context, &handle)));
    TRY(job_admit((uint32_t)heif_image_handle_get_width(handle),
                  (uint32_t)heif_image_handle_get_height(handle)));

    const bool has_alpha = heif_image_handle_has_alpha_channel(handle);
    struct heif_decoding_options *const options = heif_decoding_options_alloc();
    options->convert_hdr_to_8bit = true;
    struct heif_image *decoded;
    TRY(check(heif_decode_image(
        handle, &decoded, heif_colorspace_RGB,
        has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB, options)));
    image *const picture = &out->picture;
    TRY(copy_pixels(picture, decoded, has_alpha ? 4 : 3));
    read_colours(out, handle, decoded);
    if (has_alpha && heif_image_handle_is_premultiplied_alpha(handle))
        job_unpremultiply(picture);
    const uint32_t factor =
        has_alpha ? 1 : codec_reduction(picture->width, picture->height, least_side);
    out->tags.reduction = (uint8_t)factor;
    return image_resize(picture, (picture->width + factor - 1) / factor,
                        (picture->height + factor - 1) / factor);
}

static status job(buffer *reply, span options, span file)
{
    return job_run(decode, reply, options, file);
}

int main(void)
{
    /* An arena for each of the decoder's threads would use up the cap on address space. */
    mallopt(M_ARENA_MAX, 1);
#if LIBHEIF_HAVE_VERSION(1, 13, 0)
    heif_init(NULL); /* loads the codecs once, and not for each file */
#endif
    return worker_serve(job, "libheif");
}
