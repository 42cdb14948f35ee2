/* The transformer's kernels. Sums of floats are taken in ROW_STEP lanes and folded in one order at
 * every vector width, and all products of matrices are in integers, so every level gives the same
 * bits. */
#include "descriptors/model/kernels.h"

#include "base/simd/vector.h"

#define UNROLLED _Pragma("GCC unroll 32")

enum {
    MAX_PADDED_TOKENS = TOWER_MAX_TOKENS + ROW_STEP,
    STEP_VECTORS = ROW_STEP / LANES_32,
    BLOCK_VECTORS = HADAMARD_BLOCK / LANES_32,
    TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2 /* with QUERY_BLOCK rows, they fit the registers */
};

typedef uint8_t lane_bytes __attribute__((vector_size(LANES_32)));
typedef int16_t lane_shorts __attribute__((vector_size(2 * LANES_32)));

ALWAYS_INLINE vf32 load(const float *from)
{
    return (vf32)vector_load(from);
}

ALWAYS_INLINE void store(float *to, vf32 value)
{
    vector_store(to, (vu8)value);
}

ALWAYS_INLINE vf32 splat(float value)
{
    return value - (vf32){0};
}

ALWAYS_INLINE vi32 lane_numbers(void)
{
    static const int32_t numbers[ROW_STEP] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return (vi32)vector_load(numbers);
}

/* Lane i gets lane i ^ step, for a step that is a power of 2 below the number of lanes. */
ALWAYS_INLINE vf32 swap_lanes(vf32 lanes, size_t step)
{
#define SWAP4(first, by)                                                                           \
    (first) ^ (by), ((first) + 1) ^ (by), ((first) + 2) ^ (by), ((first) + 3) ^ (by)
#if VECTOR_BYTES == 64
#define SWAP(by) SWAP4(0, by), SWAP4(4, by), SWAP4(8, by), SWAP4(12, by)
#elif VECTOR_BYTES == 32
#define SWAP(by) SWAP4(0, by), SWAP4(4, by)
#else
#define SWAP(by) SWAP4(0, by)
#endif
    return step == 1   ? __builtin_shufflevector(lanes, lanes, SWAP(1))
           : step == 2 ? __builtin_shufflevector(lanes, lanes, SWAP(2))
           : step == 4 ? __builtin_shufflevector(lanes, lanes, SWAP(4 % LANES_32))
                       : __builtin_shufflevector(lanes, lanes, SWAP(8 % LANES_32));
}

/* These two leave their result in every lane. */
ALWAYS_INLINE vf32 fold_max(vf32 lanes)
{
    UNROLLED
    for (size_t step = LANES_32 / 2; step; step /= 2)
        lanes = vector_max_f32(lanes, swap_lanes(lanes, step));
    return lanes;
}

ALWAYS_INLINE vf32 fold_sum(vf32 parts[STEP_VECTORS])
{
    for (size_t step = STEP_VECTORS / 2; step; step /= 2)
        for (size_t part = 0; part < step; part++)
            parts[part] += parts[part + step];
    UNROLLED
    for (size_t step = LANES_32 / 2; step; step /= 2)
        parts[0] += swap_lanes(parts[0], step);
    return parts[0];
}

ALWAYS_INLINE vf32 magnitude(vf32 lanes)
{
    return (vf32)((vu32)lanes & INT32_MAX);
}

/* Adding this leaves the nearest integer in the low bits of a float. */
#define ROUNDER 0x1.8p23F

/* Writes the nearest integers plus `zero`. In one step, GCC would narrow them lane by lane. */
ALWAYS_INLINE void store_bytes(void *out, vf32 lanes, float zero)
{
    const lane_shorts shorts =
        __builtin_convertvector((vu32)(lanes + (ROUNDER + zero)), lane_shorts);
    const lane_bytes bytes = __builtin_convertvector(shorts, lane_bytes);
    memcpy(out, &bytes, sizeof bytes);
}

/* 2 to the power x, within 0.011%, for x from -60 to 60. That range keeps denormal numbers, which
 * are slow, out of all that follows. */
ALWAYS_INLINE vf32 power_of_two(vf32 x)
{
    const vf32 shifted = x + ROUNDER, rest = x - (shifted - ROUNDER);
    const vf32 near_one = 1 + rest * (0.69328293F + rest * (0.24221097F + rest * 0.05500893F));
    return (vf32)((vu32)near_one + ((vu32)shifted << 23));
}

/* Without the changes of sign, a row's mean would pile up in the first value of each block. */
ALWAYS_INLINE vu32 sign_changes(size_t vector)
{
    static const uint32_t bits[HADAMARD_BLOCK / 32] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372,
                                                       0xa54ff53a};
    const size_t first = vector * LANES_32;
    return ((vu32){0} + (bits[first / 32] >> first % 32)) >> (vu32)lane_numbers() << 31;
}

