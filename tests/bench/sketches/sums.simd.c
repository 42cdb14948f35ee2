/* The learner's inner loops, which the compiler vectorises. */
#include "tests/bench/sketches/learn.h"

static int64_t apart(const int32_t *a, const int32_t *b, size_t count)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += abs(a[i] - b[i]);
    return sum;
}

static int64_t together(const int32_t *a, const int32_t *b, size_t count)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += abs(a[i] + b[i]);
    return sum;
}

static int64_t apart_within(const int32_t *a, const int32_t *b, size_t count, int32_t low,
                            int32_t high)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += abs(MIN(MAX(a[i], low), high) - MIN(MAX(b[i], low), high));
    return sum;
}

static void add(int32_t *restrict a, const int32_t *restrict b, size_t count, int32_t sign)
{
    for (size_t i = 0; i < count; i++)
        a[i] += sign * b[i];
}

const struct learning_kernels SIMD_NAME(learning_kernels) = {apart, together, apart_within, add};
