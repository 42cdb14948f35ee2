/* The default weights beside a model. docs/model.md has the measurements behind them. */
#include "db/model/defaults.h"

/* What the other descriptors weigh together, where the model weighs 1. */
static const double shape_weight = 2.0 / 3, view_weight = 1.0 / 3;

void model_adjust_weights(part_values *weights, const descriptor_list *list, pvdb_kind own,
                          pvdb_kind among)
{
    descriptor_set others = 0;
    FOR_EACH_DESCRIPTOR (id, list->all & ~list->vectors)
        others |= (descriptor_set)(weights->of[id][0] > 0) << id;
    FOR_EACH_DESCRIPTOR (id, model_member(list)) {
        if (!(weights->of[id][0] > 0))
            return;
        /* The colours and edges of a photo say nothing about a render. */
        const double together = others & list->shapes ? shape_weight
                                : own == among        ? view_weight
                                                      : 0;
        FOR_EACH_DESCRIPTOR (other, others)
            for (uint32_t part = 0; part < list->at[other].type->parts; part++)
                weights->of[other][part] *= together / __builtin_popcount(others);
    }
}
