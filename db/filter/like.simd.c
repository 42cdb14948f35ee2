/* Finding all places at which a piece of a pattern matches, a vector of places at a time. */
#include "db/filter/like.h"
#include "base/simd/vector.h"

enum { STEP = 64, VECTORS = STEP / VECTOR_BYTES };

/* One byte of a piece: the text's byte at `offset`, with `case_bit` set, must be `wanted`. */
typedef struct {
    vu8 case_bit, wanted;
    size_t offset;
} byte_test;

ALWAYS_INLINE uint64_t find_step(const uint8_t *text, const byte_test *tests, size_t count)
{
    vu8 differences[VECTORS] = {0};
    for (const byte_test *test = tests; test < tests + count; test++)
        for (size_t part = 0; part < VECTORS; part++)
            differences[part] |=
                (vector_load(text + test->offset + part * VECTOR_BYTES) | test->case_bit) ^
                test->wanted;
    uint64_t found = 0;
    for (size_t part = 0; part < VECTORS; part++)
        found |= vector_zero_bytes(differences[part]) << part * VECTOR_BYTES;
    return found;
}

static void find(uint8_t *out, span text, span piece)
{
    byte_test tests[MAX_PIECE];
    size_t count = 0;
    for (size_t offset = 0; offset < piece.size; offset++) {
        const uint8_t byte = piece.data[offset], case_bit = like_case_bit(byte);
        if (byte != LIKE_ANY_CHARACTER)
            tests[count++] = (byte_test){(vu8){0} + case_bit, (vu8){0} + byte, offset};
    }
    uint8_t padded[STEP + MAX_PIECE] = {0};
    for (size_t at = 0; at < text.size; at += STEP) {
        const uint8_t *from = text.data + at;
        if (text.size - at < STEP + piece.size)
            from = memcpy(padded, from, text.size - at);
        const uint64_t found = find_step(from, tests, count);
        memcpy(out + at / 8, &found, sizeof found);
    }
}

const struct like_kernels SIMD_NAME(like_kernels) = {.find = find};
