/* What the shape descriptors share for one model. Each is made at its first use, and belongs to
 * the model. */
#ifndef PIVOTDB_LEVELS_H
#define PIVOTDB_LEVELS_H

#include "descriptors/mesh/posed_mesh.h"
#include "descriptors/shape/alpha.h"

enum { LEVEL_COUNT = ALPHA_LEVELS + 1 };

status surflets_of(const surflets **out, posed_mesh *subject);

/* The multiresolution representation: the alpha shapes from coarse to fine, then `subject`. */
status levels_of(posed_mesh *const **out, posed_mesh *subject);

#endif
