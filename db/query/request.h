/* A request: one query and its options, turned into a search of the index. */
#ifndef PIVOTDB_REQUEST_H
#define PIVOTDB_REQUEST_H

#include "db/describe/description.h"
#include "db/query/options.h"
#include "index/search.h"

enum { DEFAULT_K = 10 };

typedef struct {
    const pvdb_description *description;
    pvdb_kind kind; /* of the objects that are searched */
    part_values weights;
    search run;
} request;

/* Settles the kind and the weights, and checks that both sides have the descriptors. The request
 * must be freed whatever this returns. */
status request_init(request *out, const pvdb_txn *txn, const pvdb_description *description,
                    const pvdb_query_options *options);

/* Makes the query ready for distances, with the weights as they now are. request_run does so. */
status request_prepare(request *self, const pvdb_txn *txn, const pvdb_query_options *options);

/* Searches with each request's weights as they now are. The hits are then in its ranking. */
status request_run(request *requests, size_t count, pvdb_txn *txn,
                   const pvdb_query_options *options);

/* What request_run does with `parts` or `same_size`. A hit's `place` is then its body's number. */
status request_run_shapes(request *requests, size_t count, pvdb_txn *txn,
                          const pvdb_query_options *options);

typedef struct {
    const hit *hits;
    size_t count;
} answer;

/* The same among the hits of another search alone. */
status request_run_among(request *requests, size_t count, answer among, pvdb_txn *txn,
                         const pvdb_query_options *options);

void request_free(request *self);

/* A call that makes many searches reports its own progress, whatever steps they go through. */
typedef struct {
    pvdb_work work;
    uint64_t done, total;
} outer_progress;

/* What to give those searches. */
pvdb_work outer_progress_work(outer_progress *self);

/* Changes the request's weights by the purity of each of its terms. */
status request_adapt(request *self, pvdb_txn *txn, const pvdb_query_options *options);

/* Stored objects' lists of neighbours, which the queries of a batch share while they search the
 * same kind in the same way. Starts zeroed; the caller frees `lists`. */
typedef struct {
    pvdb_kind kind;
    set_measure how;
    part_values weights;
    buffer lists; /* of neighbour_list, by id */
} neighbourhoods;

/* As request_run, with the hits' distances then changed by re-ranking. */
status request_run_reranked(request *requests, size_t count, neighbourhoods *known, pvdb_txn *txn,
                            const pvdb_query_options *options);

status results_create(pvdb_results **out, request *asked, const pvdb_txn *txn, answer found,
                      bool brief);

#endif
