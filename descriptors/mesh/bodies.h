/* Splits a mesh into its bodies: the separate things on a build plate, or the parts of an assembly.
 *
 * Triangles that share a corner's place are one piece. A piece that is not closed joins whatever
 * its bounding box touches, so a triangle soup stays whole, and a cavity joins the piece around it.
 * That gives the *solids*. One thing may also be modelled as several solids, so all pieces whose
 * boxes touch form a *group*. Both solids and groups are bodies. */
#ifndef PIVOTDB_BODIES_H
#define PIVOTDB_BODIES_H

#include "descriptors/mesh/mesh.h"

enum { MESH_MAX_BODIES = 128 };

typedef struct {
    mesh shape;       /* one of its copies, where it lies in the whole */
    uint32_t copies;  /* in any pose; a mirror image is another body */
    double centre[3]; /* of that one's surface */
} mesh_body;

/* The groups and then the other solids, each by falling area. Past the limit, the rest are left
 * out. A mesh that is one solid has no bodies. */
typedef struct {
    mesh_body bodies[MESH_MAX_BODIES];
    uint32_t count;
} body_list;

/* The list must be freed whatever this returns. */
status mesh_split(body_list *out, const mesh *shape);
void body_list_free(body_list *list);

#endif
