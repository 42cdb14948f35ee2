/* Vectors of floats from any model, under the Euclidean or the cosine distance.
 *
 * The stored form is an f64 scale, then the f32 values exactly as they were given. The scale is 1,
 * or under cosine the reciprocal of the norm. Distances are taken between the scaled values in
 * double precision, so near copies and extreme sizes lose nothing. */
#ifndef PIVOTDB_VECTOR_DESCRIPTOR_H
#define PIVOTDB_VECTOR_DESCRIPTOR_H

#include "base/simd/simd.h"
#include "descriptors/descriptor.h"

/* The greatest size of a value. No distance between such vectors overflows a float. */
#define VECTOR_MAX_VALUE 1e35f

extern const vector_methods float_vector_methods;
extern const descriptor_type vector_descriptor;

/* "cosine" or "l2". */
const char *vector_metric_name(vector_metric metric);

struct vector_kernels {
    /* The sum of (point[i] - scale * values[i])^2, in one order on every processor. `point` is a
     * probe, and `values` are unaligned floats. */
    double (*squared_distance)(const double *point, const uint8_t *values, double scale,
                               uint32_t dimensions);

    /* Scales floats into doubles, and pads those with zeroes to a multiple of VECTOR_STEP. */
    void (*widen)(double *out, const uint8_t *values, double scale, uint32_t dimensions);
};
SIMD_DECLARE(vector_kernels)

#endif
