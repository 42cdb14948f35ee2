/* Ear clipping in the coordinate plane that the polygon faces most. Only a reflex corner can lie
 * inside an ear, so a convex polygon takes linear time. A concave one takes quadratic time or more,
 * which an allowance of steps for the whole file keeps in check. */
#include "descriptors/formats/mesh/polygon.h"

#include <inttypes.h>
#include <math.h>

enum { FREE_STEPS = 200000000, STEPS_PER_CORNER = 1000 };

typedef struct corner {
    double x, y;
    struct corner *previous, *next; /* among those not yet clipped */
    struct corner *next_reflex;
    uint32_t vertex;
    bool clipped;
} corner;

/* Positive if a, b, c turn the way that the polygon winds. */
static double turn(const corner *a, const corner *b, const corner *c)
{
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static bool coincide(const corner *a, const corner *b)
{
    return a->x == b->x && a->y == b->y;
}

/* Links the corners into a ring that winds anticlockwise. */
static void project(corner *ring, const soup_vertex *vertices, const uint32_t *corners,
                    uint32_t count)
{
    const double *const first = vertices[corners[0]].position;
    double normal[3] = {0};
    for (size_t i = 1; i + 1 < count; i++) {
        const double *const a = vertices[corners[i]].position;
        const double *const b = vertices[corners[i + 1]].position;
        for (size_t axis = 0; axis < 3; axis++) {
            const size_t x = (axis + 1) % 3, y = (axis + 2) % 3;
            normal[axis] +=
                (a[x] - first[x]) * (b[y] - first[y]) - (a[y] - first[y]) * (b[x] - first[x]);
        }
    }
    size_t facing = fabs(normal[1]) > fabs(normal[0]) ? 1 : 0;
    facing = fabs(normal[2]) > fabs(normal[facing]) ? 2 : facing;
    for (size_t i = 0; i < count; i++) {
        const double *const position = vertices[corners[i]].position;
        ring[i] = (corner){.x = position[(facing + 1) % 3] * copysign(1, normal[facing]),
                           .y = position[(facing + 2) % 3],
                           .previous = &ring[i ? i - 1 : count - 1],
                           .next = &ring[i + 1 < count ? i + 1 : 0],
                           .vertex = corners[i]};
    }
}

static bool is_ear(const corner *tip, const corner *reflex, uint64_t *steps)
{
    const corner *const a = tip->previous, *const c = tip->next;
    const double area = turn(a, tip, c);
    if (area <= 0)
        return area == 0; /* clipping a straight corner changes nothing */
    for (const corner *other = reflex; other; other = other->next_reflex) {
        ++*steps;
        /* The bridge to a hole visits its two ends twice. */
        if (!other->clipped && turn(c, a, other) >= 0 && turn(a, tip, other) >= 0 &&
            turn(tip, c, other) >= 0 && !coincide(other, a) && !coincide(other, tip) &&
            !coincide(other, c))
            return false;
    }
    return true;
}

status polygon_cut(uint32_t *out, polygon_cutter *cutter, const soup_vertex *vertices,
                   const uint32_t *corners, uint32_t count)
{
    cutter->ring.size = 0;
    corner *const ring = (void *)buffer_extend(&cutter->ring, count * sizeof *ring);
    if (!ring)
        return FAIL_MEMORY();
    project(ring, vertices, corners, count);
    corner *reflex = NULL;
    for (corner *at = ring; at < ring + count; at++)
        if (turn(at->previous, at, at->next) < 0 || coincide(at, at->next)) {
            at->next_reflex = reflex;
            reflex = at;
        }

    cutter->corners += count;
    corner *tip = ring->next;
    for (uint32_t left = count, misses = 0; left >= 3; tip = tip->next) {
        if (++cutter->steps > FREE_STEPS + STEPS_PER_CORNER * cutter->corners)
            return FAIL(STATUS_LIMIT,
                        "a concave face of %" PRIu32 " corners is too intricate; export triangles",
                        count);
        /* A whole lap without an ear means that the outline crosses itself: fan out the rest. */
        if (misses < left && !is_ear(tip, reflex, &cutter->steps)) {
            misses++;
            continue;
        }
        misses = misses < left ? 0 : misses;
        *out++ = tip->previous->vertex;
        *out++ = tip->vertex;
        *out++ = tip->next->vertex;
        tip->previous->next = tip->next;
        tip->next->previous = tip->previous;
        tip->clipped = true;
        left--;
    }
    return STATUS_OK;
}

void polygon_cutter_free(polygon_cutter *cutter)
{
    buffer_free(&cutter->ring);
}
