/* SQL's LIKE, ignoring case: '%' stands for any run of characters and '_' for any one. */
#ifndef PIVOTDB_FILTER_LIKE_H
#define PIVOTDB_FILTER_LIKE_H

#include "base/simd/simd.h"
#include "db/filter/column.h"

/* A compiled pattern is folded text, with the wildcards as two bytes that UTF-8 never has. */
enum { LIKE_ANY_RUN = 0xff, LIKE_ANY_CHARACTER = 0xfe };

/* Appends the compiled pattern. `escape` is one ASCII character, or 0 for none. Returns false if
 * the pattern ends with that character, or has the byte of a wildcard. */
bool like_compile(buffer *out, span pattern, uint8_t escape);

/* Sets out[row] to `value` for the rows that have a value like the compiled pattern. */
status like_mark(uint8_t out[RANGE_ROWS], const field_column *from, span pattern, uint8_t value,
                 buffer *scratch);

/* A *piece* is a part of a pattern between two '%'. */
enum { MAX_PIECE = 64 };

/* The bit by which the other case of a folded byte differs, or 0. */
static inline uint8_t like_case_bit(uint8_t byte)
{
    return byte >= 'a' && byte <= 'z' ? 0x20 : 0;
}

struct like_kernels {
    /* Sets bit i of `out` if the piece matches the bytes from text[i] on, taking '_' for one byte.
     * It writes whole words, and bits where the piece would reach past the text mean nothing. */
    void (*find)(uint8_t *out, span text, span piece);
};
SIMD_DECLARE(like_kernels)

#endif
