/* Expanding stored forms into probes. */
#include "index/probes.h"

#include <stdlib.h>

static status prepare(probes *out, view_list items, size_t item_size, descriptor_set members)
{
    size_t size = 0;
    FOR_EACH_DESCRIPTOR (id, members)
        size += items.count * probe_stride(&items.layout->list.at[id]);
    *out = (probes){.layout = items.layout};
    if (size == 0)
        return STATUS_OK;
    uint8_t *next = out->memory = aligned_alloc(PROBE_ALIGNMENT, size);
    if (!next)
        return FAIL_MEMORY();
    FOR_EACH_DESCRIPTOR (id, members) {
        out->of[id] = next;
        const uint8_t *const stored = items.stored + items.layout->offset[id];
        const descriptor *const instance = &items.layout->list.at[id];
        for (size_t item = 0; item < items.count; item++, next += probe_stride(instance)) {
            if (instance->type->vector)
                instance->type->vector->prepare((double *)next, stored + item * item_size,
                                                instance);
            else
                instance->type->prepare(next, stored + item * item_size);
        }
    }
    return STATUS_OK;
}

status probes_prepare(probes *out, view_list views, descriptor_set members)
{
    return prepare(out, views, views.layout->view_size, members & views.layout->views);
}

status probes_prepare_shape(probes *out, const features *object, descriptor_set members)
{
    const view_list shape = {object->layout, object->shape, 1};
    return prepare(out, shape, 0, members & object->layout->shapes);
}

void probes_add_vectors(uint32_t *out, const probes *prepared, const metric *distance,
                        view_list stored, uint32_t first, uint32_t count)
{
    for (uint32_t view = 0; view < count; view++) {
        uint32_t key = distance->sketch_terms ? key_of_steps(distance, out[view]) : 0;
        for (uint32_t index = distance->sketch_terms; index < distance->view_terms; index++) {
            const term *const one = &distance->terms[index];
            uint32_t measured;
            probes_measure(&measured, prepared, one->id,
                           stored.stored + stored.layout->offset[one->id], first + view, 1);
            key = key_add_vector(distance, key, one, float_of_bits(measured));
        }
        out[view] = key;
    }
}

void probes_free(probes *prepared)
{
    free(prepared->memory);
    prepared->memory = NULL;
}
