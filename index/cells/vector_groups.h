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

/* A vector joins a group if it is within `reach` of the first, as a share of its own length. */
void vector_groups_find(vector_groups *out, const features *object, uint32_t id, float reach);

/* Writes the mean of a group's probes, as a probe. Returns their *spread*: the root mean square of
 * their distances from it. */
float vector_groups_mean(double *out, const vector_groups *groups, uint32_t group,
                         const features *object, uint32_t id);

#endif
