/* A scene: nodes that hold polygons, and place other nodes any number of times. Every format that
 * a worker reads is turned into one, which is then flattened into a single mesh. */
#ifndef PIVOTDB_MESH_SCENE_H
#define PIVOTDB_MESH_SCENE_H

#include "descriptors/formats/mesh/soup.h"

/* The top three rows of an affine matrix. */
typedef struct {
    double rows[3][4];
} placement;

#define UNMOVED ((placement){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}})

/* `inner`, followed by `outer`. */
placement placement_compose(const placement *outer, const placement *inner);
placement placement_scaling(double factor);
void placement_apply(double point[3], const placement *where);

/* Of a node with everything that it places. */
typedef struct {
    uint64_t vertices, triangles, corners, nodes;
} scene_size;

/* Starts zeroed. */
typedef struct {
    soup polygons;
    buffer children; /* scene_child */
    /* If not NULL, the node has geometry that cannot be read, and a scene that uses it is refused
     * with this message. */
    const char *refusal;
    scene_size size; /* scene_flatten's own; 0 nodes until it has been measured */
} scene_node;

typedef struct {
    scene_node *node; /* NULL to leave it out */
    placement where;
} scene_child;

static inline void scene_place(scene_node *parent, scene_node *child, placement where)
{
    buffer_put(&parent->children, &(scene_child){child, where}, sizeof(scene_child));
}

status scene_flatten(mesh *out, scene_node *root);

#endif