static float hadamard(float *row, size_t count)
{
    vf32 most = {0};
    for (float *block = row; block < row + count; block += HADAMARD_BLOCK) {
        vf32 v[BLOCK_VECTORS];
        UNROLLED
        for (size_t i = 0; i < BLOCK_VECTORS; i++) {
            v[i] = (vf32)((vu32)load(block + i * LANES_32) ^ sign_changes(i));
            UNROLLED
            for (size_t step = 1; step < LANES_32; step *= 2) {
                const vu32 upper = (vu32)((lane_numbers() & (int32_t)step) != 0) << 31;
                v[i] = swap_lanes(v[i], step) + (vf32)((vu32)v[i] ^ upper);
            }
        }
        UNROLLED
        for (size_t step = 1; step < BLOCK_VECTORS; step *= 2) {
            UNROLLED
            for (size_t i = 0; i < BLOCK_VECTORS; i++) {
                if (i & step)
                    continue;
                const vf32 low = v[i], high = v[i + step];
                v[i] = low + high;
                v[i + step] = low - high;
            }
        }
        vf32 block_most = {0};
        UNROLLED
        for (size_t i = 0; i < BLOCK_VECTORS; i++) {
            store(block + i * LANES_32, v[i]);
            block_most = vector_max_f32(block_most, magnitude(v[i]));
        }
        most = vector_max_f32(most, block_most);
    }
    return fold_max(most)[0];
}

static float quantise(uint8_t *out, float *row, size_t count)
{
    const float scale = (hadamard(row, count) + TINY) / INT8_MAX, factor = 1 / scale;
    for (size_t i = 0; i < count; i += LANES_32)
        store_bytes(out + i, load(row + i) * factor, INPUT_ZERO);
    return scale;
}

static void normalise(float *out, const float *row, const layer_norm *norm,
                      const tower_config *config)
{
    const size_t count = config->width;
    vf32 sums[STEP_VECTORS] = {0}, squares[STEP_VECTORS] = {0};
    for (size_t i = 0; i < count; i += ROW_STEP) {
        for (size_t part = 0; part < STEP_VECTORS; part++) {
            const vf32 value = load(row + i + part * LANES_32);
            sums[part] += value;
            squares[part] += value * value;
        }
    }
    const vf32 mean = fold_sum(sums) / (float)count;
    const vf32 variance = magnitude(fold_sum(squares) / (float)count - mean * mean);
    const vf32 factor = 1 / vector_sqrt_f32(variance + config->epsilon);
    const float *const gains = norm->gains, *const biases = norm->biases;
    for (size_t i = 0; i < count; i += LANES_32)
        store(out + i, (load(row + i) - mean) * factor * load(gains + i) + load(biases + i));
}

/* The kernels pass copies, which the compiler can keep in registers across their stores. */
ALWAYS_INLINE vf32 output_at(product_row row, linear layer, size_t at)
{
    const vi32 sum = (vi32)vector_load(row.sums + at) - (vi32)vector_load(layer.offsets + at);
    return __builtin_convertvector(sum, vf32) * (load(layer.scales + at) * row.scale) +
           load(layer.biases + at);
}

static void add(float *out, const product_row *given)
{
    const product_row row = *given;
    const linear layer = *row.layer;
    for (size_t i = 0; i < layer.outputs; i += LANES_32)
        store(out + i, load(out + i) + output_at(row, layer, i));
}

/* GELU's tanh form is x / (1 + exp(-2 sqrt(2 / pi) (x + 0.044715 x^3))). */
static void activate(float *out, const product_row *given)
{
    const product_row row = *given;
    const linear layer = *row.layer;
    for (size_t i = 0; i < layer.outputs; i += LANES_32) {
        const vf32 x = output_at(row, layer, i), power = x * (-2.3022082F - 0.10294324F * (x * x));
        const vf32 bounded = vector_min_f32(vector_max_f32(power, splat(-60)), splat(60));
        store(out + i, x / (1 + power_of_two(bounded)));
    }
}

/* Writes `width` outputs from `first` on, and returns their greatest magnitude. */
ALWAYS_INLINE float head_outputs(float *out, product_row row, linear layer, size_t first,
                                 size_t width)
{
    vf32 most = splat(TINY);
    for (size_t i = 0; i < width; i += LANES_32) {
        const vf32 value = output_at(row, layer, first + i);
        store(out + i, value);
        most = vector_max_f32(most, magnitude(value));
    }
    return fold_max(most)[0];
}

