/* XXH3-64 of stored values, compiled for each instruction set. */
#ifndef PIVOTDB_CHECKSUM_H
#define PIVOTDB_CHECKSUM_H

#include "base/bytes.h"
#include "base/simd/simd.h"

struct checksum_kernels {
    uint64_t (*of)(span bytes, uint64_t seed);
};
SIMD_DECLARE(checksum_kernels)

#endif
