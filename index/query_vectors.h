/* The vector terms of a query: its own codes, and the bounds that stored codes give. The bounds
 * are zeroes for a query without codes. */
#ifndef PIVOTDB_QUERY_VECTORS_H
#define PIVOTDB_QUERY_VECTORS_H

#include "index/query.h"

/* Rounds the query's probes, which are ready. */
status query_prepare_codes(query *self);

/* Stage 1: a bound on the measure for each object of the block, and the codes that it reads. */
void query_bound_block_by_codes(uint32_t *out, const query *self, const block *from, span ahead);
span query_code_bytes(const query *self, const block *from);

/* Adds to each entry of the table the bounds from one object's fine codes. */
void query_add_code_bounds(const bound_table *out, const query *self, const uint8_t *codes,
                           const feature_layout *layout);

/* How far above its bound an entry of that table can be. It is infinite unless one vector is all of
 * the distance between views, and the measure is a greatest minimum, which alone can use it. */
float query_table_looseness(const query *self, const view_sketches *fine,
                            const feature_layout *layout);

#endif
