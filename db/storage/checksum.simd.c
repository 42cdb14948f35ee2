/* xxHash's header chooses its instructions by the compiler's flags. */
#include "db/storage/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t of(span bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

const struct checksum_kernels SIMD_NAME(checksum_kernels) = {of};
