/* What the shape descriptors share for one model. Each is made at its first use, and belongs to
 * the model. */
#ifndef PIVOTDB_LEVELS_H
#define PIVOTDB_LEVELS_H

#include "descriptors/mesh/model.h"
#include "descriptors/shape/alpha.h"

enum { LEVEL_COUNT = ALPHA_LEVELS + 1 };

status surflets_of(const surflets **out, model *subject);

/* The multiresolution representation: the alpha shapes from coarse to fine, then `subject`. */
status levels_of(model *const **out, model *subject);

#endif
