/* Cuts polygons, concave ones too, into triangles that cover them exactly. */
#ifndef PIVOTDB_MESH_POLYGON_H
#define PIVOTDB_MESH_POLYGON_H

#include "descriptors/formats/mesh/soup.h"

/* For the polygons of one file. Starts zeroed. */
typedef struct {
    buffer ring;
    uint64_t steps, corners; /* so far; their ratio is limited */
} polygon_cutter;

/* Writes `count` - 2 triangles of the numbers in `corners`, of which there are at least three. */
status polygon_cut(uint32_t *out, polygon_cutter *cutter, const soup_vertex *vertices,
                   const uint32_t *corners, uint32_t count);

void polygon_cutter_free(polygon_cutter *cutter);

#endif
