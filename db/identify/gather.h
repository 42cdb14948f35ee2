/* Gathering the evidence for a query: the stored views that it may show, and how well each fits.
 *
 * Views come from the inverted file, and from exact searches by the view descriptors, which know
 * objects without texture, and by the model, which knows them from other sides. Every photo among
 * them is verified. */
#ifndef PIVOTDB_GATHER_H
#define PIVOTDB_GATHER_H

#include "db/describe/description.h"
#include "db/identify/inverted_file.h"
#include "index/identify/evidence.h"

enum { DEFAULT_CANDIDATES = 5 };

/* What the queries of one call share. */
typedef struct {
    pvdb_txn *txn;
    pvdb_query_options options; /* with `k` set */
    inverted_file file;
} gatherer;

/* It must be closed whatever this returns. */
status gatherer_open(gatherer *out, pvdb_txn *txn, const pvdb_query_options *options);
void gatherer_close(gatherer *self);

/* A stored view and one of the query's pictures. */
typedef struct {
    uint64_t id;
    uint32_t view, picture;
    double shown_distance; /* at the database's scales */
    evidence known;
    bool located;
    point outline[4]; /* as shares of the picture's sides */
} pair_evidence;

/* Starts zeroed but for `query`. */
typedef struct {
    const pvdb_description *query;
    uint64_t excluded;
    buffer neighbours; /* a pair_evidence for each object that the searches found */
    buffer pairs;      /* by object, picture and view */
    uint64_t postings, verified;
} findings;

/* The first step, for one query at a time. */
status gather_neighbours(findings *self, const gatherer *from);

/* The second, which threads may take for several queries at once. It fills `pairs`. */
status gather_pairs(findings *self, const gatherer *from, const pvdb_work *work);

void findings_free(findings *self);

#endif
