/* The layout of an object's descriptors, and the record of its views:
 *
 *     u16 views, u16 pivots, u16 numbers[views], stored forms[views],
 *     distances[descriptors][pivots][views], each a u16, or for a vector an f32
 *
 * The distances are kept for each descriptor, so that they serve any weights and scales. */
#include "index/features.h"

#include "index/codes.h"
#include "index/probes.h"

static void place_view_descriptor(feature_layout *out, uint32_t id)
{
    const descriptor *const instance = &out->list.at[id];
    out->offset[id] = out->view_size;
    out->view_size += instance->size;
    out->pivot_offset[id] = out->pivot_size;
    out->pivot_size += (uint32_t)(instance->type->vector ? sizeof(float) : sizeof(uint16_t));
    for (sketch_tier tier = COARSE; tier < SKETCH_TIERS; tier++) {
        out->view_word[tier][id] = out->view_words[tier];
        out->code_offset[tier][id] = out->code_size[tier];
        if (instance->type->vector)
            out->code_size[tier] += code_size(instance->dimensions, tier);
        else
            out->view_words[tier] += instance->type->view->sketch_forms[tier]->words;
    }
}

void layout_init(feature_layout *out, const descriptor_list *list, descriptor_set set)
{
    *out = (feature_layout){.list = *list,
                            .views = set & list->views,
                            .vectors = set & list->vectors,
                            .shapes = set & list->shapes};
    FOR_EACH_DESCRIPTOR (id, out->views)
        place_view_descriptor(out, id);
    FOR_EACH_DESCRIPTOR (id, out->shapes) {
        out->offset[id] = out->shape_size;
        out->summary_word[id] = out->summary_words;
        out->shape_sketch[id] = out->shape_sketch_size;
        out->shape_size += list->at[id].size;
        out->summary_words += list->at[id].type->shape->summary_words;
        out->shape_sketch_size += list->at[id].type->shape->sketch_size;
    }
}

/* The layout's id of a descriptor of another list, or DESCRIPTOR_NONE. */
static uint32_t layout_match(const feature_layout *layout, const descriptor *other)
{
    const uint32_t id = descriptor_list_match(&layout->list, other);
    return (layout->views | layout->shapes) >> id & 1 ? id : DESCRIPTOR_NONE;
}

void layout_translate(feature_layout *out, const feature_layout *own, const descriptor_list *list)
{
    uint32_t own_ids[DESCRIPTOR_MAX];
    descriptor_set shared = 0;
    for (uint32_t id = 0; id < list->count; id++) {
        own_ids[id] = layout_match(own, &list->at[id]);
        shared |= own_ids[id] == DESCRIPTOR_NONE ? 0 : 1U << id;
    }
    layout_init(out, list, shared);
    out->view_size = own->view_size;
    out->shape_size = own->shape_size;
    out->pivot_size = own->pivot_size;
    FOR_EACH_DESCRIPTOR (id, shared) {
        out->offset[id] = own->offset[own_ids[id]];
        out->pivot_offset[id] = own->pivot_offset[own_ids[id]];
    }
}

void layout_copy(uint8_t *to, const feature_layout *target, const uint8_t *from,
                 const feature_layout *source, descriptor_set members)
{
    FOR_EACH_DESCRIPTOR (id, members) {
        const descriptor *const wanted = &target->list.at[id];
        const uint32_t found = source == target ? id : layout_match(source, wanted);
        if (found != DESCRIPTOR_NONE)
            memcpy(to + target->offset[id], from + source->offset[found], wanted->size);
    }
}

/* Distances rely on a vector's values being finite, wherever its bytes came from. */
static status check_vectors(view_list views)
{
    const feature_layout *const layout = views.layout;
    FOR_EACH_DESCRIPTOR (id, layout->vectors)
        for (size_t view = 0; view < views.count; view++)
            TRY(layout_type(layout, id)
                    ->vector->check(views.stored + view * layout->view_size + layout->offset[id],
                                    &layout->list.at[id]));
    return STATUS_OK;
}

