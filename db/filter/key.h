/* Keys: the values of fields as bytes whose order, by memcmp, is the order of the values.
 *
 * A key is a class byte and a payload. One value may have several keys: the text "1.50" is found as
 * text and as a number, and the number 150 as a number and by LIKE. Every comparison with a
 * constant is thus a few intervals of keys. */
#ifndef PIVOTDB_FILTER_KEY_H
#define PIVOTDB_FILTER_KEY_H

#include "base/bytes.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef enum {
    KEY_NUMBER,
    KEY_NUMERAL, /* the number that a text spells */
    KEY_ASCII,   /* a text in ASCII */
    KEY_FOLDED,  /* what LIKE sees of any other text, or of a number */
    KEY_UNICODE, /* any other text, which need not be valid UTF-8 */
    KEY_NESTED,  /* a JSON object or an array: not null, and equal to nothing. No payload. */
    KEY_OMITTED, /* the field is too large for its column, so read the record. No payload. */
    KEY_CLASSES
} key_class;

/* A number's payload: the greatest double that is not above it, in 8 bytes, and then 8 more for the
 * rest of an integer that a double cannot hold. */
typedef struct {
    uint8_t bytes[16];
    uint32_t size;
} number_payload;

static inline span number_span(const number_payload *number)
{
    return (span){number->bytes, number->size};
}

number_payload number_from_double(double value);

/* Whether the text spells a decimal number, or is true or false (1 and 0) in any case. Integers of
 * up to 35 digits are exact. The byte after the text must be readable, and no part of a number. */
bool number_from_text(number_payload *out, span text);

bool text_is_ascii(span text);

static inline span text_span(const char *text)
{
    return (span){(const uint8_t *)text, strlen(text)};
}

static inline uint8_t ascii_lower(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

static inline bool ascii_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Whether the text is `word`, which is in lower case, but for the case of its ASCII letters. */
bool text_is_word(span text, const char *word);

/* Appends the text in Unicode's composed form, with each character in one case. Of a text that is
 * not UTF-8, only the ASCII letters are changed. */
void text_fold(buffer *out, span text);

/* Most keys are short, so that a call of memcmp would cost more than the comparison. */
static inline int key_compare(span a, span b)
{
    const size_t common = MIN(a.size, b.size), word = sizeof(uint64_t);
    for (size_t at = 0; common < word && at < common; at++)
        if (a.data[at] != b.data[at])
            return a.data[at] - b.data[at];
    for (size_t next = 0; common >= word && next < common; next += word) {
        const size_t at = MIN(next, common - word);
        const uint64_t left = load_u64(a.data + at), right = load_u64(b.data + at);
        if (left != right)
            return __builtin_bswap64(left) < __builtin_bswap64(right) ? -1 : 1;
    }
    return (a.size > b.size) - (a.size < b.size);
}

static inline bool key_equal(span a, span b)
{
    return a.size == b.size && key_compare(a, b) == 0;
}

static inline uint32_t key_hash(span key)
{
    /* One product is enough for the usual key, a number or a word. */
    if (key.size >= 8 && key.size <= 16) {
        __extension__ const unsigned __int128 product =
            (unsigned __int128)(load_u64(key.data) ^ XXH_PRIME64_1) *
            (load_u64(key.data + key.size - 8) ^ XXH_PRIME64_2);
        return (uint32_t)(((uint64_t)product ^ (uint64_t)(product >> 64)) * XXH_PRIME64_3 >> 32);
    }
    return (uint32_t)XXH3_64bits(key.data, key.size);
}

#endif
