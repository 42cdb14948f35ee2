/* What stands for all of an object's views in the first stage of a search, in coarse sketches.
 *
 * The *lead* is one pivot. Its distance to the query's nearest view is one of the minima of which
 * the Hausdorff distance is the greatest.
 *
 * The other measures need a bound that holds for every view y, and get it from a *ball* with centre
 * c: d(q, y) >= d(q, c) - d(c, y). The radius depends on the weights, so there are several: a joint
 * one for equal weights and the initial scales, then one for each descriptor. Any weights are a
 * multiple of the former and a remainder, and the radius is at most the same sum of these. */
#ifndef PIVOTDB_SUMMARY_H
#define PIVOTDB_SUMMARY_H

#include "index/bounds.h"

/* The parts of a summary, in their order. Each radius is a word. */
typedef enum { SUMMARY_LEAD, SUMMARY_CENTRE, SUMMARY_RADII, SUMMARY_SHAPE } summary_part;

static inline uint32_t summary_first_word(const feature_layout *layout, summary_part part)
{
    if (part < SUMMARY_SHAPE)
        return part * layout->view_words[COARSE];
    return SUMMARY_RADII * layout->view_words[COARSE] + 1 +
           (uint32_t)__builtin_popcount(layout_sketched(layout));
}

/* Writes the coarse sketch of a typical view. */
void summary_typical(uint64_t *out, const feature_layout *layout);

/* Writes the parts before SUMMARY_SHAPE. `coarse` has the sketches of the object's views. */
void summarise_views(uint8_t *out, word_columns coarse, const features *object);

/* Whether a stored summary gives true bounds, however it was chosen: its lead is a pivot, and its
 * ball holds every view. */
bool summary_is_safe(const uint8_t *summary, word_columns coarse, const features *object);

/* Sets the weights of a metric's words, and of the radii. `out` starts zeroed. */
void weigh_sketches(query_sketches *out, const metric *distance, const feature_layout *stored,
                    sketch_tier tier);
void weigh_radii(query_sketches *out, const metric *distance, const feature_layout *stored);

#endif
