/* The alpha shapes of a surface's surflets (Edelsbrunner and Mücke), from coarse to fine. A
 * triangle of points is part of one if a ball of radius alpha can touch it and hold no point. */
#ifndef PIVOTDB_ALPHA_H
#define PIVOTDB_ALPHA_H

#include "descriptors/shape/surflets.h"

enum { ALPHA_LEVELS = 5 };

typedef struct {
    float positions[SURFLET_COUNT * 3];
    buffer triangles[ALPHA_LEVELS];
} alpha_shapes;

/* `out` is to be freed even after a failure. */
status alpha_shapes_build(alpha_shapes *out, const surflets *points);
void alpha_shapes_free(alpha_shapes *shapes);

/* Level 0 is the convex hull. The mesh borrows its arrays from `shapes`. */
mesh alpha_shapes_level(alpha_shapes *shapes, uint32_t level);

#endif
