/* The picture parsers that are the project's own: format detection, and BMP. */
#include "descriptors/image/image.h"
#include "tests/fuzz/fuzz.h"

static void add_bmp(uint32_t header_size, uint32_t bits, uint32_t compression)
{
    static const uint8_t rest[160] = {255, 0, 0, 0, 0, 255, [100] = 2, 1, 0, 3, 1, 0,
                                      1,   0, 0, 0, 0, 2,   1,         1, 1, 1, 0, 1};
    const uint32_t fields[13] = {0, 0, 154, header_size, 5, 3, bits << 16 | 1, compression};
    buffer file = {0};
    buffer_put(&file, "BM", 2);
    buffer_put(&file, fields, sizeof fields);
    buffer_put(&file, rest, sizeof rest);
    fuzz_add_seed(buffer_span(&file));
    buffer_free(&file);
}

void fuzz_seeds(void)
{
    static const uint32_t kinds[][3] = {{40, 1, 0},  {40, 8, 1},  {40, 4, 2},
                                        {40, 16, 3}, {64, 24, 0}, {124, 32, 3}};
    for (size_t at = 0; at < COUNT_OF(kinds); at++)
        add_bmp(kinds[at][0], kinds[at][1], kinds[at][2]);
    static const uint8_t raw[] = "II*\0\x08\0\0\0\1\0\x12\xc6\1\0\4\0\0\0\1\4";
    fuzz_add_seed((span){raw, sizeof raw});
}

void fuzz_one(span input)
{
    const char *const format = image_format(input);
    if (format && !image_unread_format(input) && strcmp(format, "BMP") != 0)
        return;
    image picture;
    const status result = image_decode(&picture, input, 0);
    FUZZ_REQUIRE((result == STATUS_OK) == (picture.pixels != NULL));
    image_free(&picture);
}
