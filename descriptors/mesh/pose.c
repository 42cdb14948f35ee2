/* Principal axes from the integrals over a surface. */
#include "descriptors/mesh/pose.h"

#include <math.h>

static const affine identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

static void rotate_pair(double *a, double *b, double cosine, double sine)
{
    const double first = *a, second = *b;
    *a = cosine * first - sine * second;
    *b = sine * first + cosine * second;
}

/* Jacobi's method. Leaves the eigenvalues on the diagonal and the eigenvectors in the rows. */
static void diagonalise(double axes[3][3], double matrix[3][3])
{
    for (size_t i = 0; i < 9; i++)
        axes[i / 3][i % 3] = i / 3 == i % 3;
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
            rotate_pair(&axes[p][i], &axes[q][i], cosine, sine);
        }
    }
}

affine affine_turn(const affine *map, const double turn[3][3])
{
    affine out;
    for (size_t row = 0; row < 3; row++)
        for (size_t column = 0; column < 4; column++)
            out.rows[row][column] =
                (float)(turn[row][0] * map->rows[0][column] + turn[row][1] * map->rows[1][column] +
                        turn[row][2] * map->rows[2][column]);
    return out;
}

static void scale_row(float row[4], float factor)
{
    for (size_t column = 0; column < 4; column++)
        row[column] *= factor;
}

affine affine_fit(const affine *map, const surface *skin, bool squeeze, float fill)
{
    bounding_box box;
    surface_kernels()->box(&box, skin, map);
    float longest = 0;
    for (size_t axis = 0; axis < 3; axis++)
        longest = MAX(longest, box.high[axis] - box.low[axis]);
    affine out = *map;
    for (size_t axis = 0; axis < 3; axis++) {
        out.rows[axis][3] -= (box.low[axis] + box.high[axis]) / 2;
        if (squeeze)
            scale_row(out.rows[axis], 1 / sqrtf(MAX(box.high[axis] - box.low[axis], longest / 50)));
    }
    const float reach = surface_kernels()->reach(skin, &out);
    for (size_t axis = 0; axis < 3; axis++)
        scale_row(out.rows[axis], fill / reach);
    return out;
}

status pose_find(pose *out, const surface *skin)
{
    surface_moments sums;
    surface_kernels()->moments(&sums, skin, &identity);
    if (!(sums.area > 0))
        return FAIL(STATUS_BAD_INPUT, "the mesh's triangles are too small for its extent to show");
    affine centred = identity;
    double spread = 0;
    for (size_t i = 0; i < 3; i++) {
        centred.rows[i][3] = (float)(-sums.first[i] / sums.area);
        for (size_t j = 0; j < 3; j++)
            sums.second[i][j] -= sums.first[i] * sums.first[j] / sums.area;
        spread += sums.second[i][i];
    }
    *out = (pose){.area = sums.area, .radius = sqrt(MAX(spread, 0) / sums.area)};
    for (size_t kind = 0; kind < FRAME_COUNT; kind++) {
        double axes[3][3];
        diagonalise(axes, kind == FRAME_OF_POINTS ? sums.second : sums.normals);
        out->frames[kind] = affine_turn(&centred, (const double(*)[3])axes);
    }
    return STATUS_OK;
}
