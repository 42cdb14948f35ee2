/* Re-scoring sets of vectors in single precision, built for this processor with fast arithmetic. An
 * object is given up as soon as it cannot win. */
#include "tests/bench/peers/native.h"

#include "base/prefetch.h"

#include <math.h>

static span rows_of(const vector_sets *sets, int64_t set)
{
    const size_t row = sets->dimensions * sizeof(float);
    return (span){(const uint8_t *)sets->rows + sets->starts[set] * row,
                  (sets->starts[set + 1] - sets->starts[set]) * row};
}

static float nearest_row(const float *row, span among, size_t dimensions)
{
    float least = 1e30F;
    const float *const end = (const float *)(among.data + among.size);
    for (const float *other = (const float *)among.data; other < end; other += dimensions) {
        float sum = 0;
        for (size_t at = 0; at < dimensions; at++)
            sum += (row[at] - other[at]) * (row[at] - other[at]);
        least = MIN(least, sum);
    }
    return sqrtf(least);
}

static double directed(span from, span to, size_t dimensions, bool mean, double limit)
{
    const size_t rows = from.size / sizeof(float) / dimensions;
    double so_far = 0;
    for (size_t row = 0; row < rows && so_far <= limit; row++) {
        const double least =
            nearest_row((const float *)from.data + row * dimensions, to, dimensions);
        so_far = mean ? so_far + least / (double)rows : MAX(so_far, least);
    }
    return so_far;
}

double rescore_sets(int64_t *out, const vector_sets *stored, const vector_sets *queries,
                    const candidates *found)
{
    const bool mean = found->measure == PVDB_MEASURE_MEAN;
    const double start = seconds_now();
    for (int64_t i = 0; i < queries->count; i++) {
        const int64_t *const objects = found->objects + i * found->width;
        const span own = rows_of(queries, i);
        nearest best = nearest_none();
        for (size_t at = 0; at < found->width; at++) {
            if (at + 1 < found->width)
                prefetch(rows_of(stored, MAX(objects[at + 1], 0)));
            if (nearest_has(&best, objects[at]))
                continue;
            const span other = rows_of(stored, objects[at]);
            const double limit = best.distances[NEAREST - 1];
            double distance = directed(own, other, stored->dimensions, mean, limit);
            if (!mean && distance <= limit)
                distance = fmax(distance, directed(other, own, stored->dimensions, false, limit));
            nearest_offer(&best, objects[at], distance);
        }
        memcpy(out + i * NEAREST, best.objects, sizeof best.objects);
    }
    return seconds_now() - start;
}
