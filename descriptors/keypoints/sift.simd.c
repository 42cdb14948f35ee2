/* Directions, RootSIFT values and codes of blobs. Each lane of a vector works on a blob of its own,
 * so no result depends on the width of a vector.
 *
 * Where SIFT visits every pixel around a blob, this samples a small grid that is scaled and turned
 * with it. The blob's level is blurred enough for that, and all blobs then take the same steps. */
#include "descriptors/keypoints/sift.h"

#include "base/simd/vector.h"

enum {
    DIRECTION_GRID = 12, /* gradients along a side, for a blob's direction */
    DIRECTION_BINS = 32,
    GRID = 16, /* the same for its values */
    CELLS = 4,
    BINS = 8,
    NEAREST_CENTROIDS = 5 /* of each half, among whose pairs the nearest words are */
};

/* From one sample to the next, in sigmas of the blob. */
#define DIRECTION_STEP 0.8F
#define VALUE_STEP 0.95F
#define SECOND_PEAK 0.8F /* the least height of a second direction, against the first */

ALWAYS_INLINE vf32 splat(float value)
{
    return (vf32){0} + value;
}

ALWAYS_INLINE vf32 choose(vi32 where, vf32 chosen, vf32 other)
{
    return (vf32)((where & (vi32)chosen) | (~where & (vi32)other));
}

ALWAYS_INLINE vf32 absolute(vf32 value)
{
    return (vf32)((vi32)value & INT32_MAX);
}

/* sin(2 pi turns) for turns from -0.25 to 1.25. */
static float sine(float turns)
{
    const float x = 4 * (turns < 0.25F ? turns : turns < 0.75F ? 0.5F - turns : turns - 1);
    return x * (1.570627F - x * x * (0.643229F - x * x * 0.07271F));
}

/* Where the lanes sample: the centre, and the step along the grid's rows, in a level's pixels. */
typedef struct {
    const uint16_t *samples;
    vi32 start, stride;
    vf32 x, y, step_x, step_y, last_x, last_y;
} frames;

/* Lanes past the last blob repeat it. */
static void place_frames(frames *out, const scale_space *space, const blob *blobs, uint32_t count,
                         float step)
{
    out->samples = space->octaves[0].samples;
    for (uint32_t lane = 0; lane < LANES_32; lane++) {
        const blob *const self = &blobs[MIN(lane, count - 1)];
        const octave *const in = &space->octaves[self->octave];
        const float length = step * FIRST_SIGMA * power_of_two(self->level / OCTAVE_STEPS);
        out->start[lane] = (int32_t)(octave_row(in, (uint32_t)self->level, 0) - out->samples);
        out->stride[lane] = (int32_t)in->stride;
        out->x[lane] = self->x;
        out->y[lane] = self->y;
        out->step_x[lane] = length * sine(self->angle + 0.25F);
        out->step_y[lane] = length * sine(self->angle);
        out->last_x[lane] = (float)in->width - 1.01F;
        out->last_y[lane] = (float)in->height - 1.01F;
    }
}

ALWAYS_INLINE vf32 between(vi32 pair, vf32 share)
{
    const vf32 first = __builtin_convertvector(pair & 0xffff, vf32);
    return first + (__builtin_convertvector(pair >> 16, vf32) - first) * share;
}

/* Bilinear samples of one row of a grid with `side` + 1 rows and columns. The loads of all samples
 * come between two loops of arithmetic, so that neither waits for single lanes. */
ALWAYS_INLINE void sample_row(vf32 *out, const frames *at, uint32_t row, uint32_t side)
{
    vf32 right[GRID + 1], down[GRID + 1];
    vi32 offsets[GRID + 1], upper[GRID + 1], lower[GRID + 1];
    const float v = (float)row - (float)side / 2;
    for (uint32_t column = 0; column <= side; column++) {
        const float u = (float)column - (float)side / 2;
        vf32 x = at->x - v * at->step_y + u * at->step_x;
        vf32 y = at->y + v * at->step_x + u * at->step_y;
        x = vector_min_f32(vector_max_f32(x, splat(0)), at->last_x);
        y = vector_min_f32(vector_max_f32(y, splat(0)), at->last_y);
        const vi32 left = __builtin_convertvector(x, vi32), top = __builtin_convertvector(y, vi32);
        right[column] = x - __builtin_convertvector(left, vf32);
        down[column] = y - __builtin_convertvector(top, vf32);
        offsets[column] = at->start + top * at->stride + left;
    }
    for (size_t lane = 0; lane < LANES_32; lane++) {
        const uint16_t *const above = at->samples, *const below = above + at->stride[lane];
        for (uint32_t column = 0; column <= side; column++) {
            const int32_t offset = offsets[column][lane];
            memcpy((int32_t *)&upper[column] + lane, above + offset, sizeof(int32_t));
            memcpy((int32_t *)&lower[column] + lane, below + offset, sizeof(int32_t));
        }
    }
    for (uint32_t column = 0; column <= side; column++) {
        const vf32 above = between(upper[column], right[column]);
        out[column] = above + (between(lower[column], right[column]) - above) * down[column];
    }
}

