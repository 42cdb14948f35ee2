/* Cutting an expression into tokens. Besides SQL's spelling it takes what word processors and
 * phones make of it: typographic quotes, minus signs and spaces. */
#include "db/filter/lexer.h"

#include <stdio.h>

enum { CONTEXT = 30 }; /* bytes shown on each side of a mistake */

/* Each list has its ASCII first, and ends with NULL. */
static const char *const spaces[] = {" ",      "\t",     "\n",     "\r",     "\f",     "\u00a0",
                                     "\u2009", "\u200b", "\u202f", "\u3000", "\ufeff", NULL};
static const char *const single_quotes[] = {"'", "\u2018", "\u2019", "\u201a", NULL};
static const char *const double_quotes[] = {"\"", "`", "\u201c", "\u201d", "\u201e", NULL};
static const char *const minus_signs[] = {"-", "\u2212", "\u2013", NULL};

typedef struct {
    const char *spelling;
    token_type type;
    uint8_t comparison;
} symbol;

/* The first that fits counts. */
static const symbol symbols[] = {{",", TOKEN_COMMA, 0},
                                 {"<=", TOKEN_COMPARISON, LESS | EQUAL},
                                 {">=", TOKEN_COMPARISON, GREATER | EQUAL},
                                 {"<>", TOKEN_COMPARISON, UNEQUAL},
                                 {"!=", TOKEN_COMPARISON, UNEQUAL},
                                 {"==", TOKEN_COMPARISON, EQUAL},
                                 {"=", TOKEN_COMPARISON, EQUAL},
                                 {"<", TOKEN_COMPARISON, LESS},
                                 {">", TOKEN_COMPARISON, GREATER},
                                 {"\u2264", TOKEN_COMPARISON, LESS | EQUAL},
                                 {"\u2265", TOKEN_COMPARISON, GREATER | EQUAL},
                                 {"\u2260", TOKEN_COMPARISON, UNEQUAL},
                                 {"(", TOKEN_OPEN, 0},
                                 {")", TOKEN_CLOSE, 0}};

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

status expression_blame(const char *source, size_t at)
{
    size_t characters = 1, first = at - MIN(at, CONTEXT), end = at + strnlen(source + at, CONTEXT);
    for (size_t index = 0; index < at; index++)
        characters += !continues_character(source[index]);
    while (first < at && continues_character(source[first]))
        first++;
    while (end > at && continues_character(source[end]))
        end--;
    char cause[ERROR_MESSAGE_SIZE / 2], around[2 * CONTEXT + 16];
    snprintf(cause, sizeof cause, "%s", error_message());
    snprintf(around, sizeof around, "%s%.*s>>>%.*s%s", first ? "..." : "", (int)(at - first),
             source + first, (int)(end - at), source + at, source[end] ? "..." : "");
    for (char *byte = around; *byte; byte++)
        if ((uint8_t)*byte < ' ')
            *byte = ' ';
    return FAIL(STATUS_INVALID, "where: %s, at character %zu: %s", cause, characters, around);
}

static size_t prefix_size(const char *text, const char *prefix)
{
    size_t size = 0;
    while (prefix[size] && text[size] == prefix[size])
        size++;
    return prefix[size] ? 0 : size;
}

/* The size of the one of `list` that the text starts with, or 0. */
static size_t starts_with(const char *text, const char *const *list)
{
    for (; *list && ((uint8_t)*text >= 0x80 || (uint8_t) * *list < 0x80); list++)
        if (prefix_size(text, *list))
            return strlen(*list);
    return 0;
}

static const symbol *symbol_at(const char *text)
{
    for (const symbol *row = symbols; row < symbols + COUNT_OF(symbols); row++)
        if (prefix_size(text, row->spelling))
            return row;
    return NULL;
}

static bool is_in_word(const char *text)
{
    const uint8_t byte = ascii_lower((uint8_t)*text);
    if (byte < 0x80)
        return (byte >= 'a' && byte <= 'z') || ascii_is_digit(byte) || byte == '_';
    return !starts_with(text, spaces) && !starts_with(text, single_quotes) &&
           !starts_with(text, double_quotes) && !starts_with(text, minus_signs) && !symbol_at(text);
}

