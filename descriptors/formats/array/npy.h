/* NumPy's .npy files, as numpy.lib.format documents them: versions 1 to 3, every integer and
 * floating-point type in either byte order, and C or Fortran order. Nothing is ever unpickled. */
#ifndef PIVOTDB_NPY_H
#define PIVOTDB_NPY_H

#include "base/bytes.h"

typedef struct {
    float *values; /* row after row; from malloc */
    uint32_t rows, columns;
} float_array;

/* Whether a file with these first bytes is meant to be an array. */
bool npy_recognise(span head);

/* An array of one dimension is one row. Each value is rounded to the nearest float; NaN and
 * infinity are the caller's to refuse. The caller frees `out->values`. */
status npy_read(float_array *out, span file);

#endif
