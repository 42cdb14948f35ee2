/* Turning numbers and texts into the payloads of keys. */
#include "db/filter/key.h"

#include "db/decimal.h"

#include <math.h>
#include <utf8proc.h>

__extension__ typedef __int128 int128;

/* Below 10^35, an integer is less than 2^64 above the double before it. */
enum { MAX_EXACT_DIGITS = 35 };

static void append_big_endian(number_payload *out, uint64_t value)
{
    value = __builtin_bswap64(value);
    memcpy(out->bytes + out->size, &value, sizeof value);
    out->size += sizeof value;
}

number_payload number_from_double(double value)
{
    value += 0.0; /* makes -0 into 0 */
    const uint64_t bits = load_u64((const uint8_t *)&value), sign = UINT64_C(1) << 63;
    number_payload number = {0};
    append_big_endian(&number, bits & sign ? ~bits : bits | sign);
    return number;
}

static number_payload number_from_digits(const uint8_t *digits, size_t count, bool negative)
{
    int128 value = 0;
    for (size_t index = 0; index < count; index++)
        value = value * 10 + (digits[index] - '0');
    value = negative ? -value : value;
    double below = (double)value;
    if ((int128)below > value)
        below = nextafter(below, -INFINITY);
    number_payload number = number_from_double(below);
    if (value > (int128)below)
        append_big_endian(&number, (uint64_t)(value - (int128)below));
    return number;
}

bool number_from_text(number_payload *out, span text)
{
    const uint8_t *first = text.data, *end = text.data + text.size;
    while (first < end && *first == ' ')
        first++;
    while (first < end && end[-1] == ' ')
        end--;
    const span trimmed = {first, (size_t)(end - first)};
    if (text_is_word(trimmed, "true") || text_is_word(trimmed, "false")) {
        *out = number_from_double(ascii_lower(*first) == 't');
        return true;
    }
    const uint8_t *const digits = first + (first < end && (*first == '-' || *first == '+'));
    const uint8_t *next = digits;
    while (next < end && ascii_is_digit(*next))
        next++;
    if (next == end && next > digits && next - digits <= MAX_EXACT_DIGITS) {
        *out = number_from_digits(digits, (size_t)(next - digits), *first == '-');
        return true;
    }
    /* This leaves out what else strtod takes: hexadecimal, "inf" and "nan". */
    if (digits == end || (next < end && *next != '.' && ascii_lower(*next) != 'e'))
        return false;
    char *after;
    *out = number_from_double(decimal_read((const char *)first, &after));
    return (const uint8_t *)after == end;
}

bool text_is_ascii(span text)
{
    uint8_t all = 0;
    for (size_t index = 0; index < text.size; index++)
        all |= text.data[index];
    return all < 0x80;
}

bool text_is_word(span text, const char *word)
{
    size_t same = 0;
    while (same < text.size && word[same] && ascii_lower(text.data[same]) == (uint8_t)word[same])
        same++;
    return same == text.size && !word[same];
}

/* Going by way of the upper case also joins the two lower-case sigmas. */
static utf8proc_int32_t fold_character(utf8proc_int32_t character, void *unused)
{
    (void)unused;
    return utf8proc_tolower(utf8proc_toupper(character));
}

void text_fold(buffer *out, span text)
{
    uint8_t *folded = NULL;
    const utf8proc_ssize_t size =
        text_is_ascii(text)
            ? UTF8PROC_ERROR_INVALIDUTF8
            : utf8proc_map_custom(text.data, (utf8proc_ssize_t)text.size, &folded,
                                  UTF8PROC_STABLE | UTF8PROC_COMPOSE, fold_character, NULL);
    out->failed |= size == UTF8PROC_ERROR_NOMEM;
    if (size >= 0)
        text = (span){folded, (size_t)size};
    uint8_t *const copy = buffer_extend(out, text.size);
    for (size_t index = 0; copy && index < text.size; index++)
        copy[index] = ascii_lower(text.data[index]);
    free(folded);
}
