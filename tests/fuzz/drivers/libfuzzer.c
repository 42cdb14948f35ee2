/* Connects a target to libFuzzer, and writes its seeds into the folder FUZZ_CORPUS. */
#include "tests/fuzz/fuzz.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

void fuzz_add_seed(span seed)
{
    static uint32_t count;
    const char *const corpus = getenv("FUZZ_CORPUS");
    if (!corpus)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%u", corpus, count++);
    FILE *const file = fopen(path, "wb");
    FUZZ_REQUIRE(file && fwrite(seed.data, 1, seed.size, file) == seed.size && fclose(file) == 0);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    fuzz_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_one((span){data, size});
    return 0;
}
