/* Splits the triangles at the median of their centres, along the axis where those spread most. */
#include "descriptors/mesh/bvh.h"

#include <stdlib.h>

enum { LEAF_SIZE = 4 };

static float centre_of(const bvh_triangle *triangle, size_t axis)
{
    return triangle->corners[0][axis] + triangle->corners[1][axis] + triangle->corners[2][axis];
}

/* Hoare's selection: afterwards no triangle in the first half lies beyond one in the second. */
static void split_at_median(bvh_triangle *run, size_t count, size_t axis)
{
    const ptrdiff_t middle = (ptrdiff_t)count / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const float pivot = centre_of(&run[middle], axis);
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (centre_of(&run[left], axis) < pivot)
                left++;
            while (centre_of(&run[right], axis) > pivot)
                right--;
            if (left <= right) {
                const bvh_triangle held = run[left];
                run[left++] = run[right];
                run[right--] = held;
            }
        }
        low = right < middle ? left : low;
        high = middle < left ? right : high;
    }
}

static void build(bounding_box *boxes, size_t node, bvh_triangle *run, size_t count)
{
    size_t widest = 0;
    float spread[3];
    for (size_t axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY, first = INFINITY, last = -INFINITY;
        for (const bvh_triangle *each = run; each < run + count; each++) {
            first = MIN(first, centre_of(each, axis));
            last = MAX(last, centre_of(each, axis));
            for (size_t k = 0; k < 3; k++) {
                low = MIN(low, each->corners[k][axis]);
                high = MAX(high, each->corners[k][axis]);
            }
        }
        boxes[node].low[axis] = low;
        boxes[node].high[axis] = high;
        spread[axis] = last - first;
        widest = spread[axis] > spread[widest] ? axis : widest;
    }
    if (count <= LEAF_SIZE)
        return;
    split_at_median(run, count, widest);
    build(boxes, 2 * node, run, count / 2);
    build(boxes, 2 * node + 1, run + count / 2, count - count / 2);
}

status bvh_build(bvh *tree)
{
    size_t leaves = 1;
    while (leaves * LEAF_SIZE < tree->count)
        leaves *= 2;
    tree->boxes = malloc(2 * leaves * sizeof *tree->boxes);
    if (!tree->boxes)
        return FAIL_MEMORY();
    build(tree->boxes, 1, tree->triangles, tree->count);
    return STATUS_OK;
}

void bvh_free(bvh *tree)
{
    free(tree->triangles);
    free(tree->boxes);
    *tree = (bvh){0};
}

/* While it runs, the hit's distance and `near_enough` are squared. */
typedef struct {
    const bounding_box *boxes;
    vec3 from;
    double near_enough;
    bvh_hit hit;
} search;

static void offer(search *state, vec3 point, const bvh_triangle *triangle)
{
    const vec3 gap = vec3_minus(point, state->from);
    if (vec3_dot(gap, gap) < state->hit.distance)
        state->hit = (bvh_hit){point, vec3_dot(gap, gap), triangle};
}

/* The nearest point is on an edge that the point lies outside of, or else straight below it. */
static void try_triangle(search *state, const bvh_triangle *triangle)
{
    const vec3 corners[3] = {vec3_load(triangle->corners[0]), vec3_load(triangle->corners[1]),
                             vec3_load(triangle->corners[2])};
    const vec3 normal = vec3_normal(corners[0], corners[1], corners[2]);
    const double height = vec3_dot(vec3_minus(state->from, corners[0]), normal);
    if (height * height > state->hit.distance * vec3_dot(normal, normal))
        return;
    bool inside = true;
    for (size_t k = 0; k < 3; k++) {
        const vec3 edge = vec3_minus(corners[(k + 1) % 3], corners[k]),
                   offset = vec3_minus(state->from, corners[k]);
        if (vec3_dot(vec3_cross(edge, offset), normal) > 0)
            continue;
        inside = false;
        const double along = vec3_dot(offset, edge), whole = vec3_dot(edge, edge);
        offer(state,
              vec3_add(corners[k],
                       along <= 0       ? 0
                       : along >= whole ? 1
                                        : along / whole,
                       edge),
              triangle);
    }
    if (inside)
        offer(state, vec3_add(state->from, -height / vec3_dot(normal, normal), normal), triangle);
}

static double squared_distance_to(const bounding_box *box, vec3 from)
{
    double sum = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        const double gap = MAX(box->low[axis] - from.at[axis], from.at[axis] - box->high[axis]);
        sum += gap > 0 ? gap * gap : 0;
    }
    return sum;
}

static void visit(search *state, size_t node, const bvh_triangle *run, size_t count)
{
    if (count <= LEAF_SIZE) {
        for (size_t i = 0; i < count; i++)
            try_triangle(state, &run[i]);
        return;
    }
    const double gaps[2] = {squared_distance_to(&state->boxes[2 * node], state->from),
                            squared_distance_to(&state->boxes[2 * node + 1], state->from)};
    for (size_t turn = 0; turn < 2; turn++) {
        const size_t side = turn ^ (gaps[1] < gaps[0]);
        if (gaps[side] < state->hit.distance && state->hit.distance > state->near_enough)
            visit(state, 2 * node + side, run + side * (count / 2), (count + side) / 2);
    }
}

bvh_hit bvh_nearest(const bvh *tree, vec3 from, double near_enough)
{
    search state = {
        tree->boxes, from, near_enough * near_enough, {from, INFINITY, tree->triangles}};
    visit(&state, 1, tree->triangles, tree->count);
    state.hit.distance = sqrt(state.hit.distance);
    return state.hit;
}
