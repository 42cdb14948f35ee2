/* Tells, on the surfaces themselves, whether two meshes are the same solid or variants of one. */
#ifndef PIVOTDB_CONGRUENCE_H
#define PIVOTDB_CONGRUENCE_H

#include "descriptors/mesh/solid.h"

/* How the second solid differs from the first, whatever their poses. If it is `related` and neither
 * mirrored, scaled nor changed, it is the same solid. */
typedef struct {
    bool related; /* the rest means nothing without this */
    bool mirrored, scaled;
    bool changed;     /* by more than rounding, or cutting curves into triangles, explains */
    double scale;     /* the second's size over the first's; 1 unless `scaled` */
    double deviation; /* the Hausdorff distance of the aligned surfaces, in the second's units */
} congruence;

congruence congruence_find(const prepared_solid *first, const prepared_solid *second);

static inline bool congruence_is_same(congruence found)
{
    return found.related && !found.mirrored && !found.scaled && !found.changed;
}

#endif
