/* Checking, storing and comparing vectors of floats. */
#include "descriptors/vector/vector.h"

#include <math.h>

enum { VALUES = sizeof(double) }; /* where they start in the stored form */

const char *vector_metric_name(vector_metric metric)
{
    return metric == VECTOR_L2 ? "l2" : "cosine";
}

static uint32_t size(uint32_t dimensions)
{
    return VALUES + dimensions * (uint32_t)sizeof(float);
}

static status check_values(const uint8_t *values, uint32_t dimensions)
{
    uint32_t greatest = 0;
    for (size_t at = 0; at < dimensions; at++)
        greatest = MAX(greatest, load_u32(values + at * sizeof(float)) & INT32_MAX);
    for (size_t at = 0; greatest > float_bits(VECTOR_MAX_VALUE) && at < dimensions; at++) {
        const float value = load_f32(values + at * sizeof(float));
        if (!isfinite(value))
            return FAIL(STATUS_INVALID, "value %zu is %s", at + 1,
                        isnan(value) ? "NaN" : "infinite");
        if (fabsf(value) > VECTOR_MAX_VALUE)
            return FAIL(STATUS_LIMIT, "value %zu is %g, and the limit is %g", at + 1, value,
                        VECTOR_MAX_VALUE);
    }
    return STATUS_OK;
}

static status find_scale(double *out, const uint8_t *values, const descriptor *instance)
{
    static const double origin[VECTOR_MAX_DIMENSIONS];
    TRY(check_values(values, instance->dimensions));
    *out = 1;
    if (instance->metric == VECTOR_L2)
        return STATUS_OK;
    const double squared =
        vector_kernels()->squared_distance(origin, values, 1, instance->dimensions);
    if (squared == 0)
        return FAIL(STATUS_INVALID, "all its values are zero, and a zero vector has no cosine");
    *out = 1 / sqrt(squared);
    return STATUS_OK;
}

static status store(uint8_t *stored, const descriptor *instance, const float *values)
{
    double scale;
    memcpy(stored + VALUES, values, instance->dimensions * sizeof *values);
    TRY(find_scale(&scale, stored + VALUES, instance));
    memcpy(stored, &scale, sizeof scale);
    return STATUS_OK;
}

static status check(const uint8_t *stored, const descriptor *instance)
{
    double scale;
    if (find_scale(&scale, stored + VALUES, instance) != STATUS_OK || scale != load_f64(stored))
        return FAIL(STATUS_DAMAGED, "its vector '%s' is damaged", instance->name);
    return STATUS_OK;
}

static void load(float *values, const uint8_t *stored, const descriptor *instance)
{
    memcpy(values, stored + VALUES, instance->dimensions * sizeof *values);
}

static void prepare(double *probe, const uint8_t *stored, const descriptor *instance)
{
    vector_kernels()->widen(probe, stored + VALUES, load_f64(stored), instance->dimensions);
}

static void distances(uint32_t *out, const uint8_t *stored, const double *probes, size_t count,
                      const descriptor *instance)
{
    const size_t stride = ROUND_UP((size_t)instance->dimensions, VECTOR_STEP);
    for (size_t index = 0; index < count; index++)
        out[index] = float_bits((float)sqrt(vector_kernels()->squared_distance(
            probes + index * stride, stored + VALUES, load_f64(stored), instance->dimensions)));
}

const vector_methods float_vector_methods = {size, store, check, load, prepare, distances};

const descriptor_type vector_descriptor = {
    .name = "vector",
    .version = 1,
    .parts = 1,
    .unit = 1,
    .scales = {1},
    .vector = &float_vector_methods,
};
