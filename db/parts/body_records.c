/* Describing a mesh's bodies, and reading and copying their records. */
#include "db/parts/body_records.h"

#include "descriptors/mesh/posed_mesh.h"

#include <stdlib.h>

_Static_assert(sizeof(body_facts) == 80, "the facts are stored as they are");

static size_t record_size(const feature_layout *layout)
{
    return sizeof(body_facts) + layout->shape_size;
}

status body_records_read(body_records *out, const features *whole)
{
    *out = (body_records){.layout = whole->layout, .split = whole->after_shape.size > 0};
    if (!out->split)
        return STATUS_OK;
    reader in = {.rest = whole->after_shape};
    const uint32_t count = reader_u32(&in);
    out->bytes = reader_take(&in, count * record_size(whole->layout));
    if (in.failed || in.rest.size || count > MESH_MAX_BODIES || !whole->layout->shapes)
        return FAIL(STATUS_DAMAGED, "the descriptors of its shape are damaged");
    out->count = count;
    return STATUS_OK;
}

body_facts body_records_facts(const body_records *from, uint32_t body)
{
    body_facts facts;
    memcpy(&facts, from->bytes + body * record_size(from->layout), sizeof facts);
    return facts;
}

const uint8_t *body_records_shape(const body_records *from, uint32_t body)
{
    return from->bytes + body * record_size(from->layout) + sizeof(body_facts);
}

status shape_describe(uint8_t *stored, const feature_layout *layout, descriptor_set members,
                      posed_mesh *subject)
{
    FOR_EACH_DESCRIPTOR (id, members)
        TRY(layout_type(layout, id)->shape->extract(stored + layout->offset[id], subject));
    return STATUS_OK;
}

static status describe_body(buffer *out, const feature_layout *layout, const mesh_body *body)
{
    posed_mesh *subject;
    TRY(posed_mesh_create(&subject, &body->shape));
    const mesh_facts *const measured = posed_mesh_measure(subject);
    body_facts facts = {.area = measured->area,
                        .radius = measured->radius,
                        .handedness = measured->handedness,
                        .copies = body->copies};
    memcpy(facts.extent, measured->extent, sizeof facts.extent);
    memcpy(facts.centre, body->centre, sizeof facts.centre);
    buffer_put(out, &facts, sizeof facts);
    uint8_t *const stored = buffer_extend(out, layout->shape_size);
    const status result =
        stored ? shape_describe(stored, layout, layout->shapes, subject) : FAIL_MEMORY();
    posed_mesh_free(subject);
    return result;
}

/* A body that is too degenerate to describe is left out, and does not fail its mesh. */
static status describe_bodies(buffer *out, const feature_layout *layout, const body_list *list)
{
    const size_t start = out->size;
    uint32_t count = 0;
    buffer_put_u32(out, count);
    for (const mesh_body *body = list->bodies; body < list->bodies + list->count; body++) {
        const size_t before = out->size;
        const status result = describe_body(out, layout, body);
        if (result != STATUS_OK && result != STATUS_BAD_INPUT)
            return result;
        count += result == STATUS_OK;
        out->size = result == STATUS_OK ? out->size : before;
    }
    TRY(buffer_status(out));
    memcpy(out->data + start, &count, sizeof count);
    return STATUS_OK;
}

status body_records_describe(buffer *out, const feature_layout *layout, const mesh *whole)
{
    body_list list;
    list.count = 0;
    status result = whole ? mesh_split(&list, whole) : STATUS_OK;
    if (result == STATUS_OK)
        result = describe_bodies(out, layout, &list);
    body_list_free(&list);
    return result;
}

status body_records_copy(buffer *out, const feature_layout *layout, const body_records *from)
{
    if (from->split)
        buffer_put_u32(out, from->count);
    for (uint32_t body = 0; body < from->count; body++) {
        const body_facts facts = body_records_facts(from, body);
        buffer_put(out, &facts, sizeof facts);
        uint8_t *const stored = buffer_extend(out, layout->shape_size);
        if (stored)
            layout_copy(stored, layout, body_records_shape(from, body), from->layout,
                        layout->shapes);
    }
    return buffer_status(out);
}
