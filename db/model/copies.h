/* Copies of a mesh, in a search that weighs a model beside the shape.
 *
 * The model sees a mesh as it stands in its file, so to the model a turned copy is merely similar.
 * The default distance therefore leaves the model's term out for a copy: a mesh whose distance by
 * shape alone is within PVDB_MESH_RADIUS. */
#ifndef PIVOTDB_MODEL_COPIES_H
#define PIVOTDB_MODEL_COPIES_H

#include "db/query/request.h"

/* Completes the rankings of requests that have been run. Does nothing for other distances. */
status model_rank_copies(request *requests, size_t count, pvdb_txn *txn,
                         const pvdb_query_options *options);

#endif