/* What opens with a plain quote ends only with that quote, so any text can be written. What opens
 * with a typographic one ends with any of `quotes` that is not an apostrophe inside a word. */
static status take_quoted(lexer *self, const char *const *quotes)
{
    const size_t opening = self->end;
    const char *next = self->source + opening;
    const char plain[] = {*next, 0};
    const bool typographic = (uint8_t)*next >= 0x80;
    const char *const only_plain[] = {plain, NULL};
    const char *const *const closing = typographic ? quotes : only_plain;
    for (next += starts_with(next, quotes); *next;) {
        const size_t size = starts_with(next, closing);
        const size_t doubled = size ? starts_with(next + size, closing) : 0;
        if (size && !doubled && !(typographic && is_in_word(next + size))) {
            self->end = (size_t)(next + size - self->source);
            return STATUS_OK;
        }
        const size_t taken = size ? size + doubled : typographic ? 1 : strcspn(next, plain);
        buffer_put(&self->value, doubled ? closing[0] : next, doubled ? 1 : taken);
        next += taken;
    }
    return FAIL_AT(self->source, opening, "this quote is never closed");
}

static status take_field(lexer *self)
{
    self->type = TOKEN_WORD;
    for (;;) {
        const size_t first = self->end;
        if (starts_with(self->source + first, double_quotes)) {
            self->type = TOKEN_PATH;
            TRY(take_quoted(self, double_quotes));
        } else {
            while (is_in_word(self->source + self->end))
                self->end++;
            if (self->end == first)
                return FAIL_AT(self->source, first, "expected a key after the dot");
            buffer_put(&self->value, self->source + first, self->end - first);
        }
        if (self->source[self->end] == '-' && is_in_word(self->source + self->end + 1) &&
            !ascii_is_digit((uint8_t)self->source[self->end + 1]))
            return FAIL_AT(self->source, self->start,
                           "a field with a hyphen goes in double quotes, and text in single ones");
        if (self->source[self->end] != '.')
            return STATUS_OK;
        self->type = TOKEN_PATH;
        buffer_put(&self->value, &self->source[self->end++], 1);
    }
}

/* Takes all that clings to the number, so that "20kg" and "2024-01-31" are refused as a whole. */
static void take_number(lexer *self, size_t sign_size)
{
    const char *const first = self->source + self->end + sign_size, *end = first;
    while (is_in_word(end) || (*end && strchr(".+-:/", *end)))
        end++;
    if (sign_size && self->source[self->end] != '+')
        buffer_put(&self->value, "-", 1);
    buffer_put(&self->value, first, (size_t)(end - first));
    self->type = TOKEN_NUMBER;
    self->end = (size_t)(end - self->source);
}

static status take_token(lexer *self)
{
    const char *const text = self->source + self->start;
    const bool quoted = starts_with(text, single_quotes);
    const symbol *const found = quoted ? NULL : symbol_at(text);
    const size_t sign_size = *text == '+' ? 1 : starts_with(text, minus_signs);
    if (!*text) {
        self->type = TOKEN_END;
    } else if (found) {
        self->type = found->type;
        self->comparison = found->comparison;
        self->end += strlen(found->spelling);
    } else if (quoted) {
        self->type = TOKEN_TEXT;
        return take_quoted(self, single_quotes);
    } else if (ascii_is_digit((uint8_t)text[sign_size + (text[sign_size] == '.')])) {
        take_number(self, sign_size);
    } else if (is_in_word(text) || starts_with(text, double_quotes)) {
        return take_field(self);
    } else {
        return FAIL_AT(self->source, self->start, "%s",
                       strchr("&|!", *text)    ? "write and, or and not as words"
                       : strchr("[{", *text)   ? "a list goes in round brackets, after in"
                       : strchr("+-*/", *text) ? "a filter has no arithmetic"
                                               : "this character has no meaning outside quotes");
    }
    return STATUS_OK;
}

status lexer_advance(lexer *self)
{
    for (size_t size; (size = starts_with(self->source + self->end, spaces));)
        self->end += size;
    self->start = self->end;
    self->value.size = 0;
    TRY(take_token(self));
    buffer_put_u8(&self->value, 0);
    TRY(buffer_status(&self->value));
    self->value.size--;
    return STATUS_OK;
}
