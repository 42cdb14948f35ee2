#include "tests/support/points.h"

#include <stdio.h>

const pvdb_settings point_settings = {.vectors = "v:24:l2"};

void points_draw(float *out, uint64_t seed, uint32_t rows)
{
    uint64_t cluster = seed % POINT_CLUSTERS, own = seed + POINT_CLUSTERS;
    for (uint32_t at = 0; at < POINT_DIMENSIONS; at++) {
        const double centre =
            random_between(&cluster, -1, 1) + random_between(&own, -2, 2) / (2 + at);
        for (uint32_t row = 0; row < rows; row++)
            out[row * POINT_DIMENSIONS + at] = (float)(centre + random_between(&own, -0.1, 0.1));
    }
}

pvdb_description *points_describe(uint64_t seed, uint32_t rows)
{
    float values[POINT_MAX_ROWS * POINT_DIMENSIONS];
    pvdb_description *made;
    points_draw(values, seed, rows);
    const pvdb_input input = {.vectors = &(pvdb_vectors){values, rows, POINT_DIMENSIONS}};
    assert_ok(pvdb_describe_with(&made, &point_settings, &input, 1, NULL));
    return made;
}

void points_add(pvdb_txn *txn, uint64_t seed, uint32_t rows)
{
    char name[24], metadata[48];
    snprintf(name, sizeof name, "%zu", (size_t)seed);
    snprintf(metadata, sizeof metadata, "{\"n\": %s}", name);
    pvdb_description *const made = points_describe(seed, rows);
    const pvdb_add_options options = {PVDB_ADD_REPLACE, .attributes.metadata = metadata};
    assert_ok(pvdb_object_add(NULL, txn, name, made, &options));
    pvdb_description_free(made);
}
