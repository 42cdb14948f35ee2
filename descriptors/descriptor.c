/* The table of descriptors. A new descriptor is one file and one row here. */
#include "descriptors/descriptor.h"

#include "descriptors/depth/depth.h"
#include "descriptors/gradient/gradient.h"
#include "descriptors/mpeg7/mpeg7.h"
#include "descriptors/shape/shape.h"

#include <stdio.h>
#include <strings.h>

const descriptor *const descriptors[] = {
    &csd_descriptor,     &scd_descriptor,      &cld_descriptor,   &ehd_descriptor,
    &depth_descriptor,   &gradient_descriptor, &d2_descriptor,    &aad_descriptor,
    &sprh_descriptor,    &lfd_descriptor,      &mr_d2_descriptor, &mr_aad_descriptor,
    &mr_sprh_descriptor, &mr_lfd_descriptor,
};
const uint32_t descriptor_count = COUNT_OF(descriptors);
_Static_assert(COUNT_OF(descriptors) <= DESCRIPTOR_MAX, "raise DESCRIPTOR_MAX");

status descriptor_find(uint32_t *id, const char *name, size_t length)
{
    char known[DESCRIPTOR_MAX * 16] = "";
    for (*id = 0; *id < descriptor_count; ++*id) {
        const char *const candidate = descriptors[*id]->name;
        if (strlen(candidate) == length && strncasecmp(candidate, name, length) == 0)
            return STATUS_OK;
        const size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", candidate);
    }
    return FAIL(STATUS_INVALID, "there is no descriptor '%.*s'; there are %s", (int)length, name,
                known);
}

descriptor_set descriptors_of_views(descriptor_set set)
{
    descriptor_set views = 0;
    FOR_EACH_DESCRIPTOR (id, set)
        views |= descriptors[id]->view ? 1U << id : 0;
    return views;
}

descriptor_set descriptors_of_shapes(descriptor_set set)
{
    return set & ~descriptors_of_views(set);
}

status descriptors_extract_view(uint8_t *const stored[DESCRIPTOR_MAX], descriptor_set set,
                                const image *view)
{
    if (set & MPEG7_SET)
        TRY(mpeg7_extract(stored, set & MPEG7_SET, view));
    FOR_EACH_DESCRIPTOR (id, descriptors_of_views(set & ~(descriptor_set)MPEG7_SET))
        TRY(descriptors[id]->view->extract(stored[id], view));
    return STATUS_OK;
}