static void distribute(const attention_head *into, size_t token, const product_row *given)
{
    const product_row row = *given;
    const linear layer = *row.layer;
    const attention_head head = *into;
    const size_t width = head.width, first = head.first, stride = head.stride;
    float query[TOWER_MAX_HEAD_WIDTH], key[TOWER_MAX_HEAD_WIDTH], value[TOWER_MAX_HEAD_WIDTH];
    const float query_most = head_outputs(query, row, layer, first, width);
    const float key_most = head_outputs(key, row, layer, first + stride, width);
    const float value_most = head_outputs(value, row, layer, first + 2 * stride, width);
    head.query_scales[token] = query_most * (head.sharpness / INT8_MAX);
    head.key_scales[token] = key_most * (1.0F / INT8_MAX);
    head.value_scales[token] = value_most * (1.0F / INT8_MAX);

    uint8_t key_bytes[TOWER_MAX_HEAD_WIDTH];
    uint32_t *const words = head.values + token / 4 * width, shift = token % 4 * 8;
    for (size_t i = 0; i < width; i += LANES_32) {
        store_bytes(head.queries + token * width + i, load(query + i) * (INT8_MAX / query_most), 0);
        store_bytes(key_bytes + i, load(key + i) * (INT8_MAX / key_most), INPUT_ZERO);
        /* The tokens of a word are stored in their order. */
        const vu32 byte = (vu32)(load(value + i) * (INT8_MAX / value_most) + ROUNDER) & UINT8_MAX;
        vector_store(words + i, (vu8)(shift ? (vu32)vector_load(words + i) | byte << shift : byte));
    }
    uint32_t *word = head.keys + token;
    for (size_t step = 0; step < width; step += ROW_STEP) {
        UNROLLED
        for (size_t i = 0; i < ROW_STEP; i += 4, word += head.padded_tokens)
            memcpy(word, key_bytes + step + i, sizeof *word);
    }
}

/* QUERY_BLOCK rows of bytes times a matrix whose words each hold four of its rows. The bytes of one
 * side are signed. */
typedef struct {
    const void *left;
    size_t left_stride;
    const uint32_t *right;
    size_t words, columns;
    bool left_signed;
} byte_product;

ALWAYS_INLINE void multiply_tile(int32_t *out, byte_product in, size_t first, size_t vectors)
{
    vi32 sums[QUERY_BLOCK][TILE_VECTORS] = {0};
    for (size_t word = 0; word < in.words; word++) {
        UNROLLED
        for (size_t row = 0; row < QUERY_BLOCK; row++) {
            const uint8_t *const at = (const uint8_t *)in.left + row * in.left_stride + 4 * word;
            const vu8 left = (vu8)((vu32){0} + load_u32(at));
            UNROLLED
            for (size_t v = 0; v < vectors; v++) {
                const vu8 right = vector_load(in.right + word * in.columns + first + v * LANES_32);
                sums[row][v] = in.left_signed ? vector_dot_i8_wide(sums[row][v], right, (vi8)left)
                                              : vector_dot_i8_wide(sums[row][v], left, (vi8)right);
            }
        }
    }
    UNROLLED
    for (size_t row = 0; row < QUERY_BLOCK; row++) {
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            vector_store(out + row * in.columns + first + v * LANES_32, (vu8)sums[row][v]);
    }
}

ALWAYS_INLINE void multiply_bytes(int32_t *out, byte_product in)
{
    const size_t tile = (size_t)TILE_VECTORS * LANES_32;
    size_t first = 0;
    for (; first + tile <= in.columns; first += tile)
        multiply_tile(out, in, first, TILE_VECTORS);
    for (; first < in.columns; first += LANES_32)
        multiply_tile(out, in, first, 1);
}

/* Added before rounding, so that the many small shares do not all round down to nothing. */
ALWAYS_INLINE vf32 dither(size_t query, size_t at)
{
#define D(sixteenths) (((sixteenths)-7.5F) / 16)
#define SIXTEEN                                                                                    \
    D(0), D(7), D(14), D(5), D(12), D(3), D(10), D(1), D(8), D(15), D(6), D(13), D(4), D(11),      \
        D(2), D(9)
    static const float offsets[2 * ROW_STEP] = {SIXTEEN, SIXTEEN};
    return load(offsets + (query + at) % ROW_STEP);
}

/* From each query's products with the keys to its shares of the values: the softmax times each
 * value's scale, as integers. Their own scale goes to `scales`. The queries are interleaved, so
 * that none waits for its own last result. */