typedef struct {
    vf32 length, eighths; /* its direction in eighths of a turn, from 0 to 8 */
} gradient;

/* Between two neighbours in a row and the two below them. */
ALWAYS_INLINE gradient gradient_at(const vf32 *above, const vf32 *below)
{
    const vf32 falling = below[1] - above[0], rising = above[1] - below[0];
    const vf32 dx = falling + rising, dy = falling - rising;
    const vf32 width = absolute(dx), height = absolute(dy);
    const vf32 slope = vector_min_f32(width, height) / (vector_max_f32(width, height) + 1e-3F);
    vf32 eighths = slope + 0.3476F * slope * (1 - slope); /* atan(slope) / 45 degrees */
    eighths = choose(height > width, 2 - eighths, eighths);
    eighths = choose(dx < 0, 4 - eighths, eighths);
    return (gradient){vector_sqrt_f32(dx * dx + dy * dy), choose(dy < 0, 8 - eighths, eighths)};
}

static void direction_histograms(vf32 out[DIRECTION_BINS], const frames *at)
{
    static const float window[DIRECTION_GRID] = {0.07F, 0.17F, 0.34F, 0.58F, 0.82F, 0.98F,
                                                 0.98F, 0.82F, 0.58F, 0.34F, 0.17F, 0.07F};
    vf32 rows[2][DIRECTION_GRID + 1], sums[DIRECTION_BINS + 1] = {0};
    sample_row(rows[0], at, 0, DIRECTION_GRID);
    for (uint32_t y = 0; y < DIRECTION_GRID; y++) {
        sample_row(rows[~y & 1], at, y + 1, DIRECTION_GRID);
        vf32 weights[DIRECTION_GRID];
        vi32 bins[DIRECTION_GRID];
        for (size_t x = 0; x < DIRECTION_GRID; x++) {
            const gradient here = gradient_at(rows[y & 1] + x, rows[~y & 1] + x);
            weights[x] = here.length * (window[x] * window[y]);
            bins[x] = __builtin_convertvector(here.eighths * (DIRECTION_BINS / 8.0F) + 0.5F, vi32);
        }
        for (size_t x = 0; x < DIRECTION_GRID; x++)
            for (size_t lane = 0; lane < LANES_32; lane++)
                ((float *)&sums[bins[x][lane]])[lane] += weights[x][lane];
    }
    sums[0] += sums[DIRECTION_BINS];
    static const float smoothing[7] = {1, 6, 15, 20, 15, 6, 1};
    for (size_t bin = 0; bin < DIRECTION_BINS; bin++) {
        out[bin] = splat(0);
        for (size_t tap = 0; tap < 7; tap++)
            out[bin] += smoothing[tap] * sums[(bin + tap + DIRECTION_BINS - 3) % DIRECTION_BINS];
    }
}

typedef struct {
    vf32 height, turns;
} peak;

/* The two highest peaks, each placed by a parabola through three bins. */
static void find_peaks(peak out[2], const vf32 histogram[DIRECTION_BINS])
{
    out[0] = out[1] = (peak){splat(0), splat(0)};
    for (size_t bin = 0; bin < DIRECTION_BINS; bin++) {
        const vf32 before = histogram[(bin + DIRECTION_BINS - 1) % DIRECTION_BINS];
        const vf32 here = histogram[bin], after = histogram[(bin + 1) % DIRECTION_BINS];
        const vf32 height = choose((here > before) & (here >= after), here, splat(0));
        const vf32 bend = vector_max_f32(2 * here - before - after, splat(1));
        const vf32 turns = ((float)bin + (after - before) / (2 * bend)) / (float)DIRECTION_BINS;
        const vi32 first = height > out[0].height, second = height > out[1].height;
        out[1].turns = choose(first, out[0].turns, choose(second, turns, out[1].turns));
        out[1].height = choose(first, out[0].height, choose(second, height, out[1].height));
        out[0].turns = choose(first, turns, out[0].turns);
        out[0].height = choose(first, height, out[0].height);
    }
}

