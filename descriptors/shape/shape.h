/* The shape descriptors of Ohbuchi and Hata, each alone and over the alpha multiresolution
 * representation. See docs/shape-descriptors.md. */
#ifndef PIVOTDB_SHAPE_H
#define PIVOTDB_SHAPE_H

#include "descriptors/descriptor.h"

extern const descriptor_type d2_descriptor, aad_descriptor, sprh_descriptor, lfd_descriptor;
extern const descriptor_type mr_d2_descriptor, mr_aad_descriptor, mr_sprh_descriptor,
    mr_lfd_descriptor;

#endif
