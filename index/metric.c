/* From weights and scales to the terms of a metric. */
#include "index/metric.h"

#include <math.h>

/* The factors' sum before rounding, which may add 1 to each. */
enum { FACTOR_TOTAL = UINT16_MAX - MAX_TERMS };

void weights_equal(part_values *out, const descriptor_list *list, descriptor_set members)
{
    *out = (part_values){0};
    FOR_EACH_DESCRIPTOR (id, members)
        for (uint32_t part = 0; part < list->at[id].type->parts; part++)
            out->of[id][part] = 1.0 / list->at[id].type->parts;
}

void scales_initial(part_values *out, const descriptor_list *list)
{
    *out = (part_values){0};
    for (uint32_t id = 0; id < list->count; id++)
        memcpy(out->of[id], list->at[id].type->scales, sizeof out->of[id]);
}

/* Returns the number of terms so far. */
static uint32_t add_terms(metric *out, const descriptor_list *list, const part_values *weights,
                          descriptor_set candidates)
{
    FOR_EACH_DESCRIPTOR (id, candidates) {
        const descriptor_type *const type = list->at[id].type;
        for (uint32_t part = 0; part < type->parts; part++) {
            if (weights->of[id][part] > 0) {
                out->terms[out->count++] =
                    (term){.type = type, .id = id, .part = part, .weight = weights->of[id][part]};
                out->members |= 1U << id;
            }
        }
    }
    return out->count;
}

void metric_init(metric *out, const descriptor_list *list, const part_values *weights,
                 const part_values *scales)
{
    out->count = 0;
    out->members = 0;
    out->sketch_terms = add_terms(out, list, weights, list->views & ~list->vectors);
    out->view_terms = add_terms(out, list, weights, list->vectors);
    add_terms(out, list, weights, list->shapes);
    out->real = out->view_terms > out->sketch_terms;

    /* Dividing by the greatest weight first keeps the sum finite. */
    term *const end = out->terms + out->count;
    double greatest = 0, total = 0, integer_total = 0;
    for (const term *one = out->terms; one < end; one++)
        greatest = MAX(greatest, one->weight);
    for (term *one = out->terms; one < end; one++)
        total += one->weight /= greatest;
    for (term *one = out->terms; one < end; one++) {
        one->weight /= total;
        one->coefficient = one->weight * one->type->unit / scales->of[one->id][one->part];
        integer_total += one->type->vector ? 0 : one->coefficient;
    }
    out->step = MAX(integer_total / FACTOR_TOTAL, DBL_MIN);
    for (term *one = out->terms; one < end; one++) {
        const double factor = one->type->vector ? 1 : round(one->coefficient / out->step);
        one->factor = factor > 1 ? (uint32_t)factor : 1;
    }
}

void metric_initial(metric *out, const descriptor_list *list, descriptor_set members)
{
    part_values weights, scales;
    weights_equal(&weights, list, members);
    scales_initial(&scales, list);
    metric_init(out, list, &weights, &scales);
}

uint32_t metric_limit(const metric *distance, double radius)
{
    uint32_t limit = key_of_number(distance, fabs(radius) / (distance->real ? 1 : distance->step));
    if (limit >= DISTANCE_NONE - 2)
        return DISTANCE_NONE - 1;
    /* The quotient may round either way; a reported distance, given as the radius, must count. */
    for (limit++; key_distance(distance, limit) > radius;)
        limit--;
    return limit;
}
