/* The one integer distance that defines a ranking.
 *
 * Each descriptor, or each level of a multiresolution one, is a term with an integer distance. The
 * combined distance is the sum of factor * distance over the terms, where the factors are
 * weight / scale, multiplied up to fill 16 bits together and rounded. The sum fits in 32 bits, and
 * over view descriptors it is a metric exactly, with no rounding to allow for. */
#ifndef PIVOTDB_METRIC_H
#define PIVOTDB_METRIC_H

#include "descriptors/descriptor.h"

/* Above every distance: no limit, or nothing found yet. */
#define DISTANCE_NONE UINT32_MAX

enum { MAX_TERMS = DESCRIPTOR_MAX * DESCRIPTOR_MAX_PARTS };

/* A number for each part of each descriptor: weights, scales or means. */
typedef struct {
    double of[DESCRIPTOR_MAX][DESCRIPTOR_MAX_PARTS];
} part_values;

typedef struct {
    uint32_t id, part, factor;
    double weight; /* the weights of a metric sum to 1 */
} term;

typedef struct {
    term terms[MAX_TERMS]; /* those of views, then those of shapes */
    uint32_t view_terms, count;
    descriptor_set members;
    double step; /* one step of the integer distance, as users see it */
} metric;

/* Each descriptor weighs 1, shared among its parts. */
void weights_equal(part_values *out, descriptor_set members);

/* The scales that a new database starts with. */
void scales_initial(part_values *out);

/* Weights are finite and not negative, and at least one is positive. Scales are positive. */
void metric_init(metric *out, const part_values *weights, const part_values *scales);

/* With equal weights and the initial scales: what stored choices are made by. */
void metric_initial(metric *out, descriptor_set members);

/* The greatest integer distance that users see as `radius` or less. */
uint32_t metric_limit(const metric *distance, double radius);

/* How an object's distance follows from each view's distance to the nearest on the other side. */
typedef enum {
    MEASURE_HAUSDORFF,
    MEASURE_DIRECTED,
    MEASURE_MEAN,   /* rounded down */
    MEASURE_BY_VIEW /* the least, which bounds the distance of each stored view */
} set_measure;

/* A table of view distances has a row for each view of the query, a column for each stored view. */
typedef enum { ROW, COLUMN } side;

/* The least entry of each row and column, or a bound on it. */
typedef struct {
    uint32_t *of[2];
    uint32_t count[2];
} line_minima;

/* No measure falls when a minimum grows, so bounds on the minima give a bound on the distance. */
static inline uint32_t measure_apply(set_measure measure, const line_minima *minima)
{
    uint64_t sum = 0;
    uint32_t least = DISTANCE_NONE, greatest = 0;
    for (uint32_t row = 0; row < minima->count[ROW]; row++) {
        sum += minima->of[ROW][row];
        least = MIN(least, minima->of[ROW][row]);
        greatest = MAX(greatest, minima->of[ROW][row]);
    }
    for (uint32_t column = 0; measure == MEASURE_HAUSDORFF && column < minima->count[COLUMN];
         column++)
        greatest = MAX(greatest, minima->of[COLUMN][column]);
    if (measure == MEASURE_MEAN)
        return (uint32_t)(sum / MAX(minima->count[ROW], 1));
    return measure == MEASURE_BY_VIEW ? least : greatest;
}

#endif
