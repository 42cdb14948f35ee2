/* Silhouettes, their coefficients and the light field distance, each against its definition. */
#include "descriptors/shape/lightfield.h"
#include "tests/support/support.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

/* Declares x and y. */
#define FOR_EACH_PIXEL()                                                                           \
    for (int32_t y = 0; y < SILHOUETTE_SIDE; y++)                                                  \
        for (int32_t x = 0; x < SILHOUETTE_SIDE; x++)

static double complex point(double x, double y)
{
    return x + I * y;
}

static bool is_set(const silhouette *picture, int32_t x, int32_t y)
{
    return picture->strips[x / 32][y] >> x % 32 & 1;
}

static silhouette picture_of(bool (*inside)(double complex), double complex placement)
{
    silhouette picture = {0};
    FOR_EACH_PIXEL ()
        picture.strips[x / 32][y] |= (uint32_t)inside(point(x - 127.5, y - 127.5) / placement)
                                     << x % 32;
    return picture;
}

static bool disc(double complex at)
{
    return cabs(at) < 1;
}

static bool square(double complex at)
{
    return fabs(creal(at)) < 1 && fabs(cimag(at)) < 1;
}

static bool square_with_hole_and_speck(double complex at)
{
    return (square(at) && !disc(at * 2 + 0.5)) || disc((at + 1.5 + 1.5 * I) * 10);
}

static bool comma(double complex at)
{
    return (disc(at) && !disc(at * 2 - 0.8)) || square((at - 1 - I) * 2);
}

/* How far a pixel is outside a triangle, along the axis that best separates them. */
static double gap(const double complex corners[3], int32_t x, int32_t y)
{
    double widest = -INFINITY;
    for (size_t i = 0; i < 5; i++) {
        const double complex edge = i < 3 ? corners[i] - corners[(i + 1) % 3] : i == 3 ? 1 : I;
        double low = INFINITY, high = -INFINITY;
        for (size_t corner = 0; corner < 3 && edge != 0; corner++) {
            const double along = cimag((corners[corner] - point(x + 0.5, y + 0.5)) * conj(edge));
            low = fmin(low, along);
            high = fmax(high, along);
        }
        if (edge != 0)
            widest = fmax(widest, (fmax(low, -high) - (fabs(creal(edge)) + fabs(cimag(edge))) / 2) /
                                      sqrt(creal(edge * conj(edge))));
    }
    return widest;
}

static void a_triangle_sets_the_pixels_that_it_touches(void **state)
{
    const affine identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    uint64_t seed = 1;
    for (uint32_t trial = 0; trial < 36; trial++) {
        /* Large and small ones, then with a level edge, wholly level, upright, and a point. */
        float at[3][2];
        for (size_t i = 0; i < 6; i++)
            at[i / 2][i % 2] =
                (float)random_between(&seed, -1, 1) / (trial % 6 == 1 ? 30.0F : 1.0F);
        for (size_t corner = 1; corner < 3; corner++) {
            if (trial % 6 >= 4)
                at[corner][0] = at[0][0];
            if (trial % 6 == 3 || trial % 6 == 5 || (trial % 6 == 2 && corner == 1))
                at[corner][1] = at[0][1];
        }
        triangle_block block = {0};
        double complex corners[3];
        for (size_t corner = 0; corner < 3; corner++) {
            corners[corner] = point(at[corner][0] * 126 + 128, at[corner][1] * 126 + 128);
            for (size_t i = 0; i < 2 * BLOCK_TRIANGLES; i++)
                block.at[corner][i % 2][i / 2] = at[corner][i % 2];
        }
        silhouette pictures[SIMD_LEVEL_COUNT];
        FOR_EACH_SIMD_LEVEL (level) {
            silhouette_kernels()->draw(&pictures[level],
                                       &(surface){.blocks = &block, .block_count = 1}, &identity);
            assert_memory_equal(&pictures[level], pictures, sizeof *pictures);
        }
        FOR_EACH_PIXEL () {
            const double outside = gap(corners, x, y);
            if (fabs(outside) > 1e-3 && is_set(pictures, x, y) != (outside < 0))
                FAIL_TEST("triangle %u is wrong at %d, %d", trial, x, y);
        }
    }
}

