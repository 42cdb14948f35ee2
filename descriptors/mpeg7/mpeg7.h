/* The four MPEG-7 descriptors: Color Structure, Scalable Color, Color Layout and Edge Histogram.
 *
 * One pass over the pixels counts what they need (pixel_counts.h), and each descriptor's file
 * quantises its part of the counts into a stored form. The values equal those of the MPEG-7
 * reference software. */
#ifndef PIVOTDB_MPEG7_H
#define PIVOTDB_MPEG7_H

#include "descriptors/descriptor.h"

/* They are the first rows of the table of descriptor types. */
enum { CSD, SCD, CLD, EHD, MPEG7_COUNT, MPEG7_SET = (1 << MPEG7_COUNT) - 1 };

extern const descriptor_type csd_descriptor, scd_descriptor, cld_descriptor, ehd_descriptor;

/* Fills stored[id] for each member of `set`, which lies within MPEG7_SET. */
status mpeg7_extract(uint8_t *const stored[], descriptor_set set, const image *view);

#endif