static uint32_t orient(blob *out, uint32_t room, const scale_space *space, const blob *blobs,
                       uint32_t count)
{
    uint32_t written = 0;
    for (uint32_t first = 0; first < count && written < room; first += LANES_32) {
        frames at;
        vf32 histogram[DIRECTION_BINS];
        peak peaks[2];
        place_frames(&at, space, blobs + first, count - first, DIRECTION_STEP);
        direction_histograms(histogram, &at);
        find_peaks(peaks, histogram);
        for (uint32_t lane = 0; lane < MIN(LANES_32, count - first); lane++) {
            for (size_t rank = 0; rank < 2 && written < room; rank++) {
                if (peaks[rank].height[lane] <= SECOND_PEAK * peaks[0].height[lane])
                    break;
                const float turns = peaks[rank].turns[lane];
                out[written] = blobs[first + lane];
                out[written++].angle = turns < 0 ? turns + 1 : turns;
            }
        }
    }
    return written;
}

/* A row or column of the grid is shared between cell `first` and the next, by a tent around each
 * cell's centre under a Gaussian around the blob's. */
static const struct {
    uint32_t first;
    float weights[2];
} shares[GRID] = {
    {0, {0.23F, 0.00F}}, {0, {0.46F, 0.00F}}, {0, {0.73F, 0.00F}}, {0, {0.67F, 0.18F}},
    {0, {0.45F, 0.45F}}, {0, {0.20F, 0.75F}}, {1, {0.91F, 0.07F}}, {1, {0.64F, 0.36F}},
    {1, {0.36F, 0.64F}}, {1, {0.07F, 0.91F}}, {2, {0.75F, 0.20F}}, {2, {0.45F, 0.45F}},
    {2, {0.18F, 0.67F}}, {2, {0.00F, 0.73F}}, {2, {0.00F, 0.46F}}, {2, {0.00F, 0.23F}}};

static void cell_histograms(vf32 out[CELLS][CELLS][BINS], const frames *at)
{
    vf32 rows[2][GRID + 1];
    memset(out, 0, SIFT_VALUES * sizeof(vf32));
    sample_row(rows[0], at, 0, GRID);
    for (uint32_t y = 0; y < GRID; y++) {
        sample_row(rows[~y & 1], at, y + 1, GRID);
        vf32 line[CELLS][BINS] = {0};
#pragma GCC unroll 2
        for (size_t x = 0; x < GRID; x++) {
            const gradient here = gradient_at(rows[y & 1] + x, rows[~y & 1] + x);
            const vf32 near = here.length * shares[x].weights[0];
            const vf32 far = here.length * shares[x].weights[1];
            for (size_t bin = 0; bin < BINS; bin++) {
                const vf32 apart =
                    bin == 0 ? 4 - absolute(here.eighths - 4) : absolute(here.eighths - (float)bin);
                const vf32 share = vector_max_f32(1 - apart, splat(0));
                line[shares[x].first][bin] += share * near;
                line[shares[x].first + 1][bin] += share * far;
            }
        }
        for (size_t half = 0; half < 2; half++)
            for (size_t cell = 0; cell < CELLS; cell++)
                for (size_t bin = 0; bin < BINS; bin++)
                    out[shares[y].first + half][cell][bin] +=
                        line[cell][bin] * shares[y].weights[half];
    }
}

/* Clips the histograms as SIFT does, and takes the root of each one's share of their sum. Each lane
 * of the result holds two values. */
static void root_values(vi32 out[SIFT_VALUES / 2], vf32 sums[SIFT_VALUES])
{
    vf32 squares = splat(0), total = splat(1e-3F);
    for (size_t index = 0; index < SIFT_VALUES; index++)
        squares += sums[index] * sums[index];
    const vf32 most = 0.2F * vector_sqrt_f32(squares);
    for (size_t index = 0; index < SIFT_VALUES; index++) {
        sums[index] = vector_min_f32(sums[index], most);
        total += sums[index];
    }
    const vf32 gain = (float)(SIFT_ONE * SIFT_ONE) / total;
    for (size_t pair = 0; pair < SIFT_VALUES / 2; pair++)
        out[pair] = __builtin_convertvector(vector_sqrt_f32(sums[2 * pair] * gain), vi32) |
                    __builtin_convertvector(vector_sqrt_f32(sums[2 * pair + 1] * gain), vi32) << 16;
}

ALWAYS_INLINE vi16 splat_pair(const int16_t *pair)
{
    return (vi16)((vu32){0} + load_u32((const uint8_t *)pair));
}

enum { ROWS_AT_ONCE = 8 };

ALWAYS_INLINE void project(vi32 out[ROWS_AT_ONCE], const vi32 *pairs, size_t first_row)
{
    vi32 sums[ROWS_AT_ONCE];
    for (size_t row = 0; row < ROWS_AT_ONCE; row++)
        sums[row] = (vi32){0} - sift_offsets[first_row + row];
    for (size_t pair = 0; pair < SIFT_VALUES / 2; pair++)
        for (size_t row = 0; row < ROWS_AT_ONCE; row++)
            sums[row] = vector_dot_i16(sums[row], (vi16)pairs[pair],
                                       splat_pair(&sift_projections[first_row + row][2 * pair]));
    memcpy(out, sums, sizeof sums);
}

