/* What the model is shown of a picture. Thumbnails, screenshots and sketches often have a small
 * object on an empty background. Cropped like the views of a mesh, they find it far more often. */
#ifndef PIVOTDB_MODEL_FRAMING_H
#define PIVOTDB_MODEL_FRAMING_H

#include "descriptors/image/image.h"

/* Makes an RGB picture of `side` by `side` pixels from an RGB or RGBA one. With FRAMING_OBJECT, an
 * object that has only a smooth or transparent background around it fills the square. Any other
 * picture is squeezed into it whole. */
status picture_frame(image *out, uint32_t side, const image *picture, framing frame);

#endif
