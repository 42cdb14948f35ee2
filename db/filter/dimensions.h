/* A mesh's length, width and height, as filters compare them and results show them. */
#ifndef PIVOTDB_FILTER_DIMENSIONS_H
#define PIVOTDB_FILTER_DIMENSIONS_H

#include "db/objects/manifest.h"

#include <math.h>

/* Coordinates are floats, which hold six digits: a side of 0.1 is stored as 0.100000001. */
static inline double round_to_six_digits(double size)
{
    if (!(size > 1e-30 && size < 1e30))
        return size;
    const double decimals = 5 - floor(log10(size)), power = pow(10, fabs(decimals));
    return decimals >= 0 ? round(size * power) / power : round(size / power) * power;
}

/* The sides of a bounding box, largest first. */
static inline void extent_dimensions(double out[3], const double extent[3])
{
    const double low = fmin(extent[0], extent[1]), high = fmax(extent[0], extent[1]);
    out[0] = round_to_six_digits(fmax(high, extent[2]));
    out[1] = round_to_six_digits(fmax(low, fmin(high, extent[2])));
    out[2] = round_to_six_digits(fmin(low, extent[2]));
}

/* They are 0 for an object that is not a mesh. */
static inline void manifest_dimensions(double out[3], const manifest *from)
{
    extent_dimensions(out,
                      from->kind == PVDB_KIND_MESH ? from->facts.extent : (const double[3]){0});
}

#endif
