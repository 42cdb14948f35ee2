/* BMP files of Windows and OS/2: palettes, bit fields, run-length coding and embedded profiles.
 *
 * The format has no library of its own, and those that read it in passing either bring a whole
 * toolkit or refuse sound files and accept ones that are cut short. */
#include "descriptors/formats/image/codec.h"

#include <stdlib.h>

enum { FILE_HEADER = 14, CORE_HEADER = 12, INFO_HEADER = 40, OS2_HEADER = 64, V5_HEADER = 124 };
enum { PLAIN, RLE_8, RLE_4, BIT_FIELDS, ALPHA_BIT_FIELDS = 6 };

typedef struct {
    uint32_t width, height, bits, compression;
    bool top_down;
    uint32_t masks[4]; /* of red, green, blue and alpha */
    uint8_t palette[256][3];
    span pixels, profile;
} bitmap;

static status damaged(const char *cause)
{
    return FAIL(STATUS_BAD_INPUT, "the BMP file is damaged: %s", cause);
}

/* Empty unless all of it is in the file. */
static span part_of(span file, uint64_t start, uint64_t size)
{
    return start + size <= file.size ? (span){file.data + start, size} : (span){0};
}

static status check_layout(const bitmap *self, uint32_t header_size)
{
    const uint32_t bits = self->bits, coding = self->compression;
    const bool fields = coding == BIT_FIELDS || coding == ALPHA_BIT_FIELDS;
    if (bits == 64 || (coding > RLE_4 && (!fields || header_size == OS2_HEADER)))
        return FAIL(STATUS_UNSUPPORTED,
                    "this kind of BMP is not supported: %u bits a pixel with compression %u", bits,
                    coding);
    const bool fits = coding == RLE_8   ? bits == 8
                      : coding == RLE_4 ? bits == 4
                      : fields          ? bits == 16 || bits == 32
                                        : bits == 24 || (bits && 32 % bits == 0);
    return fits ? STATUS_OK : damaged("its number of bits a pixel is impossible");
}

/* A short header lacks the later fields, which then read as 0. */
static status read_header(bitmap *out, span file)
{
    const uint32_t start = load_u32(file.data + 10), size = load_u32(file.data + FILE_HEADER);
    if (size < CORE_HEADER || start < FILE_HEADER + size)
        return damaged("its header has an impossible size");
    if (start > file.size)
        return codec_cut_short("BMP");
    uint8_t header[V5_HEADER] = {0};
    memcpy(header, file.data + FILE_HEADER, MIN(size, sizeof header));
    reader tables = {.rest = part_of(file, FILE_HEADER + size, start - FILE_HEADER - size)};

    const bool core = size == CORE_HEADER;
    const int64_t height = core ? load_u16(header + 6) : (int32_t)load_u32(header + 8);
    *out = (bitmap){.width = core ? load_u16(header + 4) : load_u32(header + 4),
                    .height = (uint32_t)labs(height),
                    .top_down = height < 0,
                    .bits = load_u16(header + (core ? 10 : 14)),
                    .compression = load_u32(header + 16),
                    .pixels = part_of(file, start, file.size - start)};
    TRY(check_layout(out, size));

    if (size == INFO_HEADER && out->compression >= BIT_FIELDS)
        reader_copy(&tables, header + INFO_HEADER, out->compression == BIT_FIELDS ? 12 : 16);
    if (size != OS2_HEADER)
        memcpy(out->masks, header + INFO_HEADER, sizeof out->masks);
    static const uint32_t usual[2][3] = {{0xff0000, 0xff00, 0xff}, {0x7c00, 0x3e0, 0x1f}};
    if (out->compression < BIT_FIELDS)
        memcpy(out->masks, usual[out->bits == 16], sizeof usual[0]);
    if (out->bits != 32 && out->compression < BIT_FIELDS)
        out->masks[3] = 0;

    for (size_t entry = 0; entry < COUNT_OF(out->palette); entry++) {
        uint8_t bgr[4];
        reader_copy(&tables, bgr, core ? 3 : 4);
        memcpy(out->palette[entry], (uint8_t[]){bgr[2], bgr[1], bgr[0]}, 3);
    }
    if (memcmp(header + 56, "DEBM", 4) == 0)
        out->profile =
            part_of(file, FILE_HEADER + (uint64_t)load_u32(header + 112), load_u32(header + 116));
    return image_check_size(out->width, out->height);
}

static uint8_t *row_of(const image *picture, const bitmap *self, size_t stored_row)
{
    return image_row(picture, self->top_down ? stored_row : self->height - 1 - stored_row);
}

