/* Vectors of three doubles, whose range holds any product of a mesh's float coordinates. */
#ifndef PIVOTDB_VEC3_H
#define PIVOTDB_VEC3_H

#include <math.h>

typedef struct {
    double x, y, z;
} vec3;

static inline vec3 vec3_load(const float *from)
{
    return (vec3){from[0], from[1], from[2]};
}

static inline vec3 vec3_add(vec3 a, vec3 b)
{
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec3 vec3_sub(vec3 a, vec3 b)
{
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vec3 vec3_scale(vec3 a, double factor)
{
    return (vec3){a.x * factor, a.y * factor, a.z * factor};
}

static inline double vec3_dot(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 vec3_cross(vec3 a, vec3 b)
{
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec3_length(vec3 a)
{
    return sqrt(vec3_dot(a, a));
}

/* The zero vector stays as it is. */
static inline vec3 vec3_unit(vec3 a)
{
    const double length = vec3_length(a);
    return length > 0 ? vec3_scale(a, 1 / length) : a;
}

#endif
