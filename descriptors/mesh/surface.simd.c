/* Measurements of a surface. Sums are kept for each place in a block and added up in one order, so
 * they do not depend on the width of a vector. */
#include "descriptors/mesh/triangles.h"

#include <float.h>

enum { RUN_BLOCKS = 128 };

/* What is summed in single precision before the sum moves to double: one vector's worth of places
 * in a few blocks. */
typedef struct {
    size_t block, end, first;
} triangle_run;

ALWAYS_INLINE triangle_run run_from(size_t block, size_t first, const surface *skin)
{
    block += first / BLOCK_TRIANGLES * RUN_BLOCKS;
    return (triangle_run){block, MIN(block + RUN_BLOCKS, skin->block_count),
                          first % BLOCK_TRIANGLES};
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `run` is being declared */
#define FOR_EACH_RUN(run, skin)                                                                    \
    for (triangle_run run = run_from(0, 0, skin); run.block < run.end;                             \
         run = run_from(run.block, run.first + LANES_32, skin))
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
    vf32 area, first[3], second[3][3], normals[3][3], twist[3][3];
} moment_lanes;

/* Over a triangle of area A with corners p_k and s = sum of p_k, the integral of p is A s / 3 and
 * that of p p' is A (s s' + sum of p_k p_k') / 12. The caller applies the constant factors. */
ALWAYS_INLINE void add_moments(moment_lanes *sums, const triangle_lanes *in)
{
    vf32 normal[3], total[3];
    const vf32 weight = triangles_normal(normal, in), inverse = 1 / (weight + FLT_MIN);
    sums->area += weight;
    for (size_t i = 0; i < 3; i++) {
        total[i] = in->at[0][i] + in->at[1][i] + in->at[2][i];
    }
    for (size_t i = 0; i < 3; i++) {
        const size_t u = (i + 1) % 3, v = (i + 2) % 3;
        const vf32 lever = (total[u] * normal[v] - total[v] * normal[u]) * inverse;
        for (size_t j = 0; j < 3; j++)
            sums->twist[i][j] += lever * normal[j];
        sums->first[i] += weight * total[i];
        for (size_t j = 0; j <= i; j++) {
            sums->second[i][j] +=
                weight * (total[i] * total[j] + in->at[0][i] * in->at[0][j] +
                          in->at[1][i] * in->at[1][j] + in->at[2][i] * in->at[2][j]);
            sums->normals[i][j] += normal[i] * normal[j] * inverse;
        }
    }
}

ALWAYS_INLINE void add_lanes(double *sum, vf32 lanes, double factor)
{
    for (size_t lane = 0; lane < LANES_32; lane++)
        *sum += lanes[lane] * factor;
}

static void moments(surface_moments *out, const surface *skin, const affine *map)
{
    surface_moments all = {0};
    FOR_EACH_RUN (run, skin) {
        moment_lanes sums = {0};
        for (size_t block = run.block; block < run.end; block++) {
            const triangle_lanes lanes = triangles_load(&skin->blocks[block], run.first, map);
            add_moments(&sums, &lanes);
        }
        add_lanes(&all.area, sums.area, 1.0 / 2);
        for (size_t i = 0; i < 3; i++) {
            add_lanes(&all.first[i], sums.first[i], 1.0 / 6);
            for (size_t j = 0; j < 3; j++)
                add_lanes(&all.twist[i][j], sums.twist[i][j], 1.0 / 6);
            for (size_t j = 0; j <= i; j++) {
                add_lanes(&all.second[i][j], sums.second[i][j], 1.0 / 24);
                add_lanes(&all.normals[i][j], sums.normals[i][j], 1.0 / 2);
                all.second[j][i] = all.second[i][j];
                all.normals[j][i] = all.normals[i][j];
            }
        }
    }
    *out = all;
}

static float greatest_lane(vf32 lanes)
{
    float greatest = lanes[0];
    for (size_t lane = 1; lane < LANES_32; lane++)
        greatest = MAX(greatest, lanes[lane]);
    return greatest;
}

static void box(bounding_box *out, const surface *skin, const affine *map)
{
    vf32 low[3], high[3];
    for (size_t axis = 0; axis < 3; axis++) {
        low[axis] = (vf32){0} + FLT_MAX;
        high[axis] = -low[axis];
    }
    for (size_t block = 0; block < skin->block_count; block++) {
        for (size_t first = 0; first < BLOCK_TRIANGLES; first += LANES_32) {
            const triangle_lanes lanes = triangles_load(&skin->blocks[block], first, map);
            for (size_t corner = 0; corner < 3; corner++) {
                for (size_t axis = 0; axis < 3; axis++) {
                    low[axis] = vector_min_f32(low[axis], lanes.at[corner][axis]);
                    high[axis] = vector_max_f32(high[axis], lanes.at[corner][axis]);
                }
            }
        }
    }
    for (size_t axis = 0; axis < 3; axis++) {
        out->low[axis] = -greatest_lane(-low[axis]);
        out->high[axis] = greatest_lane(high[axis]);
    }
}

