/* Failures: a code that is returned, and a one-line message kept for the calling thread.
 *
 * The place that detects a failure states the cause with FAIL. Callers that know more, such as the
 * file or the object, put it in front with error_within. */
#ifndef PIVOTDB_ERROR_H
#define PIVOTDB_ERROR_H

#include <stdint.h>

/* The values are those of the public pvdb_status, which documents them. */
typedef int32_t status;
enum {
    STATUS_OK,
    STATUS_INVALID,
    STATUS_BAD_INPUT,
    STATUS_UNSUPPORTED,
    STATUS_LIMIT,
    STATUS_NOT_FOUND,
    STATUS_EXISTS,
    STATUS_INCOMPATIBLE,
    STATUS_DAMAGED,
    STATUS_BUSY,
    STATUS_SYSTEM,
    STATUS_NO_MEMORY,
    STATUS_CANCELLED
};

enum { ERROR_MESSAGE_SIZE = 5120 }; /* the longest name, and a sentence about it */

#define PRINTF_LIKE(at) __attribute__((format(printf, (at), (at) + 1)))

/* Expressions that set the message and have the code as their value. */
#define FAIL(code, ...) (error_set(__VA_ARGS__), (status)(code))
#define FAIL_MEMORY() FAIL(STATUS_NO_MEMORY, "out of memory")
#define FAIL_ERRNO(number, ...) (error_set_errno((number), __VA_ARGS__), (status)STATUS_SYSTEM)
#define FAIL_WITHIN(code, ...) (error_within(__VA_ARGS__), (code))

/* Returns from the calling function if `call` fails. For functions with nothing to release. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const status tried = (call);                                                               \
        if (tried != STATUS_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

void error_set(const char *format, ...) PRINTF_LIKE(1);

/* Sets "<text>: <the system's wording of errno `number`>". */
void error_set_errno(int number, const char *format, ...) PRINTF_LIKE(2);

/* Turns the message into "<text>: <message>". */
void error_within(const char *format, ...) PRINTF_LIKE(1);

const char *error_message(void);

#endif
