/* What the C tests share: cmocka, scratch folders and the optional data sets. */
#ifndef PIVOTDB_TEST_SUPPORT_H
#define PIVOTDB_TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/bytes.h"
#include "base/random.h"
#include "base/simd/simd.h"

/* The abort that cannot be reached tells the static analyser that a failed check does not return.
 */
#define FAIL_TEST(...)                                                                             \
    do {                                                                                           \
        fail_msg(__VA_ARGS__);                                                                     \
        __builtin_abort();                                                                         \
    } while (0)

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != STATUS_OK)                                                                   \
            FAIL_TEST("%s: %s", #call, error_message());                                           \
    } while (0)

/* The call must fail with this code, and its message must contain `words`. */
#define assert_fails(call, code, words)                                                            \
    do {                                                                                           \
        assert_int_equal((call), (code));                                                          \
        if (!strstr(error_message(), (words)))                                                     \
            FAIL_TEST("\"%s\" does not mention \"%s\"", error_message(), (words));                 \
    } while (0)

/* Runs a statement at each kernel level of this processor, ending at the best. */
#define FOR_EACH_SIMD_LEVEL(level)                                                                 \
    for (uint32_t level = 0;                                                                       \
         simd_level_supported(level) && (atomic_store(&simd_level, level), true); (level)++)

/* Paths stay valid for the next 15 calls of these two functions. */

/* A path in a folder that is this program's own and is removed when it exits. */
const char *scratch_path(const char *format, ...) PRINTF_LIKE(1);

/* A path below $PIVOTDB_SHARED or ../shared. Skips the test, saying why, if nothing is there. */
const char *shared_path(const char *format, ...) PRINTF_LIKE(1);

void write_file(const char *path, span contents);

#endif
