/* Making and comparing pictures, for the tests of the picture formats. */
#ifndef PIVOTDB_TEST_PICTURES_H
#define PIVOTDB_TEST_PICTURES_H

#include "descriptors/image/image.h"
#include "tests/support/support.h"

span pixels_of(const image *picture);

/* Red rises to the right and green downwards, so every orientation looks different. */
image make_ramps(uint32_t width, uint32_t height);
/* The same, with alpha that falls from 255 to 64 along the diagonal. */
image make_translucent_ramps(uint32_t width, uint32_t height);

/* In levels, over the channels that both have. The sizes must be equal. */
double mean_difference(const image *a, const image *b);

/* The file must decode to this size and number of channels, and within `tolerance` in the mean. */
void assert_decodes_to(span file, const image *expected, double tolerance);
/* The file holds make_ramps(width, height), and says that it has this EXIF orientation. */
void assert_oriented(span file, uint32_t width, uint32_t height, uint8_t orientation);
void assert_picture_refused(span file, status code, const char *words);

/* An EXIF block, from its "Exif" prefix on, with an orientation alone. Valid until the next call.
 */
span exif_with_orientation(uint8_t orientation);

#endif
