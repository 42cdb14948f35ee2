/* Vertices and polygons as a file lists them. Every format is read into a soup, so that all get
 * the same triangulation, welding and messages. Like a buffer, it remembers running out of memory.
 */
#ifndef PIVOTDB_MESH_SOUP_H
#define PIVOTDB_MESH_SOUP_H

#include "descriptors/mesh/mesh.h"

/* 0 for none, or R, G and B in the low bytes under a marker bit. */
typedef uint32_t soup_colour;

typedef struct {
    double position[3];
    soup_colour colour;
} soup_vertex;

typedef struct {
    uint32_t corner_count;
    soup_colour colour; /* overrides those of its vertices */
} soup_face;

/* Starts zeroed. */
typedef struct {
    buffer vertices; /* soup_vertex */
    buffer faces;    /* soup_face */
    buffer corners;  /* uint32_t vertex numbers, face after face, not yet checked */
} soup;

/* From channels in which `full` is the brightest. */
soup_colour soup_rgb(const double channels[3], double full);
/* From channels that run up to 1, or up to 255 if any is 2 or more. */
soup_colour soup_rgb_either(const double channels[3]);

static inline size_t soup_vertex_count(const soup *in)
{
    return in->vertices.size / sizeof(soup_vertex);
}

static inline size_t soup_face_count(const soup *in)
{
    return in->faces.size / sizeof(soup_face);
}

/* buffer_put without the calls, which would cost as much as parsing the values. */
static inline void soup_put(buffer *out, const void *item, size_t size)
{
    if (out->capacity - out->size < size) {
        buffer_put(out, item, size);
        return;
    }
    memcpy(out->data + out->size, item, size);
    out->size += size;
}

static inline void soup_add_vertex(soup *out, const soup_vertex *vertex)
{
    soup_put(&out->vertices, vertex, sizeof *vertex);
}

static inline void soup_add_corner(soup *out, uint32_t vertex)
{
    soup_put(&out->corners, &vertex, sizeof vertex);
}

/* Joins the last `corner_count` corners. One corner is a point, and two are a line. */
static inline void soup_add_face(soup *out, uint32_t corner_count, soup_colour colour)
{
    if (corner_count)
        soup_put(&out->faces, &(soup_face){corner_count, colour}, sizeof(soup_face));
}

/* Cuts the faces into triangles, merges equal vertices and drops those that no triangle uses.
 * Vertices are numbered by first use, so a model gives the same arrays in any format.
 * A model that is white all over, as formats make it by default, gets no colours. Nor does one
 * that is black all over, whose renders would show nothing. */
status soup_to_mesh(mesh *out, const soup *in);

void soup_free(soup *in);

#endif
