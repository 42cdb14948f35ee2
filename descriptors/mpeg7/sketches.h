/* The tables that define the sketches of the MPEG-7 descriptors. A change to one needs a new
 * version of its descriptor. */
#ifndef PIVOTDB_MPEG7_SKETCHES_H
#define PIVOTDB_MPEG7_SKETCHES_H

#include "descriptors/descriptor.h"
#include "descriptors/mpeg7/distances.h"

enum { SKETCH_MAX_FEATURES = 256 };

/* For a distance that is the L1 distance of *features*: the codes of CSD, the coefficients of SCD,
 * or the shares in a probe of EHD. Byte b of the sketch is
 *
 *     (the signed sum of its group - offsets[b]) / step, rounded down and limited to 0..255,
 *
 * where the step is its word's gain, counted in features. Since |sum of differences| is at most the
 * sum of |differences|, and limiting brings values no further apart, any table is safe. The slack
 * is what rounding can add: for each byte, its word's gain less 1, or for EHD the whole gain. */
typedef struct {
    sketch_form form;
    int32_t offsets[SKETCH_MAX_BYTES];
    int8_t groups[SKETCH_MAX_FEATURES]; /* b + 1 adds to byte b, -(b + 1) subtracts, 0 leaves out */
} sketch_grouping;

extern const sketch_grouping csd_groupings[SKETCH_TIERS], scd_groupings[SKETCH_TIERS],
    ehd_groupings[SKETCH_TIERS];

/* `step_features` is the difference of features that makes one step of the distance. */
void sketch_by_groups(uint8_t *out, const sketch_grouping *table, const int32_t *features,
                      size_t count, int32_t step_features);

/* CLD is Euclidean in each channel. Byte b is rows[b] . codes - offsets[b], limited to 0..255, and
 * nothing is rounded. By Cauchy-Schwarz the table is safe if, for every choice of signs,
 * v = sum of +-gain * rows[b] has sum of v[k]^2 / weight[k] <= CLD_STEPS^2 in each channel. A test
 * checks that. */
typedef struct {
    sketch_form form;
    int32_t offsets[SKETCH_MAX_BYTES];
    int8_t rows[SKETCH_MAX_BYTES][CLD_VALUES];
} sketch_projection;

extern const sketch_projection cld_projections[SKETCH_TIERS];

void sketch_by_projection(uint8_t *out, const sketch_projection *table, const int32_t *codes);

#endif
