/* The Fourier coefficients of a silhouette's outline (Zhang and Lu's centroid distance).
 *
 * An outline is followed along the cracks between pixels, with the region on the walker's right.
 * Each crack has one successor and one predecessor, so every walk comes back to its start. */
#include "descriptors/shape/silhouette.h"

#include <complex.h>
#include <math.h>
#include <pthread.h>

enum { ARCS = 128 }; /* equal parts of an outline */

/* The walker stands on a set pixel, and the pixel to its left is clear. */
typedef struct {
    int32_t x, y, dx, dy;
} walker;

static bool is_set(const silhouette *picture, int32_t x, int32_t y)
{
    return picture->strips[x >> 5][y] >> (x & 31) & 1;
}

/* Moves to the next crack, and returns the distance between the two cracks' middles. Pixels that
 * share a corner belong to one piece. */
static inline double advance(walker *at, const silhouette *picture)
{
    const int32_t x = at->x + at->dx, y = at->y + at->dy;
    if (is_set(picture, x + at->dy, y - at->dx)) {
        *at = (walker){x + at->dy, y - at->dx, at->dy, -at->dx};
    } else if (is_set(picture, x, y)) {
        *at = (walker){x, y, at->dx, at->dy};
        return 1;
    } else {
        *at = (walker){at->x, at->y, -at->dy, at->dx};
    }
    return M_SQRT1_2;
}

static bool same_crack(walker a, walker b)
{
    return a.x == b.x && a.y == b.y && a.dx == b.dx && a.dy == b.dy;
}

typedef struct {
    walker start;
    double length;
    int32_t area; /* enclosed; negative for a hole */
} outline;

/* Marks the pixels whose left side is on the outline as seen. */
static outline measure(silhouette *seen, const silhouette *picture, walker start)
{
    outline found = {.start = start};
    walker at = start;
    do {
        seen->strips[at.x >> 5][at.y] |= (uint32_t)(at.dy < 0) << (at.x & 31);
        found.area += at.dy * (at.x + (at.dy > 0));
        found.length += advance(&at, picture);
    } while (!same_crack(at, start));
    return found;
}

static outline largest_outline(const silhouette *picture)
{
    silhouette seen = {0};
    outline largest = {0};
    for (int32_t strip = 0; strip < SILHOUETTE_STRIPS; strip++) {
        for (int32_t y = 0; y < SILHOUETTE_SIDE; y++) {
            uint32_t starts = silhouette_steps(picture, strip, y) & picture->strips[strip][y];
            while (starts &= ~seen.strips[strip][y]) {
                const walker start = {32 * strip + __builtin_ctz(starts), y, 0, -1};
                const outline found = measure(&seen, picture, start);
                if (found.area > largest.area)
                    largest = found;
            }
        }
    }
    return largest;
}

static double complex roots_of_unity[ARCS];

static void find_roots(void)
{
    for (size_t arc = 0; arc < ARCS; arc++)
        roots_of_unity[arc] = cexp(2 * M_PI * I * (double)arc / ARCS);
}

void silhouette_fourier(double out[FOURIER_COUNT], const silhouette *picture, pixel_point centre)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_roots);

    /* Each arc's sum of distance times length. A step that spans arcs is shared between them. */
    const outline path = largest_outline(picture);
    const double arcs_per_pixel = ARCS / path.length;
    double sums[ARCS] = {0}, passed = 0;
    size_t arc = 0;
    walker at = path.start;
    do {
        const double x = at.x + 0.5 * (1 + at.dy) - centre.x;
        const double y = at.y + 0.5 * (1 - at.dx) - centre.y;
        const double distance = sqrt(x * x + y * y);
        const double end = passed + advance(&at, picture) * arcs_per_pixel;
        for (; arc + 1 < ARCS && end > (double)(arc + 1); passed = (double)++arc)
            sums[arc] += distance * ((double)(arc + 1) - passed);
        sums[arc] += distance * (end - passed);
        passed = end;
    } while (!same_crack(at, path.start));

    double complex spectrum[FOURIER_COUNT + 1] = {0};
    for (arc = 0; arc < ARCS; arc++)
        for (size_t frequency = 0; frequency <= FOURIER_COUNT; frequency++)
            spectrum[frequency] += sums[arc] * roots_of_unity[arc * frequency % ARCS];
    for (size_t frequency = 1; frequency <= FOURIER_COUNT; frequency++)
        out[frequency - 1] = cabs(spectrum[frequency]) / creal(spectrum[0]);
}
