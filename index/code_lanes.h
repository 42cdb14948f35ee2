/* What the kernels of codes and of residual codes share. Only for *.simd.c files. */
#ifndef PIVOTDB_CODE_LANES_H
#define PIVOTDB_CODE_LANES_H

#include "base/simd/vector.h"
#include "index/codes.h"

/* Making codes goes eight values at a time at every level, so the bytes are the same. */
typedef float f32x8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t i32x8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef uint8_t u8x8 __attribute__((vector_size(8), aligned(1), may_alias));

ALWAYS_INLINE float total(const f32x8 *lanes)
{
    const f32x8 v = *lanes;
    return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]));
}

/* A macro, since not every level can pass such a vector to a function. */
#define EIGHT_FLOATS(bytes) __builtin_convertvector(__builtin_convertvector(bytes, i32x8), f32x8)

/* Negative lanes, and those that are no number, become 0. */
ALWAYS_INLINE vf32 positive_part(vf32 lanes)
{
    return (vf32)((vi32)lanes & (lanes > 0));
}

/* From dot products with levels that count from 0 to `top`, to those with levels around 0. */
ALWAYS_INLINE vf32 centred_dots(vi32 dots, const int32_t top, vi32 query_sums)
{
    const vi32 offset = top * query_sums; /* twice what is taken off */
    return __builtin_convertvector(dots - (offset >> 1), vf32) -
           0.5f * __builtin_convertvector(offset & 1, vf32);
}

ALWAYS_INLINE vi8 four_values(const int8_t *values)
{
    return (vi8)((vu32){0} + load_u32((const uint8_t *)values));
}

/* LANES_32 codes of a tile, whose units lie `stride` apart. Each load from them is matched by a
 * prefetch from `next`. */
typedef struct {
    const uint8_t *units, *next;
    size_t stride;
} code_lanes;

/* Takes as many bytes off `ahead` as the lanes have. */
ALWAYS_INLINE code_lanes lanes_at(code_tiles tiles, size_t item, size_t offset, size_t size,
                                  span *ahead)
{
    const size_t start = item - item % TILE_CODES, width = MIN(tiles.count - start, TILE_CODES);
    const uint8_t *const units =
        tiles.data + start * tiles.size + offset * width + (item - start) * CODE_UNIT;
    const code_lanes lanes = {units, ahead->size >= LANES_32 * size ? ahead->data : units,
                              width * CODE_UNIT};
    if (lanes.next != units)
        *ahead = (span){ahead->data + LANES_32 * size, ahead->size - LANES_32 * size};
    return lanes;
}

ALWAYS_INLINE vu8 next_units(code_lanes *from)
{
    const vu8 units = vector_load(from->units);
    __builtin_prefetch(from->next);
    from->units += from->stride;
    from->next += VECTOR_BYTES;
    return units;
}

#endif
