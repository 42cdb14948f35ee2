/* What the parts of the 3MF reader share. */
#ifndef PIVOTDB_MESH_THREE_MF_H
#define PIVOTDB_MESH_THREE_MF_H

#include "descriptors/formats/mesh/program/resources.h"
#include "descriptors/formats/mesh/program/xml.h"

typedef struct {
    zip_t *archive;
    uint32_t root_part; /* the member that has the build */
    /* An object's scope is its member. Colours have scopes of their own, from COLOUR_SCOPES on. */
    resource_table resources;
} three_mf_package;

enum { COLOUR_SCOPES = 1 << 30 };

/* Slicers keep volumes among a model's triangles that only steer the printing: modifiers, support
 * blockers and the like. The first takes out those that PrusaSlicer, Bambu Studio and their forks
 * list in the package. The second is for an object's metadata, where Cura marks them. */
status slicers_remove_modifiers(three_mf_package *package);
bool slicers_key_marks_modifier(const char *key);

/* The defaults of a <beamlattice>, and the mesh whose vertices its beams join. */
typedef struct {
    soup *polygons;
    double radius, ball_radius, shortest;
    bool flat_ends, balls_everywhere;
} beam_lattice;

/* Takes <beamlattice>, <beam> or <ball>, and adds a surface for each beam and ball to `object`. */
status lattice_element(beam_lattice *lattice, scene_node *object, const char *name,
                       const char **attributes);

/* A <slicestack> that is being read. */
typedef struct {
    soup *polygons;
    double height, top; /* of the slice's bottom and top */
    double pen[2];      /* where its outline has got to */
    buffer points;      /* its vertices */
    buffer edges;       /* those of the slice below, and then its own */
    size_t edges_below; /* in bytes */
} slice_stack;

/* Takes an element within the stack. */
status slices_element(slice_stack *stack, const char *name, const char **attributes);
/* To be called at the end of each slice, and once more at the end of the stack. */
status slices_finish(slice_stack *stack);

#endif
