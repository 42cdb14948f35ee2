/* Running an expression's steps over the columns of one range. */
#ifndef PIVOTDB_FILTER_EVALUATE_H
#define PIVOTDB_FILTER_EVALUATE_H

#include "db/filter/expression.h"

/* Memory that is kept from one range to the next. Starts zeroed. */
typedef struct {
    buffer stack, scratch;
} evaluator;

/* `columns` has one for each of the expression's fields. Gives the truth of each row, which is
 * valid until the next call. Of false and unknown, either may stand for the other. */
status evaluate(const uint8_t **truths, evaluator *self, const expression *steps,
                const field_column *columns);

void evaluator_free(evaluator *self);

#endif
