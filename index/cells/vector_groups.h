/* Dividing an object's vectors into groups that one point each can stand for.
 *
 * Views of one thing are alike, and their mean is near each. The mean of unrelated vectors, such as
 * a text's sentences, is near none of them, so a search would not find them by it. */
#ifndef PIVOTDB_VECTOR_GROUPS_H
#define PIVOTDB_VECTOR_GROUPS_H

#include "index/features.h"

enum { MAX_VECTOR_GROUPS = 64 };

typedef struct {
    uint32_t count;
    uint8_t of[MAX_VIEWS]; /* the group of each place */
} vector_groups;

void vector_groups_find(vector_groups *out, const features *object, uint32_t id);

/* The mean of a group's probes, as a probe. */
void vector_groups_mean(double *out, const vector_groups *groups, uint32_t group,
                        const features *object, uint32_t id);

/* The root mean square distance of the vectors from a probe. */
double vectors_spread(const double *centre, const features *object, uint32_t id);

/* `count` is a multiple of VECTOR_STEP. */
static inline void vector_add_share(double *restrict sums, const double *restrict probe,
                                    size_t count, double share)
{
    for (size_t first = 0; first < count; first += VECTOR_STEP)
        for (size_t at = 0; at < VECTOR_STEP; at++)
            sums[first + at] += probe[first + at] * share;
}

#endif
