/* The calling thread's error message. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[ERROR_MESSAGE_SIZE];

/* Builds the new message aside, because the arguments may point into the old one. */
__attribute__((format(printf, 1, 0))) static void compose(const char *format, va_list arguments,
                                                          const char *cause)
{
    char text[ERROR_MESSAGE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    const size_t length = strlen(text);
    if (cause)
        snprintf(text + length, sizeof text - length, ": %s", cause);
    memcpy(message, text, strlen(text) + 1);
}

void error_set(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, NULL);
    va_end(arguments);
}

void error_set_errno(int number, const char *format, ...)
{
    char wording[128];
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, strerror_r(number, wording, sizeof wording));
    va_end(arguments);
}

void error_within(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(format, arguments, message);
    va_end(arguments);
}

const char *error_message(void)
{
    return message;
}
