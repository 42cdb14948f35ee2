/* Which levels this processor can run. The features match the flags in levels.mk. */
#include "base/simd/simd.h"

#include <stdlib.h>
#include <string.h>

#define LEVEL_NAME(unused, level) #level,

atomic_uint simd_level;

const char *simd_level_name(uint32_t level)
{
    static const char *const names[] = {SIMD_EACH_LEVEL(LEVEL_NAME, unused)};
    return names[level];
}

bool simd_level_supported(uint32_t level)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    const bool avx512 =
        avx2 && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vnni") &&
        __builtin_cpu_supports("avx512vpopcntdq");
    return level <= (uint32_t)avx2 + avx512;
#else
    return level < SIMD_LEVEL_COUNT;
#endif
}

status simd_force(const char *name)
{
    for (uint32_t level = 0; simd_level_supported(level); level++) {
        if (strcmp(name, simd_level_name(level)) == 0) {
            atomic_store(&simd_level, level);
            return STATUS_OK;
        }
    }
    return FAIL(STATUS_UNSUPPORTED, "this processor has no kernel level called '%s'", name);
}

__attribute__((constructor)) static void choose_level(void)
{
    for (uint32_t level = 0; simd_level_supported(level); level++)
        atomic_store(&simd_level, level);
    const char *const wanted = getenv("PIVOTDB_SIMD");
    if (wanted)
        (void)simd_force(wanted);
}
