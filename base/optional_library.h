/* Shared libraries that are loaded when they are first needed, so that the program starts quickly
 * and runs without them. Their headers are needed to build.
 *
 *     #define WEBP_FUNCTIONS(X) X(WebPGetInfo) X(WebPFree)
 *     OPTIONAL_LIBRARY(webp, WEBP_FUNCTIONS, "reading WebP", "libwebp7", "libwebp.so.7")
 *
 *     TRY(webp_load());
 *     webp.WebPGetInfo(...);
 *
 * Any thread may load. A library stays loaded for good, and a load that failed is tried again by
 * the next call, so a long-running program sees a library that was installed meanwhile. */
#ifndef PIVOTDB_OPTIONAL_LIBRARY_H
#define PIVOTDB_OPTIONAL_LIBRARY_H

#include "base/error.h"

#include <stdatomic.h>
#include <stddef.h>

typedef struct {
    const char *purpose;        /* starts the message: "<purpose> needs ..." */
    const char *package;        /* the Debian package that the message tells the user to install */
    const char *const *files;   /* sonames or paths, tried in order; ends with NULL */
    const char *const *symbols; /* ends with NULL */
    void *functions;            /* receives one pointer for each symbol, in their order */
    atomic_bool loaded;
} optional_library;

/* Fails with STATUS_UNSUPPORTED if no file loads and has every symbol. */
status optional_library_load(optional_library *library);

/* Defines `name`, a struct with a typed pointer for each function in the list `FUNCTIONS`, and
 * `status name_load(void)`, which fills it. The remaining arguments are the sonames. */
#define OPTIONAL_LIBRARY(name, FUNCTIONS, for_what, from_package, ...)                             \
    static struct {                                                                                \
        FUNCTIONS(OPTIONAL_POINTER)                                                                \
    } name;                                                                                        \
    static status name##_load(void)                                                                \
    {                                                                                              \
        static const char *const files[] = {__VA_ARGS__, NULL};                                    \
        static const char *const symbols[] = {FUNCTIONS(OPTIONAL_SYMBOL) NULL};                    \
        static optional_library library = {for_what, from_package, files, symbols, &(name), 0};    \
        return optional_library_load(&library);                                                    \
    }
#define OPTIONAL_POINTER(function) __typeof__(function) *(function);
#define OPTIONAL_SYMBOL(function) #function,

#endif
