/* Made-up vectors that lie in clusters, and databases of them. */
#ifndef PIVOTDB_TEST_POINTS_H
#define PIVOTDB_TEST_POINTS_H

#include "tests/support/things.h"

enum { POINT_DIMENSIONS = 24, POINT_CLUSTERS = 12, POINT_MAX_ROWS = 8 };

/* One vector, "v", under the Euclidean distance. */
extern const pvdb_settings point_settings;

/* The rows of the object with this seed, near the centre of cluster seed % POINT_CLUSTERS. */
void points_draw(float *out, uint64_t seed, uint32_t rows);
pvdb_description *points_describe(uint64_t seed, uint32_t rows);

/* Adds the object under its seed in decimal, with the metadata {"n": seed}. */
void points_add(pvdb_txn *txn, uint64_t seed, uint32_t rows);

#endif
