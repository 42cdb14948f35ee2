/* HEIC, AVIF and TIFF files, which worker processes decode: their libraries are large, slow to load
 * and not to be trusted with the host's memory. The workers' own code is in program/. */
#include "descriptors/formats/image/workers.h"

#include "descriptors/formats/worker/pool.h"

#define REPLY_LIMIT (4 * (size_t)IMAGE_MAX_PIXELS + PROFILE_MAX_SIZE + sizeof(picture_footer))

static const worker_program HEIF_WORKER = {
    "pivotdb-heif-worker",
    "HEIC and AVIF need libheif: run `apt install libheif-dev`, and if pivotdb was built without "
    "it, build it again",
    REPLY_LIMIT};
static const worker_program TIFF_WORKER = {
    "pivotdb-tiff-worker",
    "TIFF needs libtiff: run `apt install libtiff-dev`, and if pivotdb was built without it, build "
    "it again",
    REPLY_LIMIT};

static status take_reply(stored_picture *out, buffer *reply)
{
    picture_footer footer = {0};
    if (reply->size >= sizeof footer) {
        reply->size -= sizeof footer;
        memcpy(&footer, reply->data + reply->size, sizeof footer);
    }
    const uint64_t count = (uint64_t)footer.width * footer.height, size = count * footer.channels;
    const uint32_t least_channels = footer.tags.model == SAMPLES_CMYK ? 4 : 3;
    if (count == 0 || count > IMAGE_MAX_PIXELS || footer.channels < least_channels ||
        footer.channels > 4 || size > reply->size)
        return FAIL(STATUS_BAD_INPUT, "its decoder gave an invalid picture");
    buffer_put(&out->profile, reply->data + size, reply->size - size);
    TRY(buffer_status(&out->profile));
    reply->size = size;
    buffer_put(reply, (uint8_t[IMAGE_SLACK]){0}, IMAGE_SLACK);
    TRY(buffer_status(reply));
    out->picture = (image){buffer_move(reply).data, footer.width, footer.height, footer.channels};
    out->tags = footer.tags;
    return STATUS_OK;
}

static status decode_in(const worker_program *program, stored_picture *out, span file,
                        uint32_t least_side)
{
    buffer reply = {0};
    const span options = {(const uint8_t *)&least_side, sizeof least_side};
    status result = worker_call(&reply, program, options, file);
    if (result == STATUS_OK)
        result = take_reply(out, &reply);
    buffer_free(&reply);
    return result;
}

status codec_decode_heif(stored_picture *out, span file, uint32_t least_side)
{
    return decode_in(&HEIF_WORKER, out, file, least_side);
}

status codec_decode_tiff(stored_picture *out, span file, uint32_t least_side)
{
    return decode_in(&TIFF_WORKER, out, file, least_side);
}
