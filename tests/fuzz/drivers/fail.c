/* How a target reports a finding, under either driver. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

void fuzz_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not true: %s (last error: %s)\n", file, line, condition,
            error_message());
    abort();
}
