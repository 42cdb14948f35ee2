/* Expanding stored forms into probes. */
#include "index/probes.h"

#include <stdlib.h>

static status prepare(probes *out, view_list items, size_t item_size, descriptor_set members)
{
    size_t size = 0;
    FOR_EACH_DESCRIPTOR (id, members)
        size += items.count * probe_stride(id);
    *out = (probes){0};
    if (size == 0)
        return STATUS_OK;
    uint8_t *next = out->memory = aligned_alloc(PROBE_ALIGNMENT, size);
    if (!next)
        return FAIL_MEMORY();
    FOR_EACH_DESCRIPTOR (id, members) {
        out->of[id] = next;
        const uint8_t *const stored = items.stored + items.layout->offset[id];
        for (size_t item = 0; item < items.count; item++, next += probe_stride(id))
            descriptors[id]->prepare(next, stored + item * item_size);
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

void probes_free(probes *prepared)
{
    free(prepared->memory);
    prepared->memory = NULL;
}
