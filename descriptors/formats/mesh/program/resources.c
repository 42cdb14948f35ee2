/* Resources in a search tree, by their scope and id. */
#include "descriptors/formats/mesh/program/resources.h"

#include "descriptors/formats/mesh/program/xml.h"

#include <search.h>
#include <stdlib.h>

static int by_key(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

status resource_get(resource **out, resource_table *table, uint32_t scope, const char *id)
{
    uint32_t number;
    TRY(xml_index(&number, id, "id"));
    const uint64_t key = (uint64_t)scope << 32 | number;
    resource *const *const found = tfind(&key, &table->tree, by_key);
    *out = found ? *found : malloc(sizeof **out);
    if (found)
        return STATUS_OK;
    if (*out)
        **out = (resource){.key = key, .node.refusal = "it uses an object that it does not hold"};
    return *out && tsearch(*out, &table->tree, by_key) ? STATUS_OK : FAIL_MEMORY();
}

status resource_define(resource **out, resource_table *table, uint32_t scope, const char *id)
{
    TRY(resource_get(out, table, scope, id));
    if (!(*out)->node.refusal)
        return FAIL(STATUS_BAD_INPUT, "the id %s is given twice", id);
    (*out)->node.refusal = NULL;
    return STATUS_OK;
}

soup_colour resource_colour(const resource *group, uint32_t index)
{
    return group && index < group->colours.size / sizeof(soup_colour)
               ? load_u32(group->colours.data + index * sizeof(soup_colour))
               : 0;
}
