/* Tracing an outline, finding its curvature scale space maxima, and matching them. */
#include "descriptors/image/outline.h"

#include "descriptors/image/mask.h"

#include <math.h>

enum {
    POINTS = 128,
    MAX_STEPS = 2048, /* of smoothing, each of which adds 1/2 to the variance */
    FIRST_STEP = 8    /* bends that vanish earlier are only the steps of the pixel grid */
};
static const float LEAST_BEND = 0.002F; /* radians a point; any less counts as straight */
static const float RIPPLE_SHARE = 0.2F; /* of the highest maximum; lower ones are dropped */
static const float ALIGNABLE_SHARE =
    0.8F; /* of the highest maximum; those above it are tried as its match */
static const float MATCH_REACH = 0.2F; /* maxima that are further apart do not match */

typedef struct {
    float x, y;
} point;

/* Points 1 to POINTS go round clockwise; the two others repeat the far ends. */
typedef struct {
    point at[POINTS + 2];
} curve;

static bool is_marked(const mask *object, uint32_t x, uint32_t y)
{
    return x < object->width && y < object->height && mask_row(object, y)[x];
}

/* Walks along the pixels' edges with the object on the right, and lists the edges' middles. */
static void follow_edges(buffer *out, const mask *object)
{
    /* For east, south, west and north: a step, and from a corner the pixel ahead on the right. */
    static const int32_t steps[4][2] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    static const int32_t ahead[4][2] = {{0, 0}, {-1, 0}, {-1, -1}, {0, -1}};
    uint32_t x = object->start_x, y = object->start_y, heading = 0;
    do {
        const point middle = {(float)x + 0.5F * (float)steps[heading][0],
                              (float)y + 0.5F * (float)steps[heading][1]};
        buffer_put(out, &middle, sizeof middle);
        x += (uint32_t)steps[heading][0];
        y += (uint32_t)steps[heading][1];
        const uint32_t left = (heading + 3) % 4;
        if (!is_marked(object, x + (uint32_t)ahead[heading][0], y + (uint32_t)ahead[heading][1]))
            heading = (heading + 1) % 4;
        else if (is_marked(object, x + (uint32_t)ahead[left][0], y + (uint32_t)ahead[left][1]))
            heading = left;
    } while (x != object->start_x || y != object->start_y || heading != 0);
}

