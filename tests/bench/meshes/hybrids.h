/* A large collection of meshes from a small one: each is two models, deformed and joined. */
#ifndef PIVOTDB_BENCH_HYBRIDS_H
#define PIVOTDB_BENCH_HYBRIDS_H

#include "tests/support/solids.h"

/* The model in a box of side 2 around the origin, with the vertices in each cell of a grid of 32
 * merged, so that a hybrid is cheap to describe. */
mesh hybrid_parent(const mesh *original);

/* Each parent is stretched by 0.75 to 1.33 along each axis, tapered and bent. The second is shrunk
 * to between 0.3 and 1, turned at random and put at a random vertex of the first. */
mesh hybrid_of(const mesh *parents, size_t parent_count, uint64_t seed);

#endif
