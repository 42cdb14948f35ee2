/* How a mesh's triangles are joined. Vertices at the same place count as one, whatever their
 * numbers and colours. Corners are numbered three to a triangle, and an edge has the number of the
 * corner at which it starts. */
#ifndef PIVOTDB_TOPOLOGY_H
#define PIVOTDB_TOPOLOGY_H

#include "descriptors/mesh/mesh.h"

#define NO_EDGE UINT32_MAX

typedef struct {
    uint32_t *joints; /* for each corner, the first vertex that lies at its place */
    uint32_t *twins;  /* for each edge, another triangle's between the same joints, or NO_EDGE */
} topology;

status topology_find(topology *out, const mesh *shape);
void topology_free(topology *joins);

static inline size_t next_corner(size_t corner)
{
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

#endif
