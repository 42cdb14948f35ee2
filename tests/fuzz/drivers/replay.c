/* The quick form of a target, for `make check`: its seeds, and a fixed series of cuts and edits of
 * them. It needs no clang and no build of its own, and gives the same inputs on every run. */
#include "base/random.h"
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

enum { MUTANTS = 2000, MOST_EDITS = 4 };

static buffer seeds;
static uint32_t seed_count;

void fuzz_add_seed(span seed)
{
    buffer_put_sized(&seeds, seed);
    seed_count++;
}

/* Each input has an allocation of its exact size, so that a sanitizer sees any read past it. */
static void run(span seed, size_t size, uint32_t edits, uint64_t *random)
{
    static const uint8_t TELLING[] = {0, 1, 0x7f, 0x80, 0xff, '\n', '\r', ' ', '"', ',', '-', '9'};
    uint8_t *const input = malloc(MAX(size, 1));
    FUZZ_REQUIRE(input);
    memcpy(input, seed.data, size);
    for (uint32_t i = 0; size && i < edits; i++) {
        const uint32_t pick = random_below(random, 2 * COUNT_OF(TELLING));
        input[random_below(random, (uint32_t)size)] =
            pick < COUNT_OF(TELLING) ? TELLING[pick] : (uint8_t)random_next(random);
    }
    fuzz_one((span){input, size});
    free(input);
}

int main(int argc, char **argv)
{
    fuzz_seeds();
    FUZZ_REQUIRE(argc > 0 && seed_count > 0 && !seeds.failed);
    uint64_t random = 1;
    for (reader in = {.rest = buffer_span(&seeds)}; in.rest.size;) {
        const span seed = reader_sized(&in);
        run(seed, seed.size, 0, &random);
        for (uint32_t i = 0; i < MUTANTS / seed_count; i++)
            if (i % 4 == 0)
                run(seed, random_below(&random, (uint32_t)seed.size), 0, &random);
            else
                run(seed, seed.size, 1 + random_below(&random, MOST_EDITS), &random);
    }
    printf("%s: no finding in %u seeds and their mutants\n", argv[0], seed_count);
    buffer_free(&seeds);
    return 0;
}
