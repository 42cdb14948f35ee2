/* Prints lines with their control characters escaped, and builds JSON from text that may hold any
 * bytes. */
#include "cli/output/output.h"

#include "cli/output/progress.h"
#include "cli/output/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void put_line(FILE *to, const char *prefix,
                                                           const char *format, va_list arguments)
{
    char *const text = format_text(format, arguments);
    char *const printable = text_printable(text);
    progress_erase();
    if (to != stdout)
        fflush(stdout);
    fprintf(to, "%s%s\n", prefix, printable);
    free(printable);
    free(text);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_line(stdout, "", format, arguments);
    va_end(arguments);
}

void print_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_line(stderr, "", format, arguments);
    va_end(arguments);
}

void print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_line(stderr, "pivotdb: ", format, arguments);
    va_end(arguments);
}

/* Jansson has no value for verbatim text. So that travels as a string with a zero byte in front,
 * which no other string has, and loses its quotes and their escapes once the line is made. */
static const char VERBATIM_OPENING[] = "\"\\u0000";

json_t *json_verbatim(const char *text)
{
    if (!text)
        return json_null();
    const size_t size = strlen(text) + 1;
    char *const marked = allocated(calloc(size + 1, 1));
    stpcpy(marked + 1, text);
    json_t *const value = json_stringn(marked, size);
    free(marked);
    return value ? value : json_null();
}

/* Returns what follows the closing quote. Line ends and tabs can only stand between tokens, and
 * characters outside ASCII only in strings, where their escapes are right. */
static const char *unquote(char **end, const char *at)
{
    for (; *at != '"'; at++) {
        const bool escaped = *at == '\\' && at[1] != 'u';
        at += escaped;
        if (!escaped || *at == '"' || *at == '\\')
            *(*end)++ = *at;
    }
    return at + 1;
}

char *json_line(const json_t *value)
{
    char *const line = allocated(json_dumps(value, JSON_ENSURE_ASCII | JSON_ENCODE_ANY));
    char *end = line;
    const char *rest = line;
    for (const char *found; (found = strstr(rest, VERBATIM_OPENING));) {
        memmove(end, rest, (size_t)(found - rest));
        end += found - rest;
        rest = unquote(&end, found + strlen(VERBATIM_OPENING));
    }
    memmove(end, rest, strlen(rest) + 1);
    return line;
}

void print_json(json_t *value)
{
    char *const line = json_line(value);
    progress_erase();
    puts(line);
    free(line);
    json_decref(value);
}

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    char *const valid = text_as_utf8(text);
    json_t *const value = json_string(valid);
    free(valid);
    return value;
}

json_t *json_texts(const char *const *texts, size_t count)
{
    json_t *const array = json_array();
    for (size_t index = 0; index < count; index++)
        json_array_append_new(array, json_text(texts[index]));
    return array;
}

json_t *json_named(const char *key, const char *text)
{
    json_t *const object = json_pack("{so}", key, json_text(text));
    if (!text || text_is_utf8(text))
        return object;
    char *const hex = scratch_array(strlen(text) + 1, 2);
    for (size_t index = 0; text[index]; index++)
        sprintf(hex + 2 * index, "%02x", (uint8_t)text[index]);
    json_object_set_new(object, scratch_format("%s_hex", key), json_string(hex));
    return object;
}

json_t *json_join(json_t *object, json_t *more)
{
    json_object_update_new(object, more);
    return object;
}

json_t *json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}
