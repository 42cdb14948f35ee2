/* The Zernike moments of a silhouette, computed from its horizontal runs of pixels.
 *
 * Zernike moments are combinations of the moments of x^p y^q, and those integrate over a run in
 * closed form. So the cost follows the length of the outline and not the area. */
#include "descriptors/shape/silhouette.h"

#include <complex.h>
#include <math.h>

enum { ORDER = 10, POWERS = ORDER + 1 };

/* The columns at which runs start and end, alternately, row after row. */
typedef struct {
    uint8_t columns[SILHOUETTE_SIDE * SILHOUETTE_SIDE];
    uint32_t row_starts[SILHOUETTE_SIDE + 1];
    double x, y, radius; /* the centroid, and the distance from it to the furthest run's end */
} runs;

static void find_runs(runs *out, const silhouette *picture)
{
    uint32_t count = 0;
    int64_t area = 0, twice_x = 0, twice_y = 0;
    for (int32_t y = 0; y < SILHOUETTE_SIDE; y++) {
        out->row_starts[y] = count;
        for (int32_t strip = 0; strip < SILHOUETTE_STRIPS; strip++) {
            for (uint32_t steps = silhouette_steps(picture, strip, y); steps; steps &= steps - 1) {
                const int32_t x = 32 * strip + __builtin_ctz(steps), sign = count & 1 ? 1 : -1;
                out->columns[count++] = (uint8_t)x;
                area += sign * x;
                twice_x += sign * x * x;
                twice_y += sign * x * (2 * y + 1);
            }
        }
    }
    out->row_starts[SILHOUETTE_SIDE] = count;
    out->x = (double)twice_x / (double)(2 * area);
    out->y = (double)twice_y / (double)(2 * area);

    double furthest = 0;
    for (size_t y = 0; y < SILHOUETTE_SIDE; y++) {
        const uint32_t first = out->row_starts[y], end = out->row_starts[y + 1];
        if (first == end)
            continue;
        const double across = MAX(out->x - out->columns[first], out->columns[end - 1] - out->x);
        const double down = fabs((double)y + 0.5 - out->y) + 0.5;
        furthest = MAX(furthest, across * across + down * down);
    }
    out->radius = sqrt(furthest);
}

/* out[p][q] is the integral of x^p y^q, for p + q <= ORDER, with the region in the unit disc. */
static void find_moments(double complex out[POWERS][POWERS], const runs *region)
{
    const double scale = 1 / region->radius;
    double sums[POWERS][POWERS] = {0};
    for (size_t y = 0; y < SILHOUETTE_SIDE; y++) {
        const uint32_t first = region->row_starts[y], end = region->row_starts[y + 1];
        if (first == end)
            continue;
        double row[POWERS] = {0};
        for (uint32_t at = first; at < end; at += 2) {
            const double left = (region->columns[at] - region->x) * scale;
            const double right = (region->columns[at + 1] - region->x) * scale;
            double left_power = 1, right_power = 1;
            for (size_t p = 0; p < POWERS; p++)
                row[p] += (right_power *= right) - (left_power *= left);
        }
        double power = 1;
        for (size_t q = 0; q < POWERS; q++) {
            for (size_t p = 0; p + q < POWERS; p++)
                sums[p][q] += row[p] * power;
            power *= ((double)y + 0.5 - region->y) * scale;
        }
    }
    for (size_t p = 0; p < POWERS; p++)
        for (size_t q = 0; q < POWERS; q++)
            out[p][q] = sums[p][q] * scale / (double)(p + 1);
}

static const double factorials[POWERS] = {1, 1, 2, 6, 24, 120, 720, 5040, 40320, 362880, 3628800};

/* Given the moments of (x - iy)^m x^p y^q, the moment of (x - iy)^m (x^2 + y^2)^j. */
static double complex radial_moment(double complex moments[POWERS][POWERS], size_t j)
{
    double complex sum = 0;
    for (size_t i = 0; i <= j; i++)
        sum += factorials[j] / (factorials[i] * factorials[j - i]) * moments[2 * i][2 * (j - i)];
    return sum;
}

pixel_point silhouette_zernike(double out[ZERNIKE_COUNT], const silhouette *picture)
{
    runs region;
    find_runs(&region, picture);
    double complex moments[POWERS][POWERS];
    find_moments(moments, &region);
    const double area = creal(moments[0][0]);
    for (size_t m = 0; m <= ORDER; m++) {
        double complex radial[ORDER / 2 + 1];
        for (size_t k = 0; m + 2 * k <= ORDER; k++) { /* order n = m + 2k */
            radial[k] = radial_moment(moments, k);
            double complex sum = 0;
            for (size_t j = 0; j <= k; j++)
                sum += ((k - j) % 2 ? -1 : 1) * factorials[m + k + j] /
                       (factorials[k - j] * factorials[m + j] * factorials[j]) * radial[j];
            if (m + 2 * k != 1)
                *out++ = cabs(sum) * sqrt((double)(m + 2 * k + 1) / (M_PI * area));
        }
        for (size_t p = 0; m + p < ORDER; p++)
            for (size_t q = 0; m + p + q < ORDER; q++)
                moments[p][q] = moments[p + 1][q] - I * moments[p][q + 1];
    }
    return (pixel_point){region.x, region.y};
}