/* The pivots, then the other views in their own order. */
static void arrange(uint16_t *numbers, uint32_t count, const pivot_set *pivots)
{
    bool is_pivot[MAX_VIEWS];
    memset(is_pivot, 0, count);
    uint32_t place = 0;
    for (; place < pivots->count; place++) {
        numbers[place] = pivots->numbers[place];
        is_pivot[numbers[place]] = true;
    }
    for (uint32_t number = 0; place < count; number++)
        if (!is_pivot[number])
            numbers[place++] = (uint16_t)number;
}

status features_write_views(buffer *out, view_list views, const pivot_set *pivots)
{
    const size_t view_size = views.layout->view_size;
    uint16_t numbers[MAX_VIEWS];
    TRY(check_vectors(views));
    arrange(numbers, views.count, pivots);
    buffer_put_u16(out, (uint16_t)views.count);
    buffer_put_u16(out, (uint16_t)pivots->count);
    buffer_put(out, numbers, views.count * sizeof *numbers);
    const size_t first_view = out->size;
    for (uint32_t place = 0; place < views.count; place++)
        buffer_put(out, views.stored + numbers[place] * view_size, view_size);
    TRY(buffer_status(out));

    probes prepared;
    const view_list placed = {views.layout, out->data + first_view, views.count};
    TRY(probes_prepare(&prepared, placed, views.layout->views));
    FOR_EACH_DESCRIPTOR (id, views.layout->views) {
        for (uint32_t pivot = 0; pivot < pivots->count; pivot++) {
            uint32_t distances[MAX_VIEWS];
            const uint8_t *const view = views.stored + pivots->numbers[pivot] * view_size;
            probes_measure(distances, &prepared, id, view + views.layout->offset[id], 0,
                           views.count);
            if (views.layout->vectors >> id & 1)
                buffer_put(out, distances, views.count * sizeof *distances);
            else
                for (uint32_t place = 0; place < views.count; place++)
                    buffer_put_u16(out, (uint16_t)distances[place]);
        }
    }
    probes_free(&prepared);
    return buffer_status(out);
}

status features_read_views(features *out, span record)
{
    reader in = {.rest = record};
    out->record = record;
    const size_t views = out->view_count = reader_u16(&in);
    const size_t pivots = out->pivot_count = reader_u16(&in);
    out->numbers = reader_take(&in, 2 * views);
    out->views = reader_take(&in, views * out->layout->view_size);
    out->pivot_distances = reader_take(&in, out->layout->pivot_size * pivots * views);
    if (in.failed || in.rest.size || views > MAX_VIEWS || !pivots ||
        pivots > MIN(views, MAX_PIVOTS))
        return FAIL(STATUS_DAMAGED, "the descriptors of its views are damaged");
    return STATUS_OK;
}

status features_read_shape(features *out, span record)
{
    out->shape = record.data;
    const size_t size = out->layout->shape_size;
    if (record.size < size)
        return FAIL(STATUS_DAMAGED, "the descriptors of its shape are damaged");
    out->after_shape =
        record.size > size ? (span){record.data + size, record.size - size} : (span){0};
    return STATUS_OK;
}

status features_check_numbers(const features *object)
{
    bool seen[MAX_VIEWS];
    memset(seen, 0, object->view_count);
    for (uint32_t place = 0; place < object->view_count; place++) {
        const uint32_t number = features_number(object, place);
        if (number >= object->view_count || seen[number])
            return FAIL(STATUS_DAMAGED, "the order of its views is damaged");
        seen[number] = true;
    }
    return STATUS_OK;
}

status features_list_views(buffer *out, const features *object, const feature_layout *target)
{
    TRY(features_check_numbers(object));
    uint8_t *const list = buffer_extend(out, (size_t)object->view_count * target->view_size);
    if (!list)
        return FAIL_MEMORY();
    for (uint32_t place = 0; place < object->view_count; place++)
        layout_copy(list + (size_t)features_number(object, place) * target->view_size, target,
                    features_view(object, place), object->layout, target->views);
    return STATUS_OK;
}
