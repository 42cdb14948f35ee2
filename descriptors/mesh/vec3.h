/* Points and directions in space, in double precision. */
#ifndef PIVOTDB_VEC3_H
#define PIVOTDB_VEC3_H

#include "descriptors/mesh/mesh.h"

#include <math.h>

typedef struct {
    double at[3];
} vec3;

/* a + factor * b */
static inline vec3 vec3_add(vec3 a, double factor, vec3 b)
{
    return (vec3){
        {a.at[0] + factor * b.at[0], a.at[1] + factor * b.at[1], a.at[2] + factor * b.at[2]}};
}

static inline vec3 vec3_minus(vec3 a, vec3 b)
{
    return vec3_add(a, -1, b);
}

static inline vec3 vec3_times(vec3 a, double factor)
{
    return (vec3){{factor * a.at[0], factor * a.at[1], factor * a.at[2]}};
}

static inline double vec3_dot(vec3 a, vec3 b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline vec3 vec3_cross(vec3 a, vec3 b)
{
    return (vec3){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                   a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline double vec3_length(vec3 a)
{
    return sqrt(vec3_dot(a, a));
}

/* The zero vector stays as it is. */
static inline vec3 vec3_unit(vec3 a)
{
    const double length = vec3_length(a);
    return length > 0 ? vec3_times(a, 1 / length) : a;
}

/* Its length is twice the triangle's area. */
static inline vec3 vec3_normal(vec3 a, vec3 b, vec3 c)
{
    return vec3_cross(vec3_minus(b, a), vec3_minus(c, a));
}

static inline vec3 vec3_load(const float *at)
{
    return (vec3){{at[0], at[1], at[2]}};
}

/* Corners are numbered three to a triangle. */
static inline vec3 mesh_corner(const mesh *shape, size_t corner)
{
    return vec3_load(&shape->positions[3 * (size_t)shape->triangles[corner]]);
}

#endif
