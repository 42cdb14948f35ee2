/* The parts of a picture worker that do not depend on the format. */
#include "descriptors/formats/image/program/job.h"

#include "descriptors/formats/worker/program/caps.h"

status job_admit(uint32_t width, uint32_t height)
{
    TRY(image_check_size(width, height));
    caps_allow_elements((uint64_t)width * height);
    return STATUS_OK;
}

void job_unpremultiply(image *picture)
{
    const size_t size = (size_t)picture->width * picture->height * 4;
    for (uint8_t *pixel = picture->pixels; pixel < picture->pixels + size; pixel += 4) {
        const uint32_t alpha = pixel[3];
        for (size_t channel = 0; channel < 3 && alpha > 0 && alpha < 255; channel++)
            pixel[channel] = (uint8_t)MIN((pixel[channel] * 255U + alpha / 2) / alpha, 255);
    }
}

status job_run(picture_decoder *decode, buffer *reply, span options, span file)
{
    stored_picture stored = {0};
    TRY(decode(&stored, file, reader_u32(&(reader){.rest = options})));
    TRY(buffer_status(&stored.profile));
    const image picture = stored.picture;
    const size_t size = (size_t)picture.width * picture.height * picture.channels;
    const picture_footer footer = {picture.width, picture.height, picture.channels, stored.tags};
    *reply = (buffer){.data = picture.pixels, .size = size, .capacity = size + IMAGE_SLACK};
    if (stored.profile.size <= PROFILE_MAX_SIZE)
        buffer_put(reply, stored.profile.data, stored.profile.size);
    buffer_put(reply, &footer, sizeof footer);
    return buffer_status(reply);
}
