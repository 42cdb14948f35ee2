/* Making an object's points, and from points their centroid and their entries. */
#ifndef PIVOTDB_POINTS_H
#define PIVOTDB_POINTS_H

#include "index/cells/space.h"

/* A vector's point is the fine code of a group's mean, and then its spread as a float. */
static inline float point_spread(const cell_space *space, const uint8_t *point)
{
    return load_f32(point + space->point_size - sizeof(float));
}

/* Appends the points of an object that the space holds. The same features give the same points.
 * Those of a vector are for all three of its spaces: see point_role. */
status points_make(buffer *out, const cell_space *space, const features *object);

/* The role of the space that one of an object's `count` points belongs in. */
static inline space_role point_role(size_t index, size_t count)
{
    return count == 1 ? ROLE_PLAIN : index + 1 < count ? ROLE_GROUPS : ROLE_WHOLE;
}

/* A centroid is made by adding each point to `sums`, and then rounding. That starts as one zero
 * more than the space has coordinates. A vector's is a coarse code, with the mean spread in place
 * of its error. */
void points_add_to_sums(float *sums, const cell_space *space, const uint8_t *point);
void points_round_mean(uint8_t *centroid, const cell_space *space, float *sums, size_t count);

/* Writes the entries of `count` points, `stride` apart, for the cell with this centroid. Returns
 * the radius that the cell needs for them: the greatest score of a witness for the centroid, or the
 * bits of a float that no single vector's distance from it exceeds. Shapes have none. */
uint32_t points_encode(uint8_t *entries, size_t stride, const cell_space *space,
                       const uint8_t *centroid, const uint8_t *points, size_t count);

#endif
