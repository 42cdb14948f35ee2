/* The numbered things of a 3MF or AMF file: objects and colours. One may be used before it is
 * defined, so it is made when it is first mentioned. */
#ifndef PIVOTDB_MESH_RESOURCES_H
#define PIVOTDB_MESH_RESOURCES_H

#include "descriptors/formats/mesh/program/scene.h"

typedef struct {
    uint64_t key;
    scene_node node; /* refuses to be used until it is defined */
    buffer colours;  /* soup_colour */
} resource;

/* Starts zeroed. */
typedef struct {
    void *tree;
} resource_table;

/* Ids are unique within a `scope`. */
status resource_get(resource **out, resource_table *table, uint32_t scope, const char *id);
status resource_define(resource **out, resource_table *table, uint32_t scope, const char *id);

/* 0 if there is no such colour. */
soup_colour resource_colour(const resource *group, uint32_t index);

static inline resource *resource_of(scene_node *node)
{
    return (resource *)(void *)((uint8_t *)node - offsetof(resource, node));
}

#endif
