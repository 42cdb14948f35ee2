/* Lines for people and for programs. Results go to standard output, all else to standard error.
 *
 * Each function escapes its whole line and ends it, so no name can move the cursor or forge a line.
 */
#ifndef PIVOTDB_CLI_OUTPUT_H
#define PIVOTDB_CLI_OUTPUT_H

#include "cli/memory.h"

#include <jansson.h>

typedef enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE } exit_status;

/* Returns from the calling function unless `step` is done. */
#define REQUIRE(step)                                                                              \
    do {                                                                                           \
        const exit_status required = (step);                                                       \
        if (required != EXIT_DONE)                                                                 \
            return required;                                                                       \
    } while (0)

/* Expressions that print an error and have the exit status as their value. */
#define FAILURE(...) (print_error(__VA_ARGS__), EXIT_FAILED)
#define MISUSE(...) (print_error(__VA_ARGS__), EXIT_USAGE)

void print_line(const char *format, ...) FORMAT_AT(1);

/* To standard error. An error starts with the program's name. */
void print_note(const char *format, ...) FORMAT_AT(1);
void print_error(const char *format, ...) FORMAT_AT(1);

/* One line of ASCII, which the caller frees. */
char *json_line(const json_t *value);

/* Prints that line, and releases `value`. */
void print_json(json_t *value);

/* A string from any bytes, or null for NULL. Bytes that are not UTF-8 are spelled \xNN. */
json_t *json_text(const char *text);
json_t *json_texts(const char *const *texts, size_t count);

/* An object with `text` under `key`. If that is not UTF-8, "<key>_hex" has its exact bytes. */
json_t *json_named(const char *key, const char *text);

/* Moves the members of `more` into `object`, which it returns. */
json_t *json_join(json_t *object, json_t *more);

/* Valid JSON text, which is printed as it is spelled, so that no number is rounded. Null for NULL.
 */
json_t *json_verbatim(const char *text);

/* Null for an infinity or NaN, which JSON lacks. */
json_t *json_number(double number);

#endif
