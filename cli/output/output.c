/* Escaped lines and JSON. */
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

void print_json(json_t *value)
{
    char *const line = allocated(json_dumps(value, JSON_ENSURE_ASCII));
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
    if (text_is_utf8(text))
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

/* Jansson refuses an integer past 64 bits, unless it may take all integers for reals. */
json_t *metadata_parse(const char *text, json_error_t *error)
{
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    json_t *const value = json_loads(text, flags, error);
    return value ? value : json_loads(text, flags | JSON_DECODE_INT_AS_REAL, error);
}

json_t *json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}
