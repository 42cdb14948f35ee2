/* 3MF's slice stacks, beside which an object's mesh is often only a bounding box. Each slice gives
 * the walls of its outlines. The floors and roofs between two slices, which cover what lies within
 * one of them and not the other, are laid in strips along x. */
#include "descriptors/formats/mesh/program/three_mf.h"
#include "descriptors/formats/worker/program/caps.h"

#include <math.h>
#include <stdlib.h>

enum { STRIPS = 64 };

typedef struct {
    double from[2], to[2];
} slice_edge;

static void add_quad(soup *out, const soup_vertex corners[4])
{
    for (size_t k = 0; k < 4; k++) {
        soup_add_corner(out, (uint32_t)soup_vertex_count(out));
        soup_add_vertex(out, &corners[k]);
    }
    soup_add_face(out, 4, 0);
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Covers, at the stack's present height, what an odd number of the outlines enclose. */
static status add_floor(slice_stack *stack)
{
    const slice_edge *const edges = (const void *)stack->edges.data;
    const size_t count = stack->edges.size / sizeof *edges;
    double *const crossings = malloc((count + 1) * sizeof *crossings), low = INFINITY,
                  high = -INFINITY;
    if (!crossings)
        return FAIL_MEMORY();
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, edges[i].from[1]);
        high = fmax(high, edges[i].from[1]);
    }
    for (uint32_t strip = 0; strip < STRIPS; strip++) {
        const double near = low + (high - low) * strip / STRIPS, z = stack->height;
        const double far = low + (high - low) * (strip + 1) / STRIPS, y = (near + far) / 2;
        size_t found = 0;
        for (const slice_edge *edge = edges; edge < edges + count; edge++)
            if ((edge->from[1] < y) != (edge->to[1] < y))
                crossings[found++] = edge->from[0] + (edge->to[0] - edge->from[0]) *
                                                         (y - edge->from[1]) /
                                                         (edge->to[1] - edge->from[1]);
        qsort(crossings, found, sizeof *crossings, by_value);
        for (const double *x = crossings; x + 1 < crossings + found; x += 2)
            if (x[0] < x[1])
                add_quad(stack->polygons, (soup_vertex[]){{{x[0], near, z}, 0},
                                                          {{x[1], near, z}, 0},
                                                          {{x[1], far, z}, 0},
                                                          {{x[0], far, z}, 0}});
    }
    free(crossings);
    return STATUS_OK;
}

status slices_finish(slice_stack *stack)
{
    TRY(buffer_status(&stack->edges));
    const size_t before = soup_vertex_count(stack->polygons);
    TRY(add_floor(stack));
    caps_allow_elements(soup_vertex_count(stack->polygons) - before);
    stack->edges.size -= stack->edges_below;
    if (stack->edges.size)
        memmove(stack->edges.data, stack->edges.data + stack->edges_below, stack->edges.size);
    stack->edges_below = stack->edges.size;
    stack->height = stack->top;
    stack->points.size = 0;
    return mesh_check_counts(soup_vertex_count(stack->polygons), 0);
}

static status move_pen(slice_stack *stack, const char *number)
{
    uint32_t index;
    TRY(xml_index(&index, number, "vertex number"));
    if (index >= stack->points.size / sizeof stack->pen)
        return FAIL(STATUS_BAD_INPUT, "a slice uses a vertex that it does not hold");
    memcpy(stack->pen, stack->points.data + index * sizeof stack->pen, sizeof stack->pen);
    return STATUS_OK;
}

static status read_segment(slice_stack *stack, const char **attributes)
{
    const double x = stack->pen[0], y = stack->pen[1], low = stack->height, high = stack->top;
    TRY(move_pen(stack, xml_attribute(attributes, "v2")));
    const slice_edge edge = {{x, y}, {stack->pen[0], stack->pen[1]}};
    buffer_put(&stack->edges, &edge, sizeof edge);
    add_quad(stack->polygons, (soup_vertex[]){{{x, y, low}, 0},
                                              {{edge.to[0], edge.to[1], low}, 0},
                                              {{edge.to[0], edge.to[1], high}, 0},
                                              {{x, y, high}, 0}});
    return STATUS_OK;
}

status slices_element(slice_stack *stack, const char *name, const char **attributes)
{
    if (is_named(name, "slice"))
        return xml_numbers(&stack->top, 1, xml_attribute(attributes, "ztop"), "height");
    if (is_named(name, "polygon"))
        return move_pen(stack, xml_attribute(attributes, "startv"));
    if (is_named(name, "segment"))
        return read_segment(stack, attributes);
    if (is_named(name, "vertex")) {
        double point[2];
        TRY(xml_numbers(&point[0], 1, xml_attribute(attributes, "x"), "coordinate"));
        TRY(xml_numbers(&point[1], 1, xml_attribute(attributes, "y"), "coordinate"));
        buffer_put(&stack->points, point, sizeof point);
    }
    return STATUS_OK;
}
