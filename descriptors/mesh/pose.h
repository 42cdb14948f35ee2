/* Frames that turn with a shape, so that what is seen in them does not depend on its placement.
 * The order and the signs of a frame's axes are arbitrary wherever the shape does not settle them.
 */
#ifndef PIVOTDB_POSE_H
#define PIVOTDB_POSE_H

#include "descriptors/mesh/surface.h"

typedef enum {
    FRAME_OF_POINTS,  /* the principal axes of the surface's points */
    FRAME_OF_NORMALS, /* the principal axes of its normals */
    FRAME_COUNT
} frame_kind;

typedef struct {
    /* Rigid motions that take the centroid to the origin and the frame's axes to x, y and z. */
    affine frames[FRAME_COUNT];
    double area, radius, handedness; /* as in mesh_facts, but in the surface's units */
} pose;

status pose_find(pose *out, const surface *skin);

/* `map` followed by `turn`, whose rows are the new axes. */
affine affine_turn(const affine *map, const double turn[3][3]);

void affine_scale(affine *map, float factor);

/* `map` followed by a move of its image's bounding box to the origin and a scaling into the ball of
 * radius `fill`. */
affine affine_fit(const affine *map, const surface *skin, float fill);

#endif