/* Index `at` of a run of packed indices, whose highest bits come first. */
static uint32_t index_at(const uint8_t *run, size_t at, uint32_t bits)
{
    return (uint32_t)run[at * bits / 8] >> (8 - bits - at * bits % 8) & ((1U << bits) - 1);
}

static uint8_t field_of(uint32_t pixel, uint32_t mask)
{
    return mask ? (uint8_t)(((uint64_t)(pixel & mask) * 255 + mask / 2) / mask) : 0;
}

static void read_row(uint8_t *to, const uint8_t *from, const bitmap *self, size_t channels)
{
    const size_t step = self->bits / 8;
    const bool whole_bytes = self->compression == PLAIN && step >= 3 && channels == 3;
    for (size_t x = 0; x < self->width; x++, to += channels) {
        const uint8_t *const at = from + x * step;
        if (whole_bytes)
            memcpy(to, (uint8_t[]){at[2], at[1], at[0]}, 3);
        else if (self->bits <= 8)
            memcpy(to, self->palette[index_at(from, x, self->bits)], 3);
        else
            for (size_t channel = 0; channel < channels; channel++)
                to[channel] =
                    field_of(step == 2 ? load_u16(at) : load_u32(at), self->masks[channel]);
    }
}

/* Some programs declare alpha and leave it 0 throughout. */
static void show_if_all_transparent(image *picture)
{
    const size_t size = (size_t)picture->width * picture->height * 4;
    for (size_t at = 3; at < size; at += 4)
        if (picture->pixels[at])
            return;
    for (size_t at = 3; at < size; at += 4)
        picture->pixels[at] = UINT8_MAX;
}

static status read_rows(image *out, const bitmap *self)
{
    const uint64_t row_size = ((uint64_t)self->width * self->bits + 7) / 8;
    const uint64_t stride = ROUND_UP(row_size, 4);
    if (stride * (self->height - 1) + row_size > self->pixels.size)
        return codec_cut_short("BMP");
    TRY(image_create(out, self->width, self->height, self->masks[3] ? 4 : 3));
    for (size_t y = 0; y < self->height; y++)
        read_row(row_of(out, self, y), self->pixels.data + y * stride, self, out->channels);
    if (out->channels == 4)
        show_if_all_transparent(out);
    return STATUS_OK;
}

/* Pixels that the runs skip have the palette's first colour. */
static status read_runs(image *out, const bitmap *self)
{
    enum { END_OF_ROW, END_OF_PICTURE, MOVE, MOST_PIXELS_A_BYTE = 128, SMALL = 1 << 22 };
    const size_t count = (size_t)self->width * self->height;
    /* No memory is set aside for far more pixels than the file could hold. */
    if (count > SMALL && count / MOST_PIXELS_A_BYTE > self->pixels.size)
        return codec_cut_short("BMP");
    TRY(image_create(out, self->width, self->height, 3));
    for (size_t at = 0; at < count; at++)
        memcpy(out->pixels + 3 * at, self->palette[0], 3);
    reader in = {.rest = self->pixels};
    const size_t padded_width = ROUND_UP((size_t)self->width, 32 / self->bits);
    for (size_t x = 0, y = 0; y < self->height;) {
        const uint8_t repeats = reader_u8(&in), code = reader_u8(&in);
        const size_t length = repeats ? repeats : code > MOVE ? code : 0;
        const uint8_t *const run =
            repeats ? &code : reader_take(&in, (length * self->bits + 15) / 16 * 2);
        if (in.failed)
            return codec_cut_short("BMP");
        if (length && x + length > padded_width)
            return damaged("a run goes past the end of its row");
        for (size_t at = 0; at < length && x + at < self->width; at++)
            memcpy(row_of(out, self, y) + 3 * (x + at),
                   self->palette[index_at(run, repeats ? at % (8 / self->bits) : at, self->bits)],
                   3);
        x += length;
        if (!repeats && code == END_OF_PICTURE)
            break;
        if (!repeats && code == END_OF_ROW) {
            x = 0;
            y++;
        } else if (!repeats && code == MOVE) {
            x += reader_u8(&in);
            y += reader_u8(&in);
        }
    }
    return STATUS_OK;
}

status codec_decode_bmp(stored_picture *out, span file, uint32_t least_side)
{
    (void)least_side;
    bitmap self;
    TRY(read_header(&self, file));
    buffer_put(&out->profile, self.profile.data, self.profile.size);
    TRY(buffer_status(&out->profile));
    const bool runs = self.compression == RLE_8 || self.compression == RLE_4;
    return (runs ? read_runs : read_rows)(&out->picture, &self);
}
