/* Splits text into words and converts numbers, which is most of the time that a text mesh takes. */
#include "descriptors/formats/mesh/scan.h"

#include <errno.h>
#include <iconv.h>
#include <math.h>
#include <strings.h>

enum { MAX_EXPONENT = 9999, QUOTED_LENGTH = 40 };

static const uint64_t MANTISSA_FULL = 1000000000000000000U;
static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool ends_line(uint8_t c)
{
    return c == '\n' || c == '\r';
}

static bool ends_word(uint8_t c)
{
    return c <= ' ' || c == '#';
}

static bool is_digit(uint8_t c)
{
    return c >= '0' && c <= '9';
}

bool word_is(span word, const char *text)
{
    return word.size == strlen(text) && strncasecmp((const char *)word.data, text, word.size) == 0;
}

bool starts_with(span head, const char *text)
{
    return head.size >= strlen(text) && memcmp(head.data, text, strlen(text)) == 0;
}

static status convert(buffer *out, span text, const char *encoding)
{
    size_t room = 2 * text.size;
    char *to = (char *)buffer_extend(out, room), *from = unconst(text.data);
    if (!to)
        return FAIL_MEMORY();
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL_ERRNO(errno, "cannot convert it from %s", encoding);
    const bool valid = iconv(converter, &from, &text.size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    out->size -= room;
    return valid ? STATUS_OK
                 : FAIL(STATUS_BAD_INPUT, "its %s text is invalid or cut short", encoding);
}

status scan_decode(span *bytes, buffer *converted)
{
    if (starts_with(*bytes, "\xff\xfe") || starts_with(*bytes, "\xfe\xff")) {
        TRY(convert(converted, *bytes,
                    bytes->size >= 4 && load_u32(bytes->data) == 0xfeff ? "UTF-32" : "UTF-16"));
        *bytes = buffer_span(converted);
    }
    while (starts_with(*bytes, "\xef\xbb\xbf"))
        *bytes = (span){bytes->data + 3, bytes->size - 3};
    return STATUS_OK;
}

scanner scan_begin(span text)
{
    const uint8_t *const start = text.size ? text.data : (const uint8_t *)"";
    return (scanner){start, start, start + text.size};
}

void scan_skip_line(scanner *in)
{
    while (in->at < in->end && !ends_line(*in->at))
        in->at++;
}

span scan_rest_of_line(scanner *in)
{
    scan_more_on_line(in);
    const uint8_t *const start = in->at;
    scan_skip_line(in);
    const uint8_t *end = in->at;
    while (end > start && end[-1] <= ' ')
        end--;
    return (span){start, (size_t)(end - start)};
}

bool scan_more_on_line(scanner *in)
{
    while (in->at < in->end && *in->at <= ' ' && !ends_line(*in->at))
        in->at++;
    return in->at < in->end && !ends_word(*in->at);
}

static inline const uint8_t *next_word(const scanner *in)
{
    const uint8_t *at = in->at;
    if (in->end - at > 1 && at[0] <= ' ' && !ends_word(at[1]))
        return at + 1; /* nearly always */
    for (bool comment = false; at < in->end && (comment || ends_word(*at)); at++)
        comment = *at == '#' || (comment && !ends_line(*at));
    return at;
}

bool scan_more(scanner *in)
{
    in->at = next_word(in);
    return in->at < in->end;
}

span scan_word(scanner *in)
{
    scan_more(in);
    const uint8_t *const start = in->at;
    while (in->at < in->end && !ends_word(*in->at))
        in->at++;
    return (span){start, (size_t)(in->at - start)};
}

bool scan_accept(scanner *in, const char *word)
{
    scanner after = *in;
    if (!word_is(scan_word(&after), word))
        return false;
    *in = after;
    return true;
}

status scan_expect(scanner *in, const char *word)
{
    return scan_accept(in, word) ? STATUS_OK : scan_failure(in, word);
}

status scan_failure(scanner *in, const char *expected)
{
    const span word = scan_word(in);
    if (in->at == in->end)
        return FAIL(STATUS_BAD_INPUT, "the file is cut short: expected %s", expected);
    size_t line = 1;
    for (const uint8_t *at = in->start; at < word.data; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    char quoted[QUOTED_LENGTH + 1] = "";
    for (size_t i = 0; i < MIN(word.size, QUOTED_LENGTH); i++)
        quoted[i] = (char)(word.data[i] < 0x7f ? word.data[i] : '?');
    return FAIL(STATUS_BAD_INPUT, "line %zu: expected %s, found \"%s\"", line, expected, quoted);
}

static bool take_sign(const uint8_t **at, const uint8_t *end)
{
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

/* Appends digits to `value` until they end or it is full. Up to seven are converted at once within
 * one register, as a branch for each is mispredicted at the end of every number. */
static inline const uint8_t *take_digits(uint64_t *value, const uint8_t *at, const uint8_t *end)
{
    if (end - at >= 8 && *value < MANTISSA_FULL / 10000000) {
        const uint64_t digits = load_u64(at) ^ 0x3030303030303030;
        const uint64_t others = ((digits + 0x7676767676767676) | digits) & 0x8080808080808080;
        const uint32_t count = (uint32_t)__builtin_ctzll(others | 1ULL << 63) / 8;
        uint64_t run = digits << 8 << (56 - 8 * count);
        run = (run * 10 + (run >> 8)) & 0x00ff00ff00ff00ff;
        run = (run * 100 + (run >> 16)) & 0x0000ffff0000ffff;
        *value = *value * (uint64_t)(int64_t)POWERS_OF_TEN[count] +
                 (uint32_t)(run * 10000 + (run >> 32));
        at += count;
    }
    for (; at < end && is_digit(*at) && *value < MANTISSA_FULL; at++)
        *value = 10 * *value + (uint64_t)(*at - '0');
    return at;
}

/* Right to an ulp or two of a double, and positions end up as floats. */
static bool take_decimal(double *out, scanner *in)
{
    const uint8_t *at = in->at, *const end = in->end;
    const bool negative = take_sign(&at, end);
    const uint8_t *const digits = at;
    uint64_t mantissa = 0;
    int64_t exponent = 0;
    for (at = take_digits(&mantissa, at, end); at < end && is_digit(*at); at++)
        exponent++;
    const bool has_point =
        at < end && (*at == '.' || (*at == ',' && end - at > 1 && is_digit(at[1])));
    const uint8_t *const fraction = at + has_point;
    at = take_digits(&mantissa, fraction, end);
    exponent -= at - fraction;
    while (at < end && is_digit(*at))
        at++;
    if (at == digits + has_point)
        return false;
    if (at < end && (*at == 'e' || *at == 'E')) {
        at++;
        const bool downwards = take_sign(&at, end);
        if (at == end || !is_digit(*at))
            return false;
        int64_t power = 0;
        for (; at < end && is_digit(*at); at++)
            power = MIN(10 * power + (*at - '0'), MAX_EXPONENT);
        exponent += downwards ? -power : power;
    }
    if (at < end && (*at > ' ' && (*at != '#' || at[-1] == '.')))
        return false;

    const size_t size = (size_t)(exponent < 0 ? -exponent : exponent);
    const double scale = size < COUNT_OF(POWERS_OF_TEN) ? POWERS_OF_TEN[size]
                         : mantissa                     ? pow(10, (double)size)
                                                        : 1;
    const double value = exponent < 0 ? (double)mantissa / scale : (double)mantissa * scale;
    *out = negative ? -value : value;
    in->at = at;
    return true;
}

/* NaN and infinity as C libraries print them. They are common in normals, which nothing reads. */
static bool take_non_finite(double *out, scanner *in)
{
    static const char *const SPELLINGS[] = {"nan", "inf", "1.#"};
    const uint8_t *at = in->at;
    take_sign(&at, in->end);
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (in->end - at >= 3 && word_is((span){at, 3}, SPELLINGS[i])) {
            while (in->at<in->end && * in->at> ' ')
                in->at++;
            *out = NAN;
            return true;
        }
    return false;
}

status scan_numbers(double *out, size_t count, scanner *in)
{
    for (size_t i = 0; i < count; i++) {
        in->at = next_word(in);
        if (!take_decimal(&out[i], in) && !take_non_finite(&out[i], in))
            return scan_failure(in, "a number");
    }
    return STATUS_OK;
}

status scan_count(uint64_t *out, scanner *in)
{
    in->at = next_word(in);
    uint64_t value = 0;
    const uint8_t *const at = take_digits(&value, in->at, in->end);
    *out = value;
    if (at == in->at || (at < in->end && !ends_word(*at)))
        return scan_failure(in, "a whole number");
    in->at = at;
    return STATUS_OK;
}
