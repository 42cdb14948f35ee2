/* Surflets: points spread evenly over a surface, each with the normal of its triangle. */
#ifndef PIVOTDB_SURFLETS_H
#define PIVOTDB_SURFLETS_H

#include "descriptors/mesh/mesh.h"

enum {
    SURFLET_COUNT = 2048,
    SURFLET_ROOM = SURFLET_COUNT + 16 /* zeroes follow, so a vector may start at any surflet */
};

typedef struct {
    float position[3][SURFLET_ROOM]; /* their mean is 0 and their root mean square length is 1 */
    float normal[3][SURFLET_ROOM];   /* of length 1, on either side of the surface */
} surflets;

/* The same mesh always gives the same surflets. Takes two passes over the triangles. */
void surflets_sample(surflets *out, const mesh *shape);

#endif
