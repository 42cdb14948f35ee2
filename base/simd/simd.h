/* Run-time choice among the builds of a kernel.
 *
 * A file named *.simd.c is written once, against vector.h, and compiled once for each level. It
 * ends by filling a table of its functions:
 *
 *     const struct sum_kernels SIMD_NAME(sum_kernels) = {.total = total};
 *
 * Its header says SIMD_DECLARE(sum_kernels), and callers write sum_kernels()->total(...). Every
 * level gives the same results, bit for bit. */
#ifndef PIVOTDB_SIMD_H
#define PIVOTDB_SIMD_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdbool.h>

/* The levels of this architecture, slowest first. */
#if defined(__x86_64__)
#define SIMD_EACH_LEVEL(X, name) X(name, portable) X(name, avx2) X(name, avx512)
enum { SIMD_LEVEL_COUNT = 3 };
#elif defined(__aarch64__)
#define SIMD_EACH_LEVEL(X, name) X(name, portable) X(name, neon)
enum { SIMD_LEVEL_COUNT = 2 };
#else
#define SIMD_EACH_LEVEL(X, name) X(name, portable)
enum { SIMD_LEVEL_COUNT = 1 };
#endif

/* The level in use. It starts as the best that the processor has, or as the one that the
 * environment variable PIVOTDB_SIMD names if the processor has that. */
extern atomic_uint simd_level;

const char *simd_level_name(uint32_t level);
bool simd_level_supported(uint32_t level);
status simd_force(const char *name);

#define SIMD_JOIN(name, level) name##_##level
#define SIMD_EXPAND_JOIN(name, level) SIMD_JOIN(name, level)
#define SIMD_NAME(name) SIMD_EXPAND_JOIN(name, SIMD_LEVEL)
#define SIMD_EXTERN(name, level) extern const struct name SIMD_JOIN(name, level);
#define SIMD_ADDRESS(name, level) &SIMD_JOIN(name, level),

#define SIMD_DECLARE(name)                                                                         \
    SIMD_EACH_LEVEL(SIMD_EXTERN, name)                                                             \
    static inline const struct name *name(void)                                                    \
    {                                                                                              \
        static const struct name *const builds[] = {SIMD_EACH_LEVEL(SIMD_ADDRESS, name)};          \
        return builds[atomic_load_explicit(&simd_level, memory_order_relaxed)];                    \
    }

#endif
