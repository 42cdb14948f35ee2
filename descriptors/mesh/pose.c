/* The measures and frames of a surface, from its moments, and the maps that put it in view. */
#include "descriptors/mesh/pose.h"

#include "descriptors/mesh/axes.h"

#include <math.h>

/* A handedness below this may come from rounded coordinates alone. */
static const double least_handedness = 2e-5;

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

void affine_scale(affine *map, float factor)
{
    for (size_t row = 0; row < 3; row++)
        for (size_t column = 0; column < 4; column++)
            map->rows[row][column] *= factor;
}

affine affine_fit(const affine *map, const surface *skin, float fill)
{
    bounding_box box;
    surface_kernels()->box(&box, skin, map);
    affine out = *map;
    for (size_t axis = 0; axis < 3; axis++)
        out.rows[axis][3] -= (box.low[axis] + box.high[axis]) / 2;
    affine_scale(&out, fill / surface_kernels()->reach(skin, &out));
    return out;
}

static void move_origin(surface_moments *sums, const double to[3])
{
    for (size_t i = 0; i < 3; i++) {
        const size_t u = (i + 1) % 3, v = (i + 2) % 3;
        for (size_t j = 0; j < 3; j++) {
            sums->second[i][j] -= sums->area * to[i] * to[j];
            sums->twist[i][j] -= to[u] * sums->normals[v][j] - to[v] * sums->normals[u][j];
        }
        sums->first[i] = 0;
    }
}

/* The twist has a cross product in it, so a mirror negates its product with any true tensor. */
static double handedness_of(const surface_moments *sums, double radius)
{
    double product = 0;
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j < 3; j++)
            product += sums->twist[i][j] *
                       (sums->second[i][j] / (radius * radius) - sums->normals[i][j] / 2);
    const double handedness = product / (sums->area * sums->area * radius);
    return fabs(handedness) < least_handedness ? 0 : handedness;
}

status pose_find(pose *out, const surface *skin)
{
    surface_moments sums;
    surface_kernels()->moments(&sums, skin, &AFFINE_IDENTITY);
    const double centroid[3] = {sums.first[0] / sums.area, sums.first[1] / sums.area,
                                sums.first[2] / sums.area};
    move_origin(&sums, centroid);
    const double radius =
        sqrt((sums.second[0][0] + sums.second[1][1] + sums.second[2][2]) / sums.area);
    if (!(radius > 0))
        return FAIL(STATUS_BAD_INPUT, "the mesh has next to no area for its extent");
    *out = (pose){.area = sums.area, .radius = radius, .handedness = handedness_of(&sums, radius)};

    affine centred = AFFINE_IDENTITY;
    for (size_t axis = 0; axis < 3; axis++)
        centred.rows[axis][3] = (float)-centroid[axis];
    for (frame_kind kind = 0; kind < FRAME_COUNT; kind++) {
        double axes[3][3];
        axes_find(axes, kind, skin, &centred, &sums);
        out->frames[kind] = affine_turn(&centred, (const double(*)[3])axes);
    }
    return STATUS_OK;
}