static float separation(point a, point b)
{
    return sqrtf((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static void close_curve(curve *shape)
{
    shape->at[0] = shape->at[POINTS];
    shape->at[POINTS + 1] = shape->at[1];
}

static void space_evenly(curve *out, const point *path, size_t count)
{
    double length = 0;
    for (size_t at = 0; at < count; at++)
        length += separation(path[at], path[(at + 1) % count]);
    double walked = 0;
    size_t placed = 0;
    for (size_t at = 0; at < count; at++) {
        const point from = path[at], to = path[(at + 1) % count];
        const double step = separation(from, to);
        for (; placed < POINTS && (double)placed * length / POINTS < walked + step; placed++) {
            const float share = (float)(((double)placed * length / POINTS - walked) / step);
            out->at[placed + 1] =
                (point){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
        }
        walked += step;
    }
    close_curve(out);
}

/* Smooths by one step, and notes where the result is concave. Returns whether it is anywhere. */
static bool smooth(curve *shape, bool concave[POINTS])
{
    const curve old = *shape;
    for (size_t at = 1; at <= POINTS; at++)
        shape->at[at] = (point){(old.at[at - 1].x + old.at[at + 1].x) / 4 + old.at[at].x / 2,
                                (old.at[at - 1].y + old.at[at + 1].y) / 4 + old.at[at].y / 2};
    close_curve(shape);
    bool anywhere = false;
    for (size_t at = 0; at < POINTS; at++) {
        const point *const near = shape->at + at;
        const point in = {near[1].x - near[0].x, near[1].y - near[0].y};
        const point on = {near[2].x - near[1].x, near[2].y - near[1].y};
        concave[at] = in.x * on.y - in.y * on.x < -LEAST_BEND * fabsf(in.x * on.x + in.y * on.y);
        anywhere |= concave[at];
    }
    return anywhere;
}

/* An arc lies between two inflection points. It has vanished if no point on or next to it still
 * bends its way. Maxima are found lowest first, so each new one goes in front. */
static void note_vanished_arcs(outline *out, const bool *before, const bool *after, uint32_t step)
{
    for (uint32_t start = 0; start < POINTS; start++) {
        const bool side = before[start];
        const uint32_t previous = (start + POINTS - 1) % POINTS;
        if (before[previous] == side)
            continue;
        bool remains = after[previous] == side;
        uint32_t end = start;
        for (; before[end % POINTS] == side; end++)
            remains |= after[end % POINTS] == side;
        if (remains || after[end % POINTS] == side)
            continue;
        out->count = MIN(out->count + 1, OUTLINE_MAX_MAXIMA);
        memmove(out->maxima + 1, out->maxima, (out->count - 1) * sizeof *out->maxima);
        out->maxima[0] = (outline_maximum){(float)((start + end) / 2 % POINTS) / POINTS,
                                           sqrtf((float)step / 2) / POINTS};
    }
}

static void find_maxima(outline *out, curve *shape)
{
    bool concave[2][POINTS];
    bool bends_inwards = true;
    for (uint32_t step = 1; bends_inwards; step++) {
        bool *const after = concave[step % 2];
        bends_inwards = smooth(shape, after) && step < MAX_STEPS;
        if (!bends_inwards)
            memset(after, 0, POINTS);
        if (step >= FIRST_STEP)
            note_vanished_arcs(out, concave[(step + 1) % 2], after, step);
    }
    while (out->count && out->maxima[out->count - 1].scale < RIPPLE_SHARE * out->maxima[0].scale)
        out->count--;
}

status outline_trace(outline *out, const image *view)
{
    *out = (outline){0};
    mask object;
    buffer path = {0};
    status result = mask_from_colours(&object, view);
    if (result == STATUS_OK && object.area > 0) {
        follow_edges(&path, &object);
        result = buffer_status(&path);
    }
    if (result == STATUS_OK && path.size > 0) {
        curve shape = {0};
        space_evenly(&shape, (const point *)path.data, path.size / sizeof(point));
        find_maxima(out, &shape);
    }
    buffer_free(&path);
    mask_free(&object);
    return result;
}

/* Moves a position p of `a` to direction * p + shift. Highest first, each maximum of `a` then takes
 * the nearest free one of `b` at the cost of their distance. One left over costs its height. */
static float aligned_cost(const outline *a, const outline *b, float direction, float shift)
{
    bool taken[OUTLINE_MAX_MAXIMA] = {false};
    float total = 0;
    for (uint32_t mine = 0; mine < a->count; mine++) {
        const outline_maximum from = a->maxima[mine];
        uint32_t nearest = b->count;
        float least = INFINITY;
        for (uint32_t theirs = 0; theirs < b->count; theirs++) {
            const float turns = direction * from.position + shift - b->maxima[theirs].position;
            const float apart = fabsf(turns - rintf(turns));
            const float cost =
                separation((point){apart, from.scale}, (point){0, b->maxima[theirs].scale});
            if (!taken[theirs] && apart <= MATCH_REACH && cost < least)
                least = cost, nearest = theirs;
        }
        if (nearest < b->count)
            taken[nearest] = true;
        total += nearest < b->count ? least : from.scale;
    }
    for (uint32_t theirs = 0; theirs < b->count; theirs++)
        total += taken[theirs] ? 0 : b->maxima[theirs].scale;
    return total;
}

static float directed_cost(const outline *a, const outline *b)
{
    if (a->count == 0 || b->count == 0)
        return aligned_cost(a, b, 1, 0);
    float least = INFINITY;
    const float lowest = ALIGNABLE_SHARE * b->maxima[0].scale, origin = a->maxima[0].position;
    for (uint32_t at = 0; at < b->count && b->maxima[at].scale >= lowest; at++) {
        least = fminf(least, aligned_cost(a, b, 1, b->maxima[at].position - origin));
        least = fminf(least, aligned_cost(a, b, -1, b->maxima[at].position + origin));
    }
    return least;
}

uint32_t outline_distance(const outline *a, const outline *b)
{
    return (uint32_t)lrintf(1e6F * fminf(directed_cost(a, b), directed_cost(b, a)));
}
