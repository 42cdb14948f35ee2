/* Places the cameras, and lists the dodecahedron's rotations. */
#include "descriptors/shape/cameras.h"

#include "base/random.h"
#include "descriptors/shape/vec3.h"

#include <pthread.h>
#include <string.h>

#define PHI 1.6180339887498949

/* One end of each diagonal. Their length is the root of 3, and the ends of an edge of the solid
 * have the product root 5. */
static const vec3 diagonals[FIELD_VIEWS] = {
    {1, 1, 1},         {0, PHI - 1, PHI}, {1, 1, -1},        {1, -1, 1},        {-1, 1, 1},
    {0, 1 - PHI, PHI}, {PHI - 1, PHI, 0}, {1 - PHI, PHI, 0}, {PHI, 0, PHI - 1}, {PHI, 0, 1 - PHI},
};

enum { CANDIDATES = 200 }; /* orientations tried for each field */

static camera_rig rig;

/* Orthonormal and right-handed. */
typedef struct {
    vec3 x, y, z;
} frame;

static frame frame_from(vec3 x, vec3 towards_y)
{
    const vec3 z = vec3_unit(vec3_cross(x, towards_y));
    return (frame){vec3_unit(x), vec3_cross(z, vec3_unit(x)), z};
}

static vec3 into(frame axes, vec3 point)
{
    return (vec3){vec3_dot(axes.x, point), vec3_dot(axes.y, point), vec3_dot(axes.z, point)};
}

static vec3 vertex(size_t number)
{
    return vec3_scale(diagonals[number / 2], number % 2 ? -1 : 1);
}

/* Exactly one rotation takes the first edge to each of the 60 directed edges. */
static void list_rotations(void)
{
    const frame first = frame_from(diagonals[0], diagonals[1]);
    size_t count = 0;
    for (size_t from = 0; from < 2 * (size_t)FIELD_VIEWS; from++) {
        for (size_t to = 0; to < 2 * (size_t)FIELD_VIEWS; to++) {
            if (fabs(vec3_dot(vertex(from), vertex(to)) - sqrt(5)) > 0.1)
                continue;
            const frame turned = frame_from(vertex(from), vertex(to));
            for (size_t view = 0; view < FIELD_VIEWS; view++)
                for (size_t other = 0; other < FIELD_VIEWS; other++)
                    if (fabs(vec3_dot(into(first, diagonals[view]),
                                      into(turned, diagonals[other]))) > 2.9)
                        rig.rotations[count][view] = (uint8_t)other;
            count++;
        }
    }
}

static vec3 random_direction(uint64_t *seed)
{
    const double x = random_between(seed, -1, 1), y = random_between(seed, -1, 1);
    return (vec3){x, y, random_between(seed, -1, 1)};
}

/* Grows as the cameras of a field in this orientation come near those already placed. */
static double crowding(frame orientation, const vec3 *placed, size_t count)
{
    double sum = 0;
    for (size_t view = 0; view < FIELD_VIEWS; view++) {
        const vec3 direction = into(orientation, diagonals[view]);
        for (size_t other = 0; other < count; other++)
            sum += 1 / (3.001 - fabs(vec3_dot(direction, placed[other])));
    }
    return sum;
}

static void aim(double turn[3][3], vec3 direction, vec3 side)
{
    const frame axes = frame_from(direction, side);
    const vec3 rows[3] = {axes.y, axes.z, axes.x};
    memcpy(turn, rows, sizeof rows);
}

/* Each field takes the least crowded of some pseudo-random orientations. */
static void place_cameras(void)
{
    vec3 placed[FIELD_COUNT * FIELD_VIEWS];
    uint64_t seed = 0;
    frame best = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        double least = INFINITY;
        for (size_t trial = 0; field > 0 && trial < CANDIDATES; trial++) {
            const vec3 x = random_direction(&seed);
            const frame candidate = frame_from(x, random_direction(&seed));
            const double cost = crowding(candidate, placed, field * FIELD_VIEWS);
            if (cost < least) {
                least = cost;
                best = candidate;
            }
        }
        vec3 *const directions = placed + field * FIELD_VIEWS;
        for (size_t view = 0; view < FIELD_VIEWS; view++)
            directions[view] = into(best, diagonals[view]);
        for (size_t view = 0; view < FIELD_VIEWS; view++)
            aim(rig.turns[view][field], directions[view], directions[view == 0]);
    }
}

static void build_rig(void)
{
    list_rotations();
    place_cameras();
}

const camera_rig *camera_rig_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_rig);
    return &rig;
}
