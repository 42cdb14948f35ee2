/* Views expanded into the form that compares fastest, and their distances to a stored view. */
#ifndef PIVOTDB_PROBES_H
#define PIVOTDB_PROBES_H

#include "index/features.h"
#include "index/metric.h"

typedef struct {
    const feature_layout *layout;
    uint8_t *memory;
    uint8_t *of[DESCRIPTOR_MAX]; /* a probe for each view, or the one of the shape */
} probes;

/* The layout must outlive the probes. */
status probes_prepare(probes *out, view_list views, descriptor_set members);
status probes_prepare_shape(probes *out, const features *object, descriptor_set members);
void probes_free(probes *prepared);

static inline size_t probe_stride(const descriptor *instance)
{
    if (instance->type->vector)
        return ROUND_UP((size_t)instance->dimensions, VECTOR_STEP) * sizeof(double);
    return ROUND_UP((size_t)instance->type->probe_size, PROBE_ALIGNMENT);
}

/* One descriptor's distances from a stored form to the views from `first` on. Those of a vector are
 * the bits of floats. */
static inline void probes_measure(uint32_t *out, const probes *prepared, uint32_t id,
                                  const uint8_t *stored, uint32_t first, uint32_t count)
{
    const descriptor *const instance = &prepared->layout->list.at[id];
    const size_t stride = probe_stride(instance);
    const void *const start = prepared->of[id] + first * stride;
    if (instance->type->vector)
        instance->type->vector->distances(out, stored, start, count, instance);
    else
        instance->type->view->distances(out, stored, start, stride, count);
}

/* One of those distances, in the descriptor's own units. */
static inline double measured_distance(const descriptor_type *type, uint32_t measured)
{
    return (type->vector ? (double)float_of_bits(measured) : measured) * type->unit;
}

/* Adds the vector terms to the steps in `out`, which become keys. */
void probes_add_vectors(uint32_t *out, const probes *prepared, const metric *distance,
                        view_list stored, uint32_t first, uint32_t count);

/* The keys of the combined distances from a stored view to the views from `first` on. */
static inline void probes_distances(uint32_t *out, const probes *prepared, const metric *distance,
                                    view_list stored, uint32_t first, uint32_t count)
{
    for (uint32_t index = 0; index < distance->sketch_terms; index++) {
        const term *const one = &distance->terms[index];
        uint32_t raw[MAX_VIEWS];
        probes_measure(raw, prepared, one->id, stored.stored + stored.layout->offset[one->id],
                       first, count);
        for (uint32_t view = 0; view < count; view++)
            out[view] = (index ? out[view] : 0) + one->factor * raw[view];
    }
    if (distance->real)
        probes_add_vectors(out, prepared, distance, stored, first, count);
}

#endif
