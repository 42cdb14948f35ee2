/* Searching for objects with FAISS, which knows only vectors: one for each view. */
#ifndef PIVOTDB_BENCH_PEER_H
#define PIVOTDB_BENCH_PEER_H

#include "tests/bench/speed/faiss.h"
#include "tests/bench/speed/speed.h"

/* CSD, SCD, the 150 bins of EHD's distance, and CLD, each divided by its scale. The L1 distance of
 * two vectors is in proportion to pivotdb's, but for CLD, which it can only approximate. */
enum { VIEW_FLOATS = 256 + 64 + 150 + 12 };

/* The vectors of all views of these descriptions, in order. They are the caller's. */
float *vectors_of(pvdb_description *const *descriptions, size_t count);

typedef struct {
    const faiss_calls *faiss;
    graph *index;
    size_t objects; /* of USUAL_VIEWS views each */
} peer;

typedef struct {
    const float *vectors;
    size_t views;
    pvdb_measure measure;
} peer_query;

/* Every distance, reduced to each object's. */
answer peer_scan(const peer *self, const peer_query *query);

enum { MAX_NEIGHBOURS = 4096 };

typedef struct {
    size_t probes; /* how many of the query's views, evenly spaced, look for neighbours */
    size_t neighbours, ef;
} graph_setting;

/* The objects of the neighbours that the graph finds, ranked by their exact distance. */
answer peer_search(const peer *self, const peer_query *query, graph_setting setting);

#endif
