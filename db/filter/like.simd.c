/* Finding all places at which a piece of a pattern matches, a vector of places at a time. */
#include "db/filter/like.h"
#include "base/simd/vector.h"

enum { STEP = 64, VECTORS = STEP / VECTOR_BYTES };

/* One byte of a piece: the text's byte, with `free_bit` set, must be `wanted`. */
typedef struct {
    vu8 free_bit, wanted;
} byte_test;

ALWAYS_INLINE uint64_t find_step(const uint8_t *text, const byte_test *tests, size_t count)
{
    vu8 differences[VECTORS] = {0};
    for (size_t offset = 0; offset < count; offset++)
        for (size_t part = 0; part < VECTORS; part++)
            differences[part] |=
                (vector_load(text + offset + part * VECTOR_BYTES) | tests[offset].free_bit) ^
                tests[offset].wanted;
    uint64_t found = 0;
    for (size_t part = 0; part < VECTORS; part++)
        found |= vector_zero_bytes(differences[part]) << part * VECTOR_BYTES;
    return found;
}

ALWAYS_INLINE void find_all(uint64_t *out, span text, const byte_test *tests, size_t count)
{
    uint8_t padded[2 * STEP]; /* no test wants a zero */
    for (size_t at = 0; at <= text.size; at += STEP) {
        const uint8_t *from = text.data + at;
        if (text.size - at < sizeof padded) {
            memset(padded, 0, sizeof padded);
            from = memcpy(padded, from, text.size - at);
        }
        out[at / STEP] = find_step(from, tests, count);
    }
}

static void find(uint64_t *out, span text, span piece)
{
    byte_test tests[MAX_PIECE];
    for (size_t offset = 0; offset < piece.size; offset++) {
        const uint8_t byte = piece.data[offset], case_bit = byte >= 'a' && byte <= 'z' ? 0x20 : 0;
        tests[offset] = (byte_test){(vu8){0} + case_bit, (vu8){0} + byte};
    }
    find_all(out, text, tests, piece.size);
}

static size_t find_classes(uint64_t *out, span text)
{
    _Static_assert((KEY_ASCII | 1) == KEY_FOLDED, "one test finds both");
    find_all(out, text, &(byte_test){(vu8){0} + 1, (vu8){0} + KEY_FOLDED}, 1);
    size_t count = 0;
    for (size_t word = 0; word <= text.size / STEP; word++)
        count += (size_t)__builtin_popcountll(out[word]);
    return count;
}

const struct like_kernels SIMD_NAME(like_kernels) = {.find = find, .find_classes = find_classes};
