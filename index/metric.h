/* The one distance that defines a ranking.
 *
 * Each descriptor, or each level of a multiresolution one, is a *term*. Those with integer
 * distances are summed as factor * distance, where the factors are weight / scale, multiplied up to
 * fill 16 bits together and rounded. That sum, in *steps*, fits in 32 bits, and over view
 * descriptors it is a metric exactly, with no rounding to allow for.
 *
 * Vectors need more precision. A metric with a vector term is *real*: its distances are floats, in
 * the units that users see.
 *
 * A search handles both as a *key*, a uint32_t that is ordered as the distances are: the steps, or
 * the bits of the float. Keys are compared directly, and computed with by the functions here. */
#ifndef PIVOTDB_METRIC_H
#define PIVOTDB_METRIC_H

#include "descriptors/descriptor.h"

#include <float.h>

/* Above every key: no limit, or nothing found yet. */
#define DISTANCE_NONE UINT32_MAX

/* Of one database. The factors depend on it, so changing it changes distances. */
enum { MAX_TERMS = 96 };

/* A number for each part of each descriptor: weights, scales or means. */
typedef struct {
    double of[DESCRIPTOR_MAX][DESCRIPTOR_MAX_PARTS];
} part_values;

typedef struct {
    const descriptor_type *type;
    uint32_t id, part;
    uint32_t factor;    /* for an integer distance */
    double weight;      /* the weights of a metric sum to 1 */
    double coefficient; /* from the descriptor's own distance to the units that users see */
} term;

typedef struct {
    term terms[MAX_TERMS]; /* those of view descriptors, of vectors, and of shapes */
    uint32_t sketch_terms, view_terms, count; /* where each of the three ends */
    descriptor_set members;
    bool real;
    double step; /* one step, as users see it */
} metric;

/* Each descriptor weighs 1, shared among its parts. */
void weights_equal(part_values *out, const descriptor_list *list, descriptor_set members);

/* The scales that a new database starts with. */
void scales_initial(part_values *out, const descriptor_list *list);

/* Weights are finite and not negative, and at least one is positive. Scales are positive. */
void metric_init(metric *out, const descriptor_list *list, const part_values *weights,
                 const part_values *scales);

/* With equal weights and the initial scales: what stored choices are made by. */
void metric_initial(metric *out, const descriptor_list *list, descriptor_set members);

/* The greatest key that users see as `radius` or less. */
uint32_t metric_limit(const metric *distance, double radius);

/* A key as a number to compute with, and back. Steps are rounded down and floats to the nearest.
 * What is too large becomes DISTANCE_NONE - 1, the widest limit. */
static inline double key_number(const metric *distance, uint32_t key)
{
    if (!distance->real)
        return key;
    return key > float_bits(FLT_MAX) ? 1e60 : float_of_bits(key);
}

static inline uint32_t key_of_number(const metric *distance, double number)
{
    if (number > (distance->real ? FLT_MAX : (double)(DISTANCE_NONE - 1)))
        return DISTANCE_NONE - 1;
    return distance->real ? float_bits((float)number) : (uint32_t)number;
}

/* The distance that users see. */
static inline double key_distance(const metric *distance, uint32_t key)
{
    return key_number(distance, key) * (distance->real ? 1 : distance->step);
}

static inline uint32_t key_of_steps(const metric *distance, uint32_t steps)
{
    return distance->real ? key_of_number(distance, steps * distance->step) : steps;
}

static inline void keys_of_steps(uint32_t *steps, size_t count, const metric *distance)
{
    for (size_t index = 0; index < count; index++)
        steps[index] = key_of_steps(distance, steps[index]);
}

static inline uint32_t key_sum(const metric *distance, uint32_t a, uint32_t b)
{
    return key_of_number(distance, key_number(distance, a) + key_number(distance, b));
}

/* Adds a vector term. Every distance is summed this way: the steps first, then each vector. */
static inline uint32_t key_add_vector(const metric *distance, uint32_t key, const term *one,
                                      float measured)
{
    return key_of_number(distance, key_number(distance, key) + one->coefficient * measured);
}

/* Every number whose key is at most `limit` is below this. */
static inline double key_ceiling(const metric *distance, uint32_t limit)
{
    return key_number(distance, MIN(limit, DISTANCE_NONE - 1) + 1);
}

/* A key such that `used`, which is within the limit, plus anything greater is beyond it. */
static inline uint32_t key_left(const metric *distance, uint32_t limit, uint32_t used)
{
    return key_of_number(distance, key_ceiling(distance, limit) - key_number(distance, used));
}

/* Steps such that any more are beyond the limit. DISTANCE_NONE stays what it is. */
static inline uint32_t key_steps_within(const metric *distance, uint32_t limit)
{
    if (!distance->real || limit == DISTANCE_NONE)
        return limit;
    return (uint32_t)MIN(key_ceiling(distance, limit) / distance->step + 1, DISTANCE_NONE - 1);
}

/* How an object's distance follows from each view's distance to the nearest on the other side. */
typedef enum {
    MEASURE_HAUSDORFF,
    MEASURE_DIRECTED,
    MEASURE_MEAN,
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
static inline uint32_t measure_apply(const metric *distance, set_measure measure,
                                     const line_minima *minima)
{
    if (measure == MEASURE_MEAN) {
        double sum = 0;
        for (uint32_t row = 0; row < minima->count[ROW]; row++)
            sum += key_number(distance, minima->of[ROW][row]);
        return key_of_number(distance, sum / MAX(minima->count[ROW], 1));
    }
    uint32_t least = DISTANCE_NONE, greatest = 0;
    for (uint32_t row = 0; row < minima->count[ROW]; row++) {
        least = MIN(least, minima->of[ROW][row]);
        greatest = MAX(greatest, minima->of[ROW][row]);
    }
    for (uint32_t column = 0; measure == MEASURE_HAUSDORFF && column < minima->count[COLUMN];
         column++)
        greatest = MAX(greatest, minima->of[COLUMN][column]);
    return measure == MEASURE_BY_VIEW ? least : greatest;
}

#endif
