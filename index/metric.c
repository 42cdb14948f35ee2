/* From weights and scales to integer factors. */
#include "index/metric.h"

#include <math.h>

/* The factors' sum before rounding, which may add 1 to each. */
enum { FACTOR_TOTAL = UINT16_MAX - MAX_TERMS };

void weights_equal(part_values *out, descriptor_set members)
{
    *out = (part_values){0};
    FOR_EACH_DESCRIPTOR (id, members)
        for (uint32_t part = 0; part < descriptors[id]->parts; part++)
            out->of[id][part] = 1.0 / descriptors[id]->parts;
}

void scales_initial(part_values *out)
{
    *out = (part_values){0};
    for (uint32_t id = 0; id < descriptor_count; id++)
        memcpy(out->of[id], descriptors[id]->scales, sizeof out->of[id]);
}

static void add_terms(metric *out, const part_values *weights, descriptor_set candidates)
{
    FOR_EACH_DESCRIPTOR (id, candidates) {
        for (uint32_t part = 0; part < descriptors[id]->parts; part++) {
            if (weights->of[id][part] > 0) {
                out->terms[out->count++] = (term){id, part, 0, weights->of[id][part]};
                out->members |= 1U << id;
            }
        }
    }
}

static double coefficient(const term *one, const part_values *scales)
{
    return one->weight * descriptors[one->id]->unit / scales->of[one->id][one->part];
}

void metric_init(metric *out, const part_values *weights, const part_values *scales)
{
    const descriptor_set all = (1U << descriptor_count) - 1;
    out->count = 0;
    out->members = 0;
    add_terms(out, weights, descriptors_of_views(all));
    out->view_terms = out->count;
    add_terms(out, weights, descriptors_of_shapes(all));

    /* Dividing by the greatest weight first keeps the sum finite. */
    double greatest = 0, total = 0, coefficients = 0;
    for (uint32_t index = 0; index < out->count; index++)
        greatest = MAX(greatest, out->terms[index].weight);
    for (uint32_t index = 0; index < out->count; index++)
        total += out->terms[index].weight /= greatest;
    for (uint32_t index = 0; index < out->count; index++) {
        out->terms[index].weight /= total;
        coefficients += coefficient(&out->terms[index], scales);
    }
    out->step = coefficients / FACTOR_TOTAL;
    for (uint32_t index = 0; index < out->count; index++) {
        const double factor = round(coefficient(&out->terms[index], scales) / out->step);
        out->terms[index].factor = factor > 1 ? (uint32_t)factor : 1;
    }
}

void metric_initial(metric *out, descriptor_set members)
{
    part_values weights, scales;
    weights_equal(&weights, members);
    scales_initial(&scales);
    metric_init(out, &weights, &scales);
}

uint32_t metric_limit(const metric *distance, double radius)
{
    const double steps = radius / distance->step;
    if (steps >= DISTANCE_NONE - 2)
        return DISTANCE_NONE - 1;
    /* The quotient may round either way; a reported distance, given as the radius, must count. */
    uint32_t limit = (uint32_t)steps + 1;
    while (limit * distance->step > radius)
        limit--;
    return limit;
}
