/* Each C file in this folder is one fuzz target, and defines the first two functions. It may call
 * the library's internals, tests/support and the command's code. */
#ifndef PIVOTDB_FUZZ_H
#define PIVOTDB_FUZZ_H

#include "base/bytes.h"

/* Calls fuzz_add_seed with each valid input that mutation starts from. It runs once, before any
 * input, so it is also the place to set things up. */
void fuzz_seeds(void);

/* Hands one input to the parser. Refusing it is fine; a crash, leak, hang or failed
 * FUZZ_REQUIRE is a finding. */
void fuzz_one(span input);

void fuzz_add_seed(span seed);

static inline void fuzz_add_text(const char *seed)
{
    fuzz_add_seed((span){(const uint8_t *)seed, strlen(seed)});
}

#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

#endif