/* Keeps the least keys in order. */
ALWAYS_INLINE void insert_key(vu32 *least, size_t count, vu32 key)
{
    for (size_t rank = 0; rank < count; rank++) {
        const vu32 kept = vector_min_u32(least[rank], key);
        key = vector_max_u32(least[rank], key);
        least[rank] = kept;
    }
}

/* Each key has a squared distance above a centroid's number. */
static void nearest_centroids(vu32 out[NEAREST_CENTROIDS], const vi32 *components, size_t half)
{
    vi16 pairs[WORD_COMPONENTS / 4];
    for (size_t pair = 0; pair < COUNT_OF(pairs); pair++)
        pairs[pair] = (vi16)((components[2 * pair] & 0xffff) | components[2 * pair + 1] << 16);
    vu32 least[NEAREST_CENTROIDS];
    memset(least, 0xff, sizeof least);
    for (uint32_t centroid = 0; centroid < HALF_CENTROIDS; centroid++) {
        vi32 distance = {0};
        for (size_t pair = 0; pair < COUNT_OF(pairs); pair++) {
            const vi16 apart = pairs[pair] - splat_pair(&sift_centroids[half][centroid][2 * pair]);
            distance = vector_dot_i16(distance, apart, apart);
        }
        insert_key(least, NEAREST_CENTROIDS, (vu32)distance << 8 | centroid);
    }
    memcpy(out, least, sizeof least);
}

/* Each key has a squared distance above a word. */
static void nearest_words(vu32 out[KEYPOINT_WORDS], const vi32 *pairs)
{
    vi32 components[WORD_COMPONENTS];
    for (size_t row = 0; row < WORD_COMPONENTS; row += ROWS_AT_ONCE)
        project(components + row, pairs, SIGNATURE_BITS + row);
    for (size_t row = 0; row < WORD_COMPONENTS; row++)
        components[row] >>= COMPONENT_SHIFT;
    vu32 halves[2][NEAREST_CENTROIDS];
    for (size_t half = 0; half < 2; half++)
        nearest_centroids(halves[half], components + half * WORD_COMPONENTS / 2, half);
    memset(out, 0xff, KEYPOINT_WORDS * sizeof *out);
    for (size_t high = 0; high < NEAREST_CENTROIDS; high++) {
        for (size_t low = 0; low < NEAREST_CENTROIDS; low++) {
            const vu32 a = halves[0][high], b = halves[1][low];
            const vu32 distance = vector_min_u32((a >> 8) + (b >> 8), (vu32){0} + 0xffff);
            insert_key(out, KEYPOINT_WORDS, distance << 16 | (a & 0xff) << 8 | (b & 0xff));
        }
    }
}

static void encode(sift_code *out, const vi32 *pairs, uint32_t count)
{
    vu32 bits[SIGNATURE_BITS / 32] = {0}, words[KEYPOINT_WORDS];
    for (size_t first = 0; first < SIGNATURE_BITS; first += ROWS_AT_ONCE) {
        vi32 projections[ROWS_AT_ONCE];
        project(projections, pairs, first);
        for (size_t row = 0; row < ROWS_AT_ONCE; row++)
            bits[first / 32] |= (vu32)projections[row] >> 31 << (first + row) % 32;
    }
    nearest_words(words, pairs);
    for (size_t lane = 0; lane < count; lane++) {
        for (size_t half = 0; half < 2; half++)
            out[lane].signature[half] = bits[2 * half][lane] | (uint64_t)bits[2 * half + 1][lane]
                                                                   << 32;
        for (size_t rank = 0; rank < KEYPOINT_WORDS; rank++)
            out[lane].words[rank] = (uint16_t)words[rank][lane];
    }
}

static void describe(sift_code *out, int16_t (*values)[SIFT_VALUES], const scale_space *space,
                     const blob *blobs, uint32_t count)
{
    for (uint32_t first = 0; first < count; first += LANES_32) {
        const uint32_t lanes = MIN(LANES_32, count - first);
        frames at;
        union {
            vf32 cells[CELLS][CELLS][BINS], all[SIFT_VALUES];
        } sums;
        vi32 pairs[SIFT_VALUES / 2];
        place_frames(&at, space, blobs + first, lanes, VALUE_STEP);
        cell_histograms(sums.cells, &at);
        root_values(pairs, sums.all);
        encode(out + first, pairs, lanes);
        for (size_t lane = 0; values && lane < lanes; lane++)
            for (size_t index = 0; index < SIFT_VALUES; index++)
                values[first + lane][index] = (int16_t)(pairs[index / 2][lane] >> index % 2 * 16);
    }
}

const struct sift_kernels SIMD_NAME(sift_kernels) = {.orient = orient, .describe = describe};
