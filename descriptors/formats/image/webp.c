/* WebP files, through libwebp and its demultiplexer, which are loaded on first use. */
#include "descriptors/formats/image/codec.h"

#include "base/optional_library.h"

#include <webp/demux.h>

/* The headers' inline wrappers call the functions named Internal in just this way. */
/* clang-format off */
#define WEBP_FUNCTIONS(X)                                                                          \
    X(WebPDemuxInternal) X(WebPDemuxGetI) X(WebPDemuxGetChunk) X(WebPDemuxGetFrame)                \
    X(WebPDemuxDelete) X(WebPInitDecoderConfigInternal) X(WebPDecode)
/* clang-format on */
OPTIONAL_LIBRARY(webp, WEBP_FUNCTIONS, "reading WebP", "libwebpdemux2", "libwebpdemux.so.2")

static status damaged(void)
{
    return FAIL(STATUS_BAD_INPUT, "the WebP file is damaged");
}

/* Iterators point into the file, and hold nothing that needs releasing. */
static span find_chunk(const WebPDemuxer *parts, const char name[4])
{
    WebPChunkIterator found;
    return webp.WebPDemuxGetChunk(parts, name, 1, &found)
               ? (span){found.chunk.bytes, found.chunk.size}
               : (span){0};
}

/* The first frame of an animation may cover only part of the canvas. The rest is transparent. */
static status read_first_frame(image *out, const WebPDemuxer *parts)
{
    const uint32_t width = webp.WebPDemuxGetI(parts, WEBP_FF_CANVAS_WIDTH);
    const uint32_t height = webp.WebPDemuxGetI(parts, WEBP_FF_CANVAS_HEIGHT);
    WebPIterator frame;
    WebPDecoderConfig config;
    if (!webp.WebPDemuxGetFrame(parts, 1, &frame) ||
        !webp.WebPInitDecoderConfigInternal(&config, WEBP_DECODER_ABI_VERSION))
        return damaged();
    const bool partial = (uint32_t)frame.width != width || (uint32_t)frame.height != height;
    TRY(image_create(out, width, height, frame.has_alpha || partial ? 4 : 3));
    const size_t stride = (size_t)width * out->channels, size = stride * height;
    const size_t start = (size_t)frame.y_offset * stride + (size_t)frame.x_offset * out->channels;
    if (partial)
        memset(out->pixels, 0, size);
    config.output.colorspace = out->channels == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = (WebPRGBABuffer){out->pixels + start, (int)stride, size - start};
    const VP8StatusCode outcome =
        webp.WebPDecode(frame.fragment.bytes, frame.fragment.size, &config);
    if (outcome == VP8_STATUS_OUT_OF_MEMORY)
        return FAIL_MEMORY();
    return outcome == VP8_STATUS_OK ? STATUS_OK : damaged();
}

status codec_decode_webp(stored_picture *out, span file, uint32_t least_side)
{
    (void)least_side;
    if (load_u32(file.data + 4) > file.size - 8)
        return codec_cut_short("WebP");
    TRY(webp_load());
    WebPDemuxer *const parts =
        webp.WebPDemuxInternal(&(WebPData){file.data, file.size}, 0, NULL, WEBP_DEMUX_ABI_VERSION);
    if (!parts)
        return damaged();
    const span profile = find_chunk(parts, "ICCP");
    buffer_put(&out->profile, profile.data, profile.size);
    status result = buffer_status(&out->profile);
    if (result == STATUS_OK)
        result = exif_read_orientation(&out->tags.orientation, find_chunk(parts, "EXIF"));
    if (result == STATUS_OK)
        result = read_first_frame(&out->picture, parts);
    webp.WebPDemuxDelete(parts);
    return result;
}
