/* Evens out light that fades across white or grey paper. */
#ifndef PIVOTDB_LIGHT_H
#define PIVOTDB_LIGHT_H

#include "descriptors/image/image.h"

/* If the border of this RGB picture is pale and shows a steady slope of light, brightens all of the
 * picture to the light of its brightest corner. Any other picture is left untouched. */
void light_level(image *picture);

#endif
