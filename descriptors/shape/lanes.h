/* Operations on vectors of floats, for this folder's kernels. Each is exactly rounded, so that all
 * levels agree. */
#ifndef PIVOTDB_SHAPE_LANES_H
#define PIVOTDB_SHAPE_LANES_H

#include "base/simd/vector.h"

ALWAYS_INLINE vf32 lanes_of(float value)
{
    return value - (vf32){0};
}

/* 0, 1, 2 and so on. */
ALWAYS_INLINE vi32 lanes_count(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vi32)vector_load(numbers);
}

ALWAYS_INLINE vi32 lanes_truncate(vf32 value)
{
    return __builtin_convertvector(value, vi32);
}

/* `mask` is the result of a comparison. */
ALWAYS_INLINE vf32 lanes_choose(vi32 mask, vf32 set, vf32 clear)
{
    return (vf32)((mask & (vi32)set) | (~mask & (vi32)clear));
}

ALWAYS_INLINE vf32 lanes_abs(vf32 value)
{
    return (vf32)((vi32)value & INT32_MAX);
}

#endif
