/* Principal axes, and what settles them when eigenvalues are close. Only + - * / and square roots
 * are used, so the axes do not depend on the C library. */
#include "descriptors/mesh/axes.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

/* For each kind of frame, the relative gap below which two eigenvalues count as equal. */
static const double least_gap[FRAME_COUNT] = {0.02, 0.05};

/* An eigenvector with this gap is still steady under the rounding of a text file. */
static const double steady_gap = 0.002;

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void normalise(double out[3], const double v[3])
{
    const double length = sqrt(dot(v, v));
    for (size_t i = 0; i < 3 && length > 0; i++)
        out[i] = v[i] / length;
}

static void rotate_pair(double *a, double *b, double cosine, double sine)
{
    const double first = *a, second = *b;
    *a = cosine * first - sine * second;
    *b = sine * first + cosine * second;
}

/* Jacobi's method. The eigenvectors are the rows of `axes`, by falling eigenvalue. */
static void diagonalise(double axes[3][3], double values[3], const double tensor[3][3])
{
    double matrix[3][3], vectors[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    memcpy(matrix, tensor, sizeof matrix);
    for (size_t step = 0; step < 24; step++) {
        const size_t p = step % 3, q = (step + 1) % 3;
        if (fabs(matrix[p][q]) <= 1e-14 * (fabs(matrix[p][p]) + fabs(matrix[q][q])))
            continue;
        const double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
        const double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
        const double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
        for (size_t i = 0; i < 3; i++)
            rotate_pair(&matrix[i][p], &matrix[i][q], cosine, sine);
        for (size_t i = 0; i < 3; i++) {
            rotate_pair(&matrix[p][i], &matrix[q][i], cosine, sine);
            rotate_pair(&vectors[p][i], &vectors[q][i], cosine, sine);
        }
    }
    for (size_t i = 0; i < 3; i++) {
        size_t rank = 0;
        for (size_t j = 0; j < 3; j++)
            rank += j < i ? matrix[j][j] >= matrix[i][i] : matrix[j][j] > matrix[i][i];
        values[rank] = matrix[i][i];
        memcpy(axes[rank], vectors[i], sizeof axes[rank]);
    }
}

/* Two eigenvalues that are both mere rounding have no gap. */
static double gap_after(const double values[3], size_t first)
{
    return (values[first] - values[first + 1]) /
           (values[first] + values[first + 1] + 1e-4 * values[0]);
}

static void find_farthest_corner(double out[3], const surface *skin, const affine *centred)
{
    double farthest = 0;
    for (size_t corner = 0; corner < 3 * (size_t)skin->source->triangle_count; corner++) {
        const triangle_block *const block = &skin->blocks[corner / 3 / BLOCK_TRIANGLES];
        double point[3];
        for (size_t axis = 0; axis < 3; axis++)
            point[axis] = (double)block->at[corner % 3][axis][corner / 3 % BLOCK_TRIANGLES] +
                          centred->rows[axis][3];
        if (dot(point, point) > farthest) {
            farthest = dot(point, point);
            normalise(out, point);
        }
    }
}

/* Climbs the integral of (n . u)^8 from several directions, and takes the highest summit. */
static void find_dominant_normal(double out[3], const surface *skin)
{
    enum { STARTS = 13, SCOUTING_STEPS = 6, FINAL_STEPS = 16 };
    double highest = -1, towards[3];
    for (int32_t start = 0; start < STARTS; start++) {
        /* Half of the 26 directions from a cube's centre, made a little uneven. */
        const int32_t steps[3] = {start % 3 - 1, start / 3 % 3 - 1, start / 9 - 1};
        double u[3] = {steps[0] + 0.03, steps[1] + 0.07, steps[2] + 0.11};
        normalise(u, u);
        for (size_t step = 0; step < SCOUTING_STEPS; step++) {
            surface_kernels()->pull(towards, skin, u);
            normalise(u, towards);
        }
        if (dot(towards, u) > highest) {
            highest = dot(towards, u);
            memcpy(out, u, sizeof u);
        }
    }
    for (size_t step = 0; step < FINAL_STEPS; step++) {
        surface_kernels()->pull(towards, skin, out);
        normalise(out, towards);
    }
}

/* Sets the first two axes from the third. */
static void complete(double axes[3][3])
{
    const double *const z = axes[2];
    const bool upright = fabs(z[2]) > 0.5;
    normalise(axes[0], upright ? (double[]){z[2], 0, -z[0]} : (double[]){-z[1], z[0], 0});
    for (size_t i = 0; i < 3; i++)
        axes[1][i] = z[(i + 1) % 3] * axes[0][(i + 2) % 3] - z[(i + 2) % 3] * axes[0][(i + 1) % 3];
}

/* Harmonics are read as a function of an angle t, the real part of the sum of entry m - 1 times
 * e^(-imt). Angles are held as e^(it).
 *
 * This is Horner's rule in the fourth power of the angle, as four chains that the processor
 * overlaps. */
static double height_at(const harmonics *wave, double complex angle)
{
    enum { CHAINS = 4 };
    const double complex back = conj(angle), stride = back * back * back * back;
    double real[CHAINS] = {0}, imaginary[CHAINS] = {0};
    for (size_t order = HARMONIC_ORDERS; order > 0; order -= CHAINS) {
#pragma GCC unroll 4
        for (size_t chain = 0; chain < CHAINS; chain++) {
            rotate_pair(&real[chain], &imaginary[chain], creal(stride), cimag(stride));
            real[chain] += wave->real[order - CHAINS + chain];
            imaginary[chain] += wave->imaginary[order - CHAINS + chain];
        }
    }
    double complex sum = 0;
    for (size_t chain = CHAINS; chain-- > 0;)
        sum = (sum + real[chain] + imaginary[chain] * I) * back;
    return creal(sum);
}

static double complex turned_by(double complex angle, double tangent)
{
    return angle * (1 + tangent * I) / sqrt(1 + tangent * tangent);
}

/* Every peak is refined, by parabolas through ever closer points, before any is chosen: the teeth
 * of a gear with a keyway differ by less than the error of a sample. */
static double complex highest_peak(const harmonics *wave)
{
    enum { SAMPLES = 4 * HARMONIC_ORDERS, REFINEMENTS = 2 };
    const double spacing = 2 * M_PI / SAMPLES;
    double complex best = 1, angle = 1;
    double highest = -INFINITY, before = height_at(wave, turned_by(angle, -spacing));
    double here = height_at(wave, angle);
    for (size_t sample = 0; sample <= SAMPLES; sample++) {
        const double complex next = turned_by(angle, spacing);
        const double after = height_at(wave, next);
        double around[3] = {before, here, after}, step = spacing;
        for (size_t round = 0; round <= REFINEMENTS && here > before && here >= after; round++) {
            const double bend = 2 * around[1] - around[0] - around[2];
            angle = turned_by(angle, bend > 0 ? step * (around[2] - around[0]) / (2 * bend) : 0);
            step /= 4;
            for (size_t i = 0; i < 3; i++)
                around[i] = height_at(wave, turned_by(angle, step * ((double)i - 1)));
            if (around[1] > highest) {
                highest = around[1];
                best = angle;
            }
        }
        before = here, here = after, angle = next;
    }
    return best;
}

/* Turns the first two axes about the third. For points, the first goes where the rim has least
 * surface, which is square to the sides of a polygon. For normals it goes where most of them point,
 * and the points decide among equals. */
static void settle_angle(double axes[3][3], frame_kind kind, const surface *skin,
                         const affine *centred)
{
    affine map = affine_turn(centred, (const double(*)[3])axes), flat = map;
    memset(flat.rows[2], 0, sizeof flat.rows[2]);
    affine_scale(&map, 1 / surface_kernels()->reach(skin, &flat));

    harmonics points, wave = {0};
    surface_kernels()->harmonics_of_points(&points, skin, &map);
    if (kind == FRAME_OF_NORMALS)
        surface_kernels()->harmonics_of_normals(&wave, skin, &map);
    for (size_t i = 0; i < HARMONIC_ORDERS; i++) {
        wave.real[i] = wave.real[i] * 4 / (double)(i + 1) - points.real[i];
        wave.imaginary[i] = wave.imaginary[i] * 4 / (double)(i + 1) - points.imaginary[i];
    }
    const double complex angle = highest_peak(&wave);
    for (size_t i = 0; i < 3; i++)
        rotate_pair(&axes[0][i], &axes[1][i], creal(angle), -cimag(angle));
}

void axes_find(double out[3][3], frame_kind kind, const surface *skin, const affine *centred,
               const surface_moments *sums)
{
    double values[3];
    diagonalise(out, values, kind == FRAME_OF_POINTS ? sums->second : sums->normals);
    const double upper = gap_after(values, 0), lower = gap_after(values, 1);
    if (MIN(upper, lower) >= least_gap[kind])
        return;

    if (upper > lower)
        memcpy(out[2], out[0], sizeof out[2]);
    if (kind == FRAME_OF_NORMALS && MAX(upper, lower) < least_gap[kind])
        find_dominant_normal(out[2], skin);
    else if (MAX(upper, lower) < steady_gap)
        find_farthest_corner(out[2], skin, centred);
    complete(out);
    settle_angle(out, kind, skin, centred);
    if (upper > lower) /* the axis that stands apart is the first again */
        for (size_t i = 0; i < 3; i++)
            rotate_pair(&out[0][i], &out[2][i], 0, 1);
}
