/* Pictures of a mesh as a person would take them: standing upright, shaded, in its own colours, and
 * filling the frame. The model knows things much better that way than along their principal axes.
 */
#ifndef PIVOTDB_UPRIGHT_VIEWS_H
#define PIVOTDB_UPRIGHT_VIEWS_H

#include "descriptors/image/image.h"
#include "descriptors/mesh/surface.h"

enum { UPRIGHT_VIEW_COUNT = 12 };

/* The turn after which y points up. If the mesh does not say which axis does, its shape decides. */
affine upright_pose(const surface *skin);

/* One of the views, as an RGB picture of `side` by `side` pixels. */
status upright_view(image *out, uint32_t side, const surface *skin, const affine *upright,
                    uint32_t view);

#endif