static double radial_polynomial(int32_t n, int32_t m, double radius)
{
    if (m > n)
        return 0;
    if (n == 0)
        return 1;
    return radius * (radial_polynomial(n - 1, abs(m - 1), radius) +
                     radial_polynomial(n - 1, m + 1, radius)) -
           radial_polynomial(n - 2, m, radius);
}

static void zernike_moments_equal_sums_over_pixels(void **state)
{
    const silhouette picture = picture_of(comma, 30 + 20 * I);
    double moments[ZERNIKE_COUNT];
    const pixel_point centre = silhouette_zernike(moments, &picture);

    static double complex offsets[SILHOUETTE_SIDE * SILHOUETTE_SIDE];
    size_t area = 0;
    double complex total = 0;
    double radius = 0;
    FOR_EACH_PIXEL () {
        if (is_set(&picture, x, y)) {
            const double across = x + 0.5 - centre.x, down = y + 0.5 - centre.y;
            total += offsets[area++] = point(across, down);
            radius = fmax(radius, hypot(fabs(across) + 0.5, fabs(down) + 0.5));
        }
    }
    assert_true(cabs(total) < 1e-6);

    const double *found = moments;
    for (int32_t m = 0; m <= 10; m++) {
        for (int32_t n = m == 1 ? 3 : m; n <= 10; n += 2) {
            double complex sum = 0;
            for (size_t i = 0; i < area; i++)
                sum += radial_polynomial(n, m, cabs(offsets[i]) / radius) *
                       cexp(-I * m * carg(offsets[i]));
            const double expected = cabs(sum) * sqrt((n + 1) / (M_PI * (double)area)) / radius;
            assert_float_equal(*found, expected, 0.002);
            found++;
        }
    }
    assert_ptr_equal(found, moments + ZERNIKE_COUNT);
}

static void fourier_coefficients_follow_the_largest_outer_outline(void **state)
{
    const pixel_point middle = {128, 128};
    double found[FOURIER_COUNT];
    silhouette picture = picture_of(disc, 100);
    silhouette_fourier(found, &picture, middle);
    for (size_t i = 0; i < FOURIER_COUNT; i++)
        assert_true(found[i] < 0.001);

    picture = picture_of(square_with_hole_and_speck, 60);
    silhouette_fourier(found, &picture, middle);
    for (size_t frequency = 1; frequency <= FOURIER_COUNT; frequency++) {
        double complex sum = 0;
        double mean = 0;
        for (size_t step = 0; step < 4000; step++) {
            const double distance = hypot(1, (double)(step % 1000) / 500 - 1);
            sum += distance * cexp(2 * M_PI * I * (double)(frequency * step) / 4000);
            mean += distance;
        }
        assert_float_equal(found[frequency - 1], cabs(sum) / mean, 0.002);
    }
}

static void describe(double *out, silhouette picture)
{
    silhouette_fourier(out + ZERNIKE_COUNT, &picture, silhouette_zernike(out, &picture));
}

static void turning_and_scaling_change_no_coefficient(void **state)
{
    double upright[ZERNIKE_COUNT + FOURIER_COUNT], turned[COUNT_OF(upright)];
    describe(upright, picture_of(comma, 55));
    for (uint32_t angle = 1; angle < 7; angle++) {
        describe(turned, picture_of(comma, 45 * cexp(I * angle)));
        for (size_t i = 0; i < COUNT_OF(upright); i++)
            assert_float_equal(turned[i], upright[i], 0.02);
    }
}

static void one_pixel_and_noise_have_coefficients_in_range(void **state)
{
    uint64_t seed = 2;
    silhouette pictures[2] = {{.strips[3][77] = 1}};
    for (size_t y = 1; y < SILHOUETTE_SIDE - 1; y++)
        for (size_t strip = 1; strip < SILHOUETTE_STRIPS - 1; strip++)
            pictures[1].strips[strip][y] = (uint32_t)random_next(&seed);
    for (size_t i = 0; i < COUNT_OF(pictures); i++) {
        double values[ZERNIKE_COUNT + FOURIER_COUNT];
        describe(values, pictures[i]);
        for (size_t value = 0; value < COUNT_OF(values); value++)
            assert_true(values[value] >= 0 && values[value] < 1.5);
    }
}

