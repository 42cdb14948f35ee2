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

/* Sets out[row] to `value` for the rows that have a value like the compiled pattern. No row may
 * have a bit that `value` lacks. */
status like_mark(uint8_t out[RANGE_ROWS], const field_column *from, span pattern, uint8_t value,
                 buffer *scratch);

/* A *piece* is a run of a pattern's bytes without a wildcard. */
enum { MAX_PIECE = 63 };

/* Each writes text.size / 64 + 1 words, with bit i for the byte text[i]. */
struct like_kernels {
    /* The places at which the piece starts, in either case. */
    void (*find)(uint64_t *out, span text, span piece);
    /* The bytes KEY_ASCII and KEY_FOLDED. Returns their number. */
    size_t (*find_classes)(uint64_t *out, span text);
};
SIMD_DECLARE(like_kernels)

#endif
