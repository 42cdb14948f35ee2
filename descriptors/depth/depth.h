/* `depth`, the default descriptor of a mesh: gradient histograms of six depth images in each of the
 * shape's frames. docs/meshes.md gives the method. */
#ifndef PIVOTDB_DEPTH_H
#define PIVOTDB_DEPTH_H

#include "descriptors/descriptor.h"

extern const descriptor_type depth_descriptor;

#endif
