/* Views expanded into the form that compares fastest, and their distances to a stored view. */
#ifndef PIVOTDB_PROBES_H
#define PIVOTDB_PROBES_H

#include "index/features.h"
#include "index/metric.h"

typedef struct {
    uint8_t *memory;
    uint8_t *of[DESCRIPTOR_MAX]; /* a probe for each view, or the one of the shape */
} probes;

status probes_prepare(probes *out, view_list views, descriptor_set members);
status probes_prepare_shape(probes *out, const features *object, descriptor_set members);
void probes_free(probes *prepared);

static inline size_t probe_stride(uint32_t id)
{
    return ROUND_UP((size_t)descriptors[id]->probe_size, PROBE_ALIGNMENT);
}

/* One descriptor's distances from a stored form to the views from `first` on. */
static inline void probes_measure(uint32_t *out, const probes *prepared, uint32_t id,
                                  const uint8_t *stored, uint32_t first, uint32_t count)
{
    const size_t stride = probe_stride(id);
    descriptors[id]->view->distances(out, stored, prepared->of[id] + first * stride, stride, count);
}

/* The combined distances from a stored view to the views from `first` on. */
static inline void probes_distances(uint32_t *out, const probes *prepared, const metric *distance,
                                    view_list stored, uint32_t first, uint32_t count)
{
    for (uint32_t index = 0; index < distance->view_terms; index++) {
        const term *const one = &distance->terms[index];
        uint32_t raw[MAX_VIEWS];
        probes_measure(raw, prepared, one->id, stored.stored + stored.layout->offset[one->id],
                       first, count);
        for (uint32_t view = 0; view < count; view++)
            out[view] = (index ? out[view] : 0) + one->factor * raw[view];
    }
}

#endif
