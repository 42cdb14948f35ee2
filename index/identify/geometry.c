/* Fitting a homography to matches. */
#include "index/identify/geometry.h"

#include <math.h>
#include <pthread.h>

enum { UNKNOWNS = 8 };

#define LENGTH 100.0 /* positions are divided by this, to keep the equations in balance */
#define SIMILARITY_WEIGHT 0.003
#define PERSPECTIVE_PENALTY 0.02
#define MAX_STRETCH 0.55F /* (a - b) / (a + b), for axes scaled by a and b */

enum { MAX_GROWTH = 63 };

static pthread_once_t tables_once = PTHREAD_ONCE_INIT;
static float scales[2 * MAX_GROWTH + 1];
static point directions[KEYPOINT_ANGLE_STEPS];

static void fill_tables(void)
{
    for (int32_t growth = -MAX_GROWTH; growth <= MAX_GROWTH; growth++)
        scales[MAX_GROWTH + growth] = exp2f((float)growth / KEYPOINT_SIZE_STEPS);
    for (size_t turn = 0; turn < KEYPOINT_ANGLE_STEPS; turn++) {
        const double angle = (double)turn * 2 * M_PI / KEYPOINT_ANGLE_STEPS;
        directions[turn] = (point){(float)cos(angle), (float)sin(angle)};
    }
}

keypoint_match keypoint_match_of(keypoint_place from, keypoint_place to)
{
    pthread_once(&tables_once, fill_tables);
    const int16_t growth = (int16_t)((int32_t)to.size - (int32_t)from.size);
    const uint8_t turn = (uint8_t)(to.angle - from.angle);
    const float scale = scales[MAX_GROWTH + growth];
    return (keypoint_match){.from = {(float)from.x + 0.5F, (float)from.y + 0.5F},
                            .to = {(float)to.x + 0.5F, (float)to.y + 0.5F},
                            .similarity = {scale * directions[turn].x, scale * directions[turn].y},
                            .growth = growth,
                            .turn = turn};
}

transform transform_product(const transform *second, const transform *first)
{
    transform product = {{0}};
    for (size_t cell = 0; cell < 9; cell++)
        for (size_t term = 0; term < 3; term++)
            product.at[cell] += second->at[cell / 3 * 3 + term] * first->at[3 * term + cell % 3];
    return product;
}

point transform_undo(const transform *self, point to)
{
    const float *const m = self->at;
    const float a = m[0] - m[6] * to.x, b = m[1] - m[7] * to.x, e = m[8] * to.x - m[2];
    const float c = m[3] - m[6] * to.y, d = m[4] - m[7] * to.y, f = m[8] * to.y - m[5];
    return (point){(e * d - b * f) / (a * d - b * c), (a * f - e * c) / (a * d - b * c)};
}

/* Normal equations, with their right side in the last column. */
typedef double equations[UNKNOWNS][UNKNOWNS + 1];

/* Takes in one coordinate of a match: `row` is 0 for x and 3 for y. */
static void observe(equations sums, size_t row, const double from[2], double to, double weight)
{
    const size_t columns[6] = {row, row + 1, row + 2, 6, 7, UNKNOWNS};
    const double terms[6] = {from[0], from[1], 1, -from[0] * to, -from[1] * to, to};
    for (size_t i = 0; i < 5; i++)
        for (size_t j = i; j < 6; j++)
            sums[columns[i]][columns[j]] += weight * terms[i] * terms[j];
}

static void expect(equations sums, size_t unknown, double value, double weight)
{
    sums[unknown][unknown] += weight;
    sums[unknown][UNKNOWNS] += weight * value;
}

