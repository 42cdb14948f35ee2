/* The tokens of a filter expression, and messages that point at a place in it. */
#ifndef PIVOTDB_FILTER_LEXER_H
#define PIVOTDB_FILTER_LEXER_H

#include "db/filter/key.h"

/* A comparison is the set of the outcomes that make it true. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNEQUAL = LESS | GREATER };

typedef enum {
    TOKEN_END,
    TOKEN_WORD, /* a keyword or a field, as it stands */
    TOKEN_PATH, /* a field with quotes or dots: its parts without the quotes, joined by dots */
    TOKEN_TEXT,
    TOKEN_NUMBER,
    TOKEN_COMPARISON,
    TOKEN_OPEN,
    TOKEN_CLOSE,
    TOKEN_COMMA
} token_type;

/* Starts zeroed but for `source`. The caller frees `value`. */
typedef struct {
    const char *source;
    token_type type;
    size_t start, end; /* of the current token in the source */
    buffer value;      /* its bytes, followed by a zero that the size does not count */
    uint8_t comparison;
} lexer;

status lexer_advance(lexer *self);

/* Puts "where: " in front of the message, and after it the source around the byte `at`. Returns
 * STATUS_INVALID. */
status expression_blame(const char *source, size_t at);

#define FAIL_AT(source, at, ...) (error_set(__VA_ARGS__), expression_blame((source), (at)))

#endif