static double sight_cosine(const camera_rig *rig, size_t field, size_t a, size_t b)
{
    const double *const one = rig->turns[a][field][2], *const other = rig->turns[b][field][2];
    return fabs(one[0] * other[0] + one[1] * other[1] + one[2] * other[2]);
}

static void the_rotations_are_distinct_and_keep_the_cameras_angles(void **state)
{
    const camera_rig *const rig = camera_rig_get();
    for (size_t rotation = 0; rotation < FIELD_ROTATIONS; rotation++) {
        const uint8_t *const to = rig->rotations[rotation];
        for (size_t earlier = 0; earlier < rotation; earlier++)
            assert_memory_not_equal(to, rig->rotations[earlier], FIELD_VIEWS);
        for (size_t a = 0; a < FIELD_VIEWS; a++)
            for (size_t b = 0; b < FIELD_VIEWS; b++)
                assert_float_equal(sight_cosine(rig, rotation % FIELD_COUNT, to[a], to[b]),
                                   sight_cosine(rig, 0, a, b), 1e-6);
    }
}

static uint32_t plain_distance(const uint8_t *a, const uint8_t *b)
{
    uint32_t least = UINT32_MAX;
    for (size_t fields = 0; fields < FIELD_COUNT * FIELD_COUNT; fields++) {
        for (size_t rotation = 0; rotation < FIELD_ROTATIONS; rotation++) {
            uint32_t sum = 0;
            for (size_t view = 0; view < FIELD_VIEWS; view++) {
                const size_t other = camera_rig_get()->rotations[rotation][view];
                const uint8_t *x = a + (view * FIELD_COUNT + fields / FIELD_COUNT) * LFD_VIEW_SIZE;
                const uint8_t *y = b + (other * FIELD_COUNT + fields % FIELD_COUNT) * LFD_VIEW_SIZE;
                uint32_t apart = 0;
                for (size_t i = 0; i < LFD_VIEW_SIZE; i++)
                    apart += abs(x[i] - y[i]);
                sum += MIN(apart, LFD_VIEW_DISTANCE_MAX);
            }
            least = MIN(least, sum);
        }
    }
    return least;
}

static void the_distance_is_the_least_over_all_alignments(void **state)
{
    _Alignas(PROBE_ALIGNMENT) uint8_t probe[LFD_PROBE_SIZE];
    uint8_t a[LFD_SIZE], b[LFD_SIZE];
    uint64_t seed = 3;
    for (uint32_t trial = 0; trial < 40; trial++) {
        /* In the last trials views are so far apart that their distance is capped. */
        for (size_t i = 0; i < LFD_SIZE; i++) {
            a[i] = random_below(&seed, 256 - 6 * trial);
            b[i] = 255 - random_below(&seed, 256 - 6 * trial);
        }
        const uint32_t expected = plain_distance(a, b);
        FOR_EACH_SIMD_LEVEL (level) {
            lightfield_prepare(probe, a);
            assert_int_equal(lightfield_kernels()->distance(probe, b), expected);
            lightfield_prepare(probe, b);
            assert_int_equal(lightfield_kernels()->distance(probe, a), expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_triangle_sets_the_pixels_that_it_touches),
        cmocka_unit_test(zernike_moments_equal_sums_over_pixels),
        cmocka_unit_test(fourier_coefficients_follow_the_largest_outer_outline),
        cmocka_unit_test(turning_and_scaling_change_no_coefficient),
        cmocka_unit_test(one_pixel_and_noise_have_coefficients_in_range),
        cmocka_unit_test(the_rotations_are_distinct_and_keep_the_cameras_angles),
        cmocka_unit_test(the_distance_is_the_least_over_all_alignments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