/* Gaussian elimination in the upper triangle. The matrix is positive definite. */
static void solve(double out[UNKNOWNS], equations sums)
{
    for (size_t pivot = 0; pivot < UNKNOWNS; pivot++) {
        for (size_t row = pivot + 1; row < UNKNOWNS; row++) {
            const double factor = sums[pivot][row] / sums[pivot][pivot];
            for (size_t column = row; column <= UNKNOWNS; column++)
                sums[row][column] -= factor * sums[pivot][column];
        }
    }
    for (size_t row = UNKNOWNS; row-- > 0;) {
        double rest = sums[row][UNKNOWNS];
        for (size_t column = row + 1; column < UNKNOWNS; column++)
            rest -= sums[row][column] * out[column];
        out[row] = rest / sums[row][row];
    }
}

static keypoint_match mean_match(const keypoint_match *matches, const uint16_t *listed,
                                 uint32_t count)
{
    keypoint_match mean = {0};
    for (uint32_t index = 0; index < count; index++)
        mean.weight += matches[listed[index]].weight;
    for (uint32_t index = 0; index < count; index++) {
        const keypoint_match *const own = &matches[listed[index]];
        const float share = own->weight / mean.weight;
        mean.from = (point){mean.from.x + share * own->from.x, mean.from.y + share * own->from.y};
        mean.to = (point){mean.to.x + share * own->to.x, mean.to.y + share * own->to.y};
        mean.similarity.x += share * own->similarity.x;
        mean.similarity.y += share * own->similarity.y;
    }
    return mean;
}

/* From a solution about the mean of the matches to a transform of positions. */
static transform uncentre(const double solved[UNKNOWNS], const keypoint_match *mean)
{
    const double to[2] = {mean->to.x, mean->to.y};
    double rows[3][3] = {{solved[0], solved[1], solved[2] * LENGTH},
                         {solved[3], solved[4], solved[5] * LENGTH},
                         {solved[6] / LENGTH, solved[7] / LENGTH, 1}};
    transform result;
    for (size_t row = 3; row-- > 0;) {
        rows[row][2] -= rows[row][0] * mean->from.x + rows[row][1] * mean->from.y;
        for (size_t column = 0; column < 3; column++)
            result.at[3 * row + column] =
                (float)(rows[row][column] + (row < 2 ? to[row] * rows[2][column] : 0));
    }
    return result;
}

bool transform_fit(transform *out, const keypoint_match *matches, const uint16_t *listed,
                   uint32_t count)
{
    const keypoint_match mean = mean_match(matches, listed, count);
    equations sums = {{0}};
    for (uint32_t index = 0; index < count; index++) {
        const keypoint_match *const own = &matches[listed[index]];
        const double from[2] = {(own->from.x - mean.from.x) / LENGTH,
                                (own->from.y - mean.from.y) / LENGTH};
        observe(sums, 0, from, (own->to.x - mean.to.x) / LENGTH, own->weight / mean.weight);
        observe(sums, 3, from, (own->to.y - mean.to.y) / LENGTH, own->weight / mean.weight);
    }
    const point s = mean.similarity;
    expect(sums, 0, s.x, SIMILARITY_WEIGHT);
    expect(sums, 1, -s.y, SIMILARITY_WEIGHT);
    expect(sums, 3, s.y, SIMILARITY_WEIGHT);
    expect(sums, 4, s.x, SIMILARITY_WEIGHT);
    const double penalty = PERSPECTIVE_PENALTY * (s.x * s.x + s.y * s.y + 0.01) * 20 / count;
    expect(sums, 6, 0, penalty);
    expect(sums, 7, 0, penalty);
    double solved[UNKNOWNS];
    solve(solved, sums);
    const double kept = hypot(solved[0] + solved[4], solved[3] - solved[1]);
    const double stretched = hypot(solved[0] - solved[4], solved[3] + solved[1]);
    if (!(stretched < MAX_STRETCH * kept))
        return false;
    *out = uncentre(solved, &mean);
    return true;
}

point transform_similarity(const transform *self, point at)
{
    const point here = transform_apply(self, at);
    const point right = transform_apply(self, (point){at.x + 1, at.y});
    const point below = transform_apply(self, (point){at.x, at.y + 1});
    return (point){(right.x - here.x + below.y - here.y) / 2,
                   (right.y - here.y - below.x + here.x) / 2};
}
