/* The table of descriptor types, and lists of their instances. A new type is a folder beside this
 * file and a row in the table. */
#include "descriptors/descriptor.h"

#include "descriptors/depth/depth.h"
#include "descriptors/gradient/gradient.h"
#include "descriptors/model/model_descriptor.h"
#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/shape/shape.h"
#include "descriptors/vector/vector.h"

#include <strings.h>

const descriptor_type *const descriptor_types[] = {
    &csd_descriptor,     &scd_descriptor,      &cld_descriptor,    &ehd_descriptor,
    &depth_descriptor,   &gradient_descriptor, &d2_descriptor,     &aad_descriptor,
    &sprh_descriptor,    &lfd_descriptor,      &mr_d2_descriptor,  &mr_aad_descriptor,
    &mr_sprh_descriptor, &mr_lfd_descriptor,   &vector_descriptor, &model_descriptor,
};
const uint32_t descriptor_type_count = COUNT_OF(descriptor_types);

static bool is_named(const char *candidate, const char *name, size_t length)
{
    return strncasecmp(candidate, name, length) == 0 && candidate[length] == '\0';
}

const descriptor_type *descriptor_type_find(const char *name, size_t length)
{
    for (uint32_t row = 0; row < descriptor_type_count; row++)
        if (is_named(descriptor_types[row]->name, name, length))
            return descriptor_types[row];
    return NULL;
}

descriptor descriptor_of_type(const descriptor_type *type, uint32_t dimensions)
{
    descriptor instance = {.type = type,
                           .version = type->version,
                           .size = type->vector ? type->vector->size(dimensions) : type->size,
                           .dimensions = (uint16_t)dimensions};
    memcpy(instance.name, type->name, strlen(type->name));
    return instance;
}

bool descriptor_equal(const descriptor *a, const descriptor *b)
{
    return a->type == b->type && a->version == b->version && a->size == b->size &&
           a->dimensions == b->dimensions && a->metric == b->metric &&
           memcmp(a->weights, b->weights, sizeof a->weights) == 0 &&
           strcasecmp(a->name, b->name) == 0;
}

status descriptor_list_add(descriptor_list *list, const descriptor *instance)
{
    if (list->count == DESCRIPTOR_MAX)
        return FAIL(STATUS_LIMIT, "a database has at most %d descriptors", DESCRIPTOR_MAX);
    if (descriptor_list_find(list, instance->name, strlen(instance->name)) != DESCRIPTOR_NONE)
        return FAIL(STATUS_INVALID, "two descriptors are named '%s'", instance->name);
    const descriptor_set member = 1U << list->count;
    list->at[list->count++] = *instance;
    list->all |= member;
    *(instance->type->shape ? &list->shapes : &list->views) |= member;
    list->vectors |= instance->type->vector ? member : 0;
    list->given |= instance->given ? member : 0;
    return STATUS_OK;
}

uint32_t descriptor_list_find(const descriptor_list *list, const char *name, size_t length)
{
    for (uint32_t id = 0; id < list->count; id++)
        if (is_named(list->at[id].name, name, length))
            return id;
    return DESCRIPTOR_NONE;
}

uint32_t descriptor_list_match(const descriptor_list *list, const descriptor *other)
{
    for (uint32_t id = 0; id < list->count; id++)
        if (descriptor_equal(&list->at[id], other))
            return id;
    return DESCRIPTOR_NONE;
}

descriptor_set descriptor_list_shared(const descriptor_list *list, descriptor_set set,
                                      const descriptor_list *other)
{
    FOR_EACH_DESCRIPTOR (id, set)
        if (descriptor_list_match(other, &list->at[id]) == DESCRIPTOR_NONE)
            set &= ~(1U << id);
    return set;
}

status descriptors_extract_view(uint8_t *const stored[DESCRIPTOR_MAX], const descriptor_list *list,
                                descriptor_set set, const image *view)
{
    uint8_t *mpeg7_forms[MPEG7_COUNT] = {0};
    descriptor_set mpeg7_set = 0;
    FOR_EACH_DESCRIPTOR (id, set & list->views & ~list->vectors) {
        const descriptor_type *const type = list->at[id].type;
        uint32_t row = 0;
        while (row < MPEG7_COUNT && descriptor_types[row] != type)
            row++;
        if (row == MPEG7_COUNT) {
            TRY(type->view->extract(stored[id], view));
        } else {
            mpeg7_forms[row] = stored[id];
            mpeg7_set |= 1U << row;
        }
    }
    return mpeg7_set ? mpeg7_extract(mpeg7_forms, mpeg7_set, view) : STATUS_OK;
}
