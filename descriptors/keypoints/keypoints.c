/* Writing and reading the string of a picture's keypoints. */
#include "descriptors/keypoints/keypoints.h"

#include "descriptors/keypoints/sift.h"

enum { FURTHER_WORDS_SIZE = (KEYPOINT_WORDS - 1) * sizeof(uint16_t) };

/* From the pixels of a picture to the units of positions. */
static float unit_scale(const image *picture)
{
    return (float)KEYPOINT_SPAN / (float)MAX(picture->width, picture->height);
}

/* Sizes count from a sigma of one unit. */
static uint32_t size_of(const blob *self, float scale)
{
    float sigma = FIRST_SIGMA * power_of_two(self->level / OCTAVE_STEPS) * scale *
                  (float)(1U << self->octave);
    uint32_t size = 0;
    for (; size < 64 && sigma >= 2; size += KEYPOINT_SIZE_STEPS)
        sigma /= 2;
    for (; size < 64 && sigma > 1.044F; size++) /* half a step up, and a whole one down */
        sigma *= 0.917F;
    return MIN(size, 63);
}

static void put_keypoints(buffer *out, const sift_features *from, uint32_t first, uint32_t end)
{
    const float scale = unit_scale(&from->picture);
    for (uint32_t index = first; index < end; index++) {
        const blob *const self = &from->blobs[index];
        const sift_code *const code = &from->codes[index];
        const float pixel = (float)(1U << self->octave);
        const uint32_t x = (uint32_t)((self->x * pixel + 0.5F) * scale);
        const uint32_t y = (uint32_t)((self->y * pixel + 0.5F) * scale);
        const uint32_t angle = (uint32_t)(self->angle * KEYPOINT_ANGLE_STEPS + 0.5F);
        const keypoint packed = {{code->signature[0], code->signature[1]},
                                 code->words[0],
                                 x | y << 9 | size_of(self, scale) << 18 | angle << 24};
        buffer_put(out, &packed, sizeof packed);
    }
}

static uint16_t in_units(uint32_t pixels, const image *picture)
{
    return (uint16_t)(pixels * KEYPOINT_SPAN / MAX(picture->width, picture->height));
}

static status put_string(buffer *out, const sift_features *from, bool for_query)
{
    const image *const picture = &from->picture;
    const rectangle box = thumbnail_trim_margins(picture);
    const thumbnail shape = thumbnail_for_box(box.width, box.height);
    const keypoints_header header = {.version = KEYPOINTS_VERSION,
                                     .count = (uint16_t)MIN(from->count, KEYPOINTS_STORED),
                                     .width = MAX(in_units(picture->width, picture), 1),
                                     .height = MAX(in_units(picture->height, picture), 1),
                                     .left = in_units(box.left, picture),
                                     .top = in_units(box.top, picture),
                                     .box_width = MAX(in_units(box.width, picture), 1),
                                     .box_height = MAX(in_units(box.height, picture), 1),
                                     .columns = (uint8_t)shape.columns,
                                     .rows = (uint8_t)shape.rows};
    buffer_put(out, &header, sizeof header);
    put_keypoints(out, from, 0, header.count);
    TRY(thumbnail_put(out, shape, picture, box));
    if (!for_query)
        return STATUS_OK;
    buffer_put_u16(out, (uint16_t)(from->count - header.count));
    put_keypoints(out, from, header.count, from->count);
    for (uint32_t index = 0; index < from->count; index++)
        buffer_put(out, &from->codes[index].words[1], FURTHER_WORDS_SIZE);
    return thumbnail_put(out, thumbnail_for_query(header.width, header.height), picture,
                         image_bounds(picture));
}

status keypoints_extract(buffer *out, const image *picture, bool for_query)
{
    sift_features *found;
    TRY(sift_extract(&found, picture, for_query ? KEYPOINTS_OF_QUERY : KEYPOINTS_STORED));
    const status result = put_string(out, found, for_query);
    sift_free(found);
    return result;
}

static bool is_side(uint32_t side, uint32_t most)
{
    return side > 0 && side <= most;
}

static bool header_is_valid(const keypoints_header *self)
{
    return self->count <= KEYPOINTS_STORED && is_side(self->width, KEYPOINT_SPAN) &&
           is_side(self->height, KEYPOINT_SPAN) && is_side(self->box_width, KEYPOINT_SPAN) &&
           is_side(self->box_height, KEYPOINT_SPAN) && self->left < KEYPOINT_SPAN &&
           self->top < KEYPOINT_SPAN && is_side(self->columns, THUMBNAIL_LONGEST) &&
           is_side(self->rows, THUMBNAIL_LONGEST) && (self->columns | self->rows) % 2 == 0 &&
           self->columns * self->rows <= THUMBNAIL_PIXELS;
}

static bool read_string(keypoints *out, span bytes)
{
    reader in = {.rest = bytes};
    reader_copy(&in, &out->header, sizeof out->header);
    if (!header_is_valid(&out->header))
        return false;
    out->points = (const keypoint *)reader_take(&in, out->header.count * sizeof(keypoint));
    out->box = (thumbnail){NULL, out->header.columns, out->header.rows};
    out->box.planes = reader_take(&in, thumbnail_size(&out->box));
    out->stored = (span){bytes.data, bytes.size - in.rest.size};
    if (in.rest.size > 0) {
        out->weaker_count = reader_u16(&in);
        const size_t total = (size_t)out->header.count + out->weaker_count;
        in.failed |= total > KEYPOINTS_OF_QUERY;
        out->weaker = (const keypoint *)reader_take(&in, out->weaker_count * sizeof(keypoint));
        out->further_words = reader_take(&in, total * FURTHER_WORDS_SIZE);
        out->whole = thumbnail_for_query(out->header.width, out->header.height);
        out->whole.planes = reader_take(&in, thumbnail_size(&out->whole));
    }
    return !in.failed && in.rest.size == 0;
}

status keypoints_read(keypoints *out, span bytes)
{
    *out = (keypoints){0};
    if (bytes.size >= sizeof out->header && load_u16(bytes.data) != KEYPOINTS_VERSION)
        return FAIL(STATUS_INCOMPATIBLE,
                    "the keypoints come from version %u of their extractor, and this is %d; "
                    "`pivotdb reindex` describes the objects again",
                    load_u16(bytes.data), KEYPOINTS_VERSION);
    if (bytes.size == 0 || read_string(out, bytes))
        return STATUS_OK;
    *out = (keypoints){0};
    return FAIL(STATUS_DAMAGED, "the keypoints of a view are cut short or changed");
}
