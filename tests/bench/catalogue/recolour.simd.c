/* The colour matrix, as a loop that the compiler vectorises. */
#include "tests/bench/catalogue/recolour.h"

#include "base/bytes.h"

static void paint(uint32_t *restrict out, const uint32_t *restrict in, size_t count,
                  const colour_matrix *matrix)
{
    const colour_matrix m = *matrix;
    for (size_t i = 0; i < count; i++) {
        const int32_t red = (int32_t)(in[i] & 0xff), green = (int32_t)(in[i] >> 8 & 0xff),
                      blue = (int32_t)(in[i] >> 16 & 0xff);
        uint32_t pixel = 0;
        for (uint32_t row = 0; row < 3; row++) {
            const int32_t sum = m.of[row][0] * red + m.of[row][1] * green + m.of[row][2] * blue;
            const uint32_t value = (uint32_t)MAX(sum + MATRIX_ONE / 2, 0) / MATRIX_ONE;
            pixel |= MIN(value, 255) << 8 * row;
        }
        const uint32_t opaque = 0 - (in[i] >> 31);
        out[i] = (pixel & opaque) | (out[i] & ~opaque);
    }
}

const struct recolour_kernels SIMD_NAME(recolour_kernels) = {.paint = paint};
