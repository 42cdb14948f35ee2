/* Three axes at right angles that turn with a shape.
 *
 * They are principal axes where the eigenvalues stand apart. Where those are close, as in a nut, a
 * gear or a die, rounding would decide the eigenvectors, so higher moments take over. Whatever
 * choice then remains is one among the shape's own symmetries, and does not show. */
#ifndef PIVOTDB_AXES_H
#define PIVOTDB_AXES_H

#include "descriptors/mesh/pose.h"

/* The rows of `out` are the axes. `centred` moves the centroid to the origin, and `sums` are the
 * moments about it. */
void axes_find(double out[3][3], frame_kind kind, const surface *skin, const affine *centred,
               const surface_moments *sums);

#endif
