/* The descriptor "model": the vector that a pretrained model gives each view. */
#ifndef PIVOTDB_MODEL_DESCRIPTOR_H
#define PIVOTDB_MODEL_DESCRIPTOR_H

#include "descriptors/descriptor.h"

extern const descriptor_type model_descriptor;

/* The member of the list that is the model's, if there is one. */
static inline descriptor_set model_member(const descriptor_list *list)
{
    FOR_EACH_DESCRIPTOR (id, list->vectors)
        if (list->at[id].type == &model_descriptor)
            return 1U << id;
    return 0;
}

#endif
