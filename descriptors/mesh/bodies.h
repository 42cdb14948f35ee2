/* Splits a mesh into its bodies: the separate things on a build plate, or the parts of an assembly.
 *
 * Triangles that share a corner's place are one piece. A piece that is not closed joins whatever
 * its bounding box touches, so a triangle soup stays whole, and a cavity joins the piece around it.
 */
#ifndef PIVOTDB_BODIES_H
#define PIVOTDB_BODIES_H

#include "descriptors/mesh/mesh.h"

enum { MESH_MAX_BODIES = 256 };

typedef enum {
    SPLIT_SOLIDS, /* closed pieces stay apart, however near they are */
    SPLIT_GROUPS  /* all pieces whose bounding boxes touch are one body */
} split_rule;

typedef struct {
    mesh shape;      /* the first of its copies, where it lies in the whole */
    uint32_t copies; /* the same solid in any pose; a mirror image is another body */
} mesh_body;

/* In the order of their first triangles. Pieces without area are left out. */
typedef struct {
    mesh_body bodies[MESH_MAX_BODIES];
    uint32_t count;
} body_list;

/* A mesh of too many different solids is split into groups, and one of too many groups not at all.
 */
status mesh_split(body_list *out, const mesh *shape, split_rule rule);
void body_list_free(body_list *list);

#endif
