/* Choosing the few views of an object that serve as its pivots. */
#ifndef PIVOTDB_SELECT_H
#define PIVOTDB_SELECT_H

#include "index/features.h"

typedef enum { SELECT_PIVOT, SELECT_KMEANS, SELECT_CSS } select_method;

typedef struct {
    select_method method;
    uint32_t count; /* fewer are chosen if there are not that many different views */
    /* For SELECT_CSS: makes the picture of a view. */
    status (*picture)(image *out, const void *context, uint32_t number);
    const void *context;
} selection;

/* The choice depends on the views and their order alone: distances are taken with equal weights
 * and the initial scales, and nothing is random. */
status select_pivots(pivot_set *out, view_list views, const selection *how);

/* The mean of the pivots' L-infinity bound over all pairs of views, over their mean distance. */
status select_pruning_power(double *out, const features *object);

#endif