ALWAYS_INLINE void softmax(uint8_t *out, vf32 scales[QUERY_BLOCK], const int32_t *products,
                           const attention_head *head, size_t first)
{
    const size_t count = head->padded_tokens;
    float scores[QUERY_BLOCK][MAX_PADDED_TOKENS];
    vf32 best[QUERY_BLOCK], most[QUERY_BLOCK] = {0}, sums[QUERY_BLOCK][STEP_VECTORS] = {0};
    int32_t zeroes[QUERY_BLOCK]; /* each query's product with a key of padding */
    for (size_t row = 0; row < QUERY_BLOCK; row++) {
        best[row] = splat(-1e30F);
        zeroes[row] = products[row * count + head->tokens];
    }
    for (size_t at = 0; at < count; at += LANES_32) {
        const vi32 padding = lane_numbers() + (int32_t)at >= (int32_t)head->tokens;
        const vf32 penalty = (vf32)((vi32)splat(-1e30F) & padding);
        UNROLLED
        for (size_t row = 0; row < QUERY_BLOCK; row++) {
            const vi32 product = (vi32)vector_load(products + row * count + at) - zeroes[row];
            const vf32 scale = load(head->key_scales + at) * head->query_scales[first + row];
            const vf32 score = __builtin_convertvector(product, vf32) * scale + penalty;
            store(scores[row] + at, score);
            best[row] = vector_max_f32(best[row], score);
        }
    }
    for (size_t row = 0; row < QUERY_BLOCK; row++)
        best[row] = fold_max(best[row]);
    for (size_t step = 0; step < count; step += ROW_STEP) {
        UNROLLED
        for (size_t each = 0; each < (size_t)QUERY_BLOCK * STEP_VECTORS; each++) {
            const size_t row = each / STEP_VECTORS, part = each % STEP_VECTORS;
            const size_t at = step + part * LANES_32;
            const vf32 share =
                power_of_two(vector_max_f32(load(scores[row] + at) - best[row], splat(-60)));
            const vf32 scaled = share * load(head->value_scales + at);
            store(scores[row] + at, scaled);
            sums[row][part] += share;
            most[row] = vector_max_f32(most[row], scaled);
        }
    }
    for (size_t row = 0; row < QUERY_BLOCK; row++) {
        most[row] = UINT8_MAX / (fold_max(most[row]) + TINY);
        scales[row] = 1 / (most[row] * fold_sum(sums[row]));
    }
    for (size_t at = 0; at < count; at += LANES_32)
        for (size_t row = 0; row < QUERY_BLOCK; row++)
            store_bytes(out + row * count + at,
                        load(scores[row] + at) * most[row] + dither(first + row, at), 0);
}

static void attend(float *out, size_t stride, const attention_head *given, size_t first)
{
    const attention_head head = *given;
    const size_t width = head.width, count = head.padded_tokens;
    _Alignas(CACHE_LINE) int32_t products[QUERY_BLOCK * MAX_PADDED_TOKENS];
    _Alignas(CACHE_LINE) uint8_t shares[QUERY_BLOCK * MAX_PADDED_TOKENS];
    vf32 scales[QUERY_BLOCK];
    multiply_bytes(products, (byte_product){head.queries + first * width, width, head.keys,
                                            width / 4, count, true});
    softmax(shares, scales, products, &head, first);
    multiply_bytes(products,
                   (byte_product){shares, count, head.values, (head.tokens + 3) / 4, width, false});
    for (size_t row = 0; row < QUERY_BLOCK; row++) {
        for (size_t i = 0; i < width; i += LANES_32) {
            const vi32 sum = (vi32)vector_load(products + row * width + i);
            store(out + row * stride + i, __builtin_convertvector(sum, vf32) * scales[row]);
        }
    }
}

static void share_out(float *scores, size_t stride, size_t rows, size_t columns)
{
    for (float *column = scores; column < scores + columns; column += LANES_32) {
        vf32 best = load(column), sum = {0};
        for (size_t row = 0; row < rows; row++)
            best = vector_max_f32(best, load(column + row * stride));
        for (float *at = column; at < column + rows * stride; at += stride) {
            const vf32 share = power_of_two(vector_max_f32(load(at) - best, splat(-60)));
            store(at, share);
            sum += share;
        }
        for (float *at = column; at < column + rows * stride; at += stride)
            store(at, load(at) / sum);
    }
}

static void add_scaled(float *out, const float *row, float factor, size_t count)
{
    for (size_t i = 0; i < count; i += LANES_32)
        store(out + i, load(out + i) + load(row + i) * factor);
}

const struct tower_kernels SIMD_NAME(tower_kernels) = {.hadamard = hadamard,
                                                       .quantise = quantise,
                                                       .normalise = normalise,
                                                       .add = add,
                                                       .activate = activate,
                                                       .distribute = distribute,
                                                       .attend = attend,
                                                       .share_out = share_out,
                                                       .add_scaled = add_scaled};
