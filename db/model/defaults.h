/* What a search does by default in a database that has a model. */
#ifndef PIVOTDB_MODEL_DEFAULTS_H
#define PIVOTDB_MODEL_DEFAULTS_H

#include "db/pivotdb.h"
#include "descriptors/model/model_descriptor.h"
#include "index/metric.h"

/* Changes equal weights for a query of kind `own` among objects of kind `among`, if the model is
 * one of the descriptors that have them. */
void model_adjust_weights(part_values *weights, const descriptor_list *list, pvdb_kind own,
                          pvdb_kind among);

#endif