static float reach(const surface *skin, const affine *map)
{
    vf32 squares = {0};
    for (size_t block = 0; block < skin->block_count; block++) {
        for (size_t first = 0; first < BLOCK_TRIANGLES; first += LANES_32) {
            const triangle_lanes lanes = triangles_load(&skin->blocks[block], first, map);
            for (size_t corner = 0; corner < 3; corner++) {
                const vf32 *const p = lanes.at[corner];
                squares = vector_max_f32(squares, p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
            }
        }
    }
    return sqrtf(greatest_lane(squares));
}

typedef struct {
    vf32 real, imaginary;
} complex_lanes;

ALWAYS_INLINE complex_lanes multiply_add(complex_lanes a, complex_lanes b, complex_lanes c)
{
    return (complex_lanes){a.real * b.real - a.imaginary * b.imaginary + c.real,
                           a.real * b.imaginary + a.imaginary * b.real + c.imaginary};
}

/* Over a triangle of area A with corners z_k, the integral of z^m is 2 A h_m / ((m + 1) (m + 2)),
 * where h_m is the sum of all products of m corners. The caller divides. */
ALWAYS_INLINE void add_harmonics(complex_lanes sums[HARMONIC_ORDERS], const triangle_lanes *in,
                                 bool of_normals)
{
    /* Keeps high powers clear of the subnormal numbers, on which processors are slow. */
    const complex_lanes floor = {(vf32){0} + 1e-20F, (vf32){0} + 1e-20F};
    vf32 normal[3];
    const vf32 weight = triangles_normal(normal, in), inverse = 1 / (weight + FLT_MIN);
    complex_lanes products[3] = {{weight, {0}}, {weight, {0}}, {weight, {0}}};
    const complex_lanes unit = {normal[0] * inverse, normal[1] * inverse};
    const complex_lanes square = multiply_add(unit, unit, floor);
    for (size_t order = of_normals; order < HARMONIC_ORDERS; order += 1 + (size_t)of_normals) {
        if (of_normals)
            products[2] = multiply_add(products[2], square, floor);
        for (size_t k = 0; k < 3 && !of_normals; k++)
            products[k] = multiply_add(products[k], (complex_lanes){in->at[k][0], in->at[k][1]},
                                       k ? products[k - 1] : floor);
        sums[order].real += products[2].real;
        sums[order].imaginary += products[2].imaginary;
    }
}

ALWAYS_INLINE void harmonics_of(harmonics *out, const surface *skin, const affine *map,
                                bool of_normals)
{
    *out = (harmonics){0};
    FOR_EACH_RUN (run, skin) {
        complex_lanes sums[HARMONIC_ORDERS] = {0};
        for (size_t block = run.block; block < run.end; block++) {
            const triangle_lanes lanes = triangles_load(&skin->blocks[block], run.first, map);
            add_harmonics(sums, &lanes, of_normals);
        }
        for (size_t order = of_normals; order < HARMONIC_ORDERS; order += 1 + (size_t)of_normals) {
            const double factor = of_normals ? 0.5 : 1 / (double)((order + 2) * (order + 3));
            add_lanes(&out->real[order], sums[order].real, factor);
            add_lanes(&out->imaginary[order], sums[order].imaginary, factor);
        }
    }
}

static void harmonics_of_points(harmonics *out, const surface *skin, const affine *map)
{
    harmonics_of(out, skin, map, false);
}

static void harmonics_of_normals(harmonics *out, const surface *skin, const affine *map)
{
    harmonics_of(out, skin, map, true);
}

static void pull(double out[3], const surface *skin, const double u[3])
{
    out[0] = out[1] = out[2] = 0;
    FOR_EACH_RUN (run, skin) {
        vf32 sums[3] = {0}, normal[3];
        for (size_t block = run.block; block < run.end; block++) {
            const triangle_lanes lanes =
                triangles_load(&skin->blocks[block], run.first, &AFFINE_IDENTITY);
            const vf32 weight = triangles_normal(normal, &lanes) + FLT_MIN;
            const vf32 cosine =
                (normal[0] * (float)u[0] + normal[1] * (float)u[1] + normal[2] * (float)u[2]) /
                weight;
            const vf32 cube = cosine * cosine * cosine;
            for (size_t axis = 0; axis < 3; axis++)
                sums[axis] += cube * cube * cosine * normal[axis];
        }
        for (size_t axis = 0; axis < 3; axis++)
            add_lanes(&out[axis], sums[axis], 1.0 / 2);
    }
}

const struct surface_kernels SIMD_NAME(surface_kernels) = {
    .moments = moments,
    .box = box,
    .reach = reach,
    .harmonics_of_points = harmonics_of_points,
    .harmonics_of_normals = harmonics_of_normals,
    .pull = pull};
